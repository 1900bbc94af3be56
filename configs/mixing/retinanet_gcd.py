# GCD after a stock detector's FPN. Stock checkpoints load, and give the same boxes until it is trained.
_base_ = ["mmdet::retinanet/retinanet_r18_fpn_1x_coco.py"]
custom_imports = dict(imports=["mottrack_plugin"])

fpn = _base_.model.pop("neck")
model = dict(neck=dict(type="WithGCD", neck=fpn, in_channels=256))
