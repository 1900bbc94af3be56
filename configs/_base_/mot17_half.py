# Trains on the first half of each MOT17 training video and scores on the second.
data_root = "data/MOT17"

train_pipeline = [
    dict(type="LoadFrame"),
    dict(type="LoadIdentityAnnotations"),
    dict(type="CenteredRandomAffine", size=(1088, 608)),
    dict(type="RandomSaturationValue"),
    dict(type="RandomFlip", prob=0.5),
    dict(type="PackIdentityInputs"),
]
test_pipeline = [
    dict(
        type="TransformBroadcaster",
        transforms=[
            dict(type="LoadFrame"),
            dict(type="Resize", scale=(1088, 608), keep_ratio=True),
            dict(type="Pad", size_divisor=32, pad_val=dict(img=(128, 128, 128))),
        ],
    ),
    dict(type="PackFrame"),
]

train_dataloader = dict(
    batch_size=12,
    num_workers=2,
    sampler=dict(type="DefaultSampler", shuffle=True),
    dataset=dict(type="MOTSequenceDataset", data_root=data_root, split="train-half", pipeline=train_pipeline),
)
val_dataloader = dict(
    batch_size=1,
    num_workers=0,
    sampler=dict(type="WholeVideoSampler"),
    dataset=dict(
        type="MOTSequenceDataset",
        data_root=data_root,
        split="val-half",
        test_mode=True,
        pipeline=test_pipeline,
    ),
)
test_dataloader = val_dataloader

val_cfg = dict(type="ValLoop")
test_cfg = dict(type="TestLoop")
val_evaluator = dict(type="TrackingMetric")
test_evaluator = val_evaluator
