# RelationTrack on ResNet-18, sized to train on a CPU. This is the recipe of its starter weights.
_base_ = ["_base_/mot17_half.py", "_base_/runtime.py"]

model = dict(
    type="RelationTrack",
    data_preprocessor=dict(
        type="TrackDataPreprocessor",
        use_det_processor=True,
        mean=[123.675, 116.28, 103.53],
        std=[58.395, 57.12, 57.375],
        bgr_to_rgb=True,
        # Stock mmdet's inference_mot leaves out the pipeline's Pad.
        pad_size_divisor=32,
    ),
    detector=dict(
        type="SingleStageDetector",
        backbone=dict(
            type="TimmTrunk",
            model_name="resnet18.a1_in1k",
            out_indices=(1, 2, 3, 4),
            pretrained=True,
            frozen=("conv1", "bn1", "layer1"),
        ),
        neck=[
            dict(type="TopDownNeck", in_channels=(64, 128, 256, 512), channels=(64, 96, 160, 256)),
            dict(type="GCDNeck", in_channels=64, with_reid=True),
        ],
        bbox_head=dict(type="GIoUCenterHead", in_channels=64, heatmap_channels=32, heatmap_bias=-4.0),
        # The square root brings the scores to the scale that all trackers' thresholds expect.
        test_cfg=dict(score_thr=0.1, max_per_img=500, nms_iou=0.7, score_power=0.5),
    ),
    reid_head=dict(
        type="GTEReIDHead", in_channels=64, kernel_size=1, loss_identity=dict(label_smoothing=0.1)
    ),
    # A few hundred identities are learnt by heart early, so their loss starts with less weight.
    loss_weighting=dict(detection=-1.0, identity=0.5),
    # Overlap stands in for FairMOT's Mahalanobis gate, and weak peaks may carry a track on.
    tracker=dict(
        type="CascadeTracker",
        min_score=0.1,
        strong_score=0.55,
        birth_score=0.7,
        embedding_weight=0.5,
        overlap_weight=0.5,
        motion_weight=0,
        gate=None,
        first_limit=0.55,
    ),
)

train_dataloader = dict(
    batch_size=6,
    num_workers=0,
    sampler=dict(type="InfiniteSampler"),
    dataset=dict(
        min_visibility=0.05,
        min_identity_visibility=0.25,
        pipeline=[
            dict(type="LoadFrame"),
            dict(type="LoadIdentityAnnotations"),
            dict(type="RandomZoomCrop", size=(384, 384), test_size=(1088, 608), zoom_range=(0.64, 1.3)),
            dict(type="RandomSaturationValue", strength=0.4),
            dict(type="RandomFlip", prob=0.5),
            dict(type="PackIdentityInputs"),
        ],
    ),
)

train_cfg = dict(type="IterBasedTrainLoop", max_iters=9000, val_interval=3000)
optim_wrapper = dict(
    type="BF16OptimWrapper",
    optimizer=dict(type="AdamW", lr=1.5e-3, weight_decay=0.05, fused=True),
    paramwise_cfg=dict(
        norm_decay_mult=0,
        bias_decay_mult=0,
        custom_keys={"backbone": dict(lr_mult=0.6), "loss_weighting": dict(lr_mult=0.1, decay_mult=0)},
    ),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.02, by_epoch=False, end=200),
    dict(type="CosineAnnealingLR", eta_min_ratio=0.01, by_epoch=False, begin=200),
]
default_hooks = dict(checkpoint=dict(by_epoch=False, interval=1000))
log_processor = dict(by_epoch=False)
