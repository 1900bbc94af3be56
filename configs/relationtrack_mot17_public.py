# The public-detection protocol: the network carries tracks on, but only a public box starts one.
_base_ = ["relationtrack_mot17_full.py"]

test_dataloader = dict(dataset=dict(births="public"))
