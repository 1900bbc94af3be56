# A template for your own sequences in train/ and val/. Classes and identities come from the data.
_base_ = ["relationtrack_r18_mot17.py"]

data_root = "data/own"
# The starter weights are CC BY-NC-SA, and so is what you train from them. None starts from ImageNet.
load_from = "relationtrack_r18_mot17"

train_dataloader = dict(dataset=dict(data_root=data_root, subset="train", split="all"))
val_dataloader = dict(dataset=dict(data_root=data_root, subset="val", split="all"))
test_dataloader = val_dataloader

train_cfg = dict(max_iters=2000, val_interval=500)
optim_wrapper = dict(optimizer=dict(lr=5e-4))
param_scheduler = [dict(type="CosineAnnealingLR", eta_min_ratio=0.01, by_epoch=False)]
default_hooks = dict(checkpoint=dict(interval=500))
