# The baseline without GCD and GTE. It takes the output of `mottrack convert-fairmot`.
_base_ = ["relationtrack_mot17.py"]

model = dict(detector=dict(neck=[dict(type="DLAUpNeck")]), reid_head=dict(with_gte=False))
