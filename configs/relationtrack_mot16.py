# MOT16 has MOT17's videos, each once, with older labels.
_base_ = ["relationtrack_mot17_full.py"]

data_root = "data/MOT16"
train_dataloader = dict(dataset=dict(data_root=data_root))
test_dataloader = dict(dataset=dict(data_root=data_root))
