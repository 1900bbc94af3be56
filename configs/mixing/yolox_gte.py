# A stock YOLOX with our ReID head: a joint detector and tracker, trained on MOT17 as downloaded.
_base_ = ["mmdet::yolox/yolox_tiny_8xb8-300e_coco.py"]
custom_imports = dict(imports=["mottrack_plugin"])

detector = _base_.pop("model")
detector.update(data_preprocessor=None, bbox_head=dict(num_classes=1))
model = dict(
    type="RelationTrack",
    data_preprocessor=dict(type="TrackDataPreprocessor", use_det_processor=True, pad_size_divisor=32),
    detector=detector,
    reid_head=dict(type="GTEReIDHead", in_channels=96, level=0, stride=8),
    tracker=dict(type="CascadeTracker"),
)
custom_hooks = [dict(type="IdentityCountHook")]

# The stock data has no identities.
frames = dict(_delete_=True, type="MOTSequenceDataset", data_root="data/MOT17")
resize = dict(type="Resize", scale=(1088, 608), keep_ratio=True)
train_pipeline = [
    dict(type="LoadFrame"),
    dict(type="LoadIdentityAnnotations"),
    dict(type="CenteredRandomAffine", size=(1088, 608)),
    dict(type="YOLOXHSVRandomAug"),
    dict(type="RandomFlip", prob=0.5),
    dict(type="PackIdentityInputs"),
]
image_steps = [dict(type="LoadFrame"), resize, dict(type="Pad", size_divisor=32)]
test_pipeline = [dict(type="TransformBroadcaster", transforms=image_steps), dict(type="PackFrame")]
train_dataloader = dict(dataset=dict(**frames, split="train-half", pipeline=train_pipeline))
val_dataloader = test_dataloader = dict(
    batch_size=1,
    sampler=dict(_delete_=True, type="WholeVideoSampler"),
    dataset=dict(**frames, split="val-half", test_mode=True, pipeline=test_pipeline),
)
val_evaluator = test_evaluator = dict(_delete_=True, type="TrackingMetric")
