# A tiny RelationTrack for the synthetic scenes of `mottrack demo`. It downloads nothing.
_base_ = ["relationtrack_r18_mot17.py"]

widths = (24, 32, 48, 64)
model = dict(
    detector=dict(
        backbone=dict(model_name="resnet10t", channels=widths, stem_width=16, pretrained=False, frozen=()),
        neck=[
            dict(type="TopDownNeck", in_channels=widths, channels=(32, 32, 48, 64)),
            dict(type="GCDNeck", in_channels=32, with_reid=True),
        ],
        bbox_head=dict(in_channels=32, heatmap_channels=16, box_channels=64),
    ),
    reid_head=dict(in_channels=32, embed_channels=32, hidden_channels=64, num_heads=4, ffn_channels=64),
)

train_dataloader = dict(
    batch_size=8,
    dataset=dict(
        split="all",
        min_visibility=0.15,
        min_identity_visibility=0.4,
        pipeline=[
            dict(type="LoadFrame"),
            dict(type="LoadIdentityAnnotations"),
            dict(type="RandomZoomCrop", size=(160, 160), test_size=(320, 192), zoom_range=(0.9, 1.1)),
            dict(type="RandomFlip", prob=0.5),
            dict(type="PackIdentityInputs"),
        ],
    ),
)
test_pipeline = [
    dict(
        type="TransformBroadcaster",
        transforms=[
            dict(type="LoadFrame"),
            dict(type="Resize", scale=(320, 192), keep_ratio=True),
            dict(type="Pad", size_divisor=32),
        ],
    ),
    dict(type="PackFrame"),
]
val_dataloader = dict(dataset=dict(subset="val", split="all", pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(subset="test", split="all", pipeline=test_pipeline))

train_cfg = dict(max_iters=800, val_interval=400)
optim_wrapper = dict(optimizer=dict(lr=4e-3), paramwise_cfg=None)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, by_epoch=False, end=30),
    dict(type="CosineAnnealingLR", by_epoch=False, begin=30),
]
default_hooks = dict(checkpoint=dict(interval=400), logger=dict(interval=100))
