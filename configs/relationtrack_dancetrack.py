# DanceTrack, with its train/, val/ and test/. Dancers can be wider than they are tall.
_base_ = ["relationtrack_mot17.py"]

data_root = "data/dancetrack"
model = dict(tracker=dict(max_aspect=None))
train_dataloader = dict(dataset=dict(data_root=data_root, split="all"))
val_dataloader = dict(dataset=dict(data_root=data_root, subset="val", split="all"))
test_dataloader = dict(dataset=dict(data_root=data_root, subset="test", split="all"))
