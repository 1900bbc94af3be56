# For the leaderboard: trains on all of train/, and `test` tracks test/, which has no ground truth.
_base_ = ["relationtrack_mot17.py"]

train_dataloader = dict(dataset=dict(split="all"))
# No frames are left to validate on.
val_dataloader = val_cfg = val_evaluator = None
default_hooks = dict(checkpoint=dict(save_best=None))
test_dataloader = dict(dataset=dict(subset="test", split="all"))
