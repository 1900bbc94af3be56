custom_hooks = [
    dict(type="IdentityCountHook"),
]
custom_imports = dict(
    imports=[
        "mottrack_plugin",
    ]
)
data_root = "data/MOT17"
default_hooks = dict(
    checkpoint=dict(
        by_epoch=False,
        interval=400,
        max_keep_ckpts=3,
        rule="greater",
        save_best="HOTA",
        type="SafeCheckpointHook",
    ),
    logger=dict(interval=100, type="LoggerHook"),
)
default_scope = "mmdet"
env_cfg = dict(dist_cfg=dict(backend="nccl"), mp_cfg=dict(mp_start_method="fork", opencv_num_threads=0))
load_from = None
log_processor = dict(by_epoch=False, mean_pattern=".*(loss|term|time|grad_norm).*", window_size=50)
model = dict(
    data_preprocessor=dict(
        bgr_to_rgb=True,
        mean=[
            123.675,
            116.28,
            103.53,
        ],
        std=[
            58.395,
            57.12,
            57.375,
        ],
        type="TrackDataPreprocessor",
        use_det_processor=True,
    ),
    detector=dict(
        backbone=dict(
            channels=(
                24,
                32,
                48,
                64,
            ),
            frozen=(),
            model_name="resnet10t",
            out_indices=(
                1,
                2,
                3,
                4,
            ),
            pretrained=False,
            stem_width=16,
            type="TimmTrunk",
        ),
        bbox_head=dict(
            box_channels=64, heatmap_bias=-4.0, heatmap_channels=16, in_channels=32, type="GIoUCenterHead"
        ),
        neck=[
            dict(
                channels=(
                    32,
                    32,
                    48,
                    64,
                ),
                in_channels=(
                    24,
                    32,
                    48,
                    64,
                ),
                type="TopDownNeck",
            ),
            dict(in_channels=32, type="GCDNeck", with_reid=True),
        ],
        test_cfg=dict(max_per_img=500, nms_iou=0.7, score_power=0.5, score_thr=0.1),
        type="SingleStageDetector",
    ),
    loss_weighting=dict(detection=-1.0, identity=0.5),
    reid_head=dict(
        embed_channels=32,
        ffn_channels=64,
        hidden_channels=64,
        in_channels=32,
        kernel_size=1,
        loss_identity=dict(label_smoothing=0.1),
        num_heads=4,
        type="GTEReIDHead",
    ),
    tracker=dict(
        birth_score=0.7,
        embedding_weight=0.5,
        first_limit=0.55,
        gate=None,
        min_score=0.1,
        motion_weight=0,
        overlap_weight=0.5,
        strong_score=0.55,
        type="CascadeTracker",
    ),
    type="RelationTrack",
)
optim_wrapper = dict(
    optimizer=dict(fused=True, lr=0.004, type="AdamW", weight_decay=0.05),
    paramwise_cfg=None,
    type="BF16OptimWrapper",
)
param_scheduler = [
    dict(by_epoch=False, end=30, start_factor=0.1, type="LinearLR"),
    dict(begin=30, by_epoch=False, type="CosineAnnealingLR"),
]
randomness = dict(seed=0)
resume = False
runner_type = "mmdet.TrackingRunner"
test_cfg = dict(type="TestLoop")
test_dataloader = dict(
    batch_size=1,
    dataset=dict(
        data_root="data/MOT17",
        pipeline=[
            dict(type="LoadFrame"),
            dict(
                keep_ratio=True,
                scale=(
                    320,
                    192,
                ),
                type="Resize",
            ),
            dict(size_divisor=32, type="Pad"),
            dict(type="PackFrame"),
        ],
        split="all",
        subset="test",
        test_mode=True,
        type="MOTSequenceDataset",
    ),
    num_workers=0,
    sampler=dict(type="WholeVideoSampler"),
)
test_evaluator = dict(type="TrackingMetric")
test_pipeline = [
    dict(type="LoadFrame"),
    dict(
        keep_ratio=True,
        scale=(
            320,
            192,
        ),
        type="Resize",
    ),
    dict(size_divisor=32, type="Pad"),
    dict(type="PackFrame"),
]
train_cfg = dict(max_iters=800, type="IterBasedTrainLoop", val_interval=400)
train_dataloader = dict(
    batch_size=8,
    dataset=dict(
        data_root="data/MOT17",
        min_identity_visibility=0.4,
        min_visibility=0.15,
        pipeline=[
            dict(type="LoadFrame"),
            dict(type="LoadIdentityAnnotations"),
            dict(
                size=(
                    160,
                    160,
                ),
                test_size=(
                    320,
                    192,
                ),
                type="RandomZoomCrop",
                zoom_range=(
                    0.9,
                    1.1,
                ),
            ),
            dict(prob=0.5, type="RandomFlip"),
            dict(type="PackIdentityInputs"),
        ],
        split="all",
        type="MOTSequenceDataset",
    ),
    num_workers=0,
    sampler=dict(shuffle=True, type="InfiniteSampler"),
)
train_pipeline = [
    dict(type="LoadFrame"),
    dict(type="LoadIdentityAnnotations"),
    dict(
        size=(
            1088,
            608,
        ),
        type="CenteredRandomAffine",
    ),
    dict(type="RandomSaturationValue"),
    dict(prob=0.5, type="RandomFlip"),
    dict(type="PackIdentityInputs"),
]
val_cfg = dict(type="ValLoop")
val_dataloader = dict(
    batch_size=1,
    dataset=dict(
        data_root="data/MOT17",
        pipeline=[
            dict(type="LoadFrame"),
            dict(
                keep_ratio=True,
                scale=(
                    320,
                    192,
                ),
                type="Resize",
            ),
            dict(size_divisor=32, type="Pad"),
            dict(type="PackFrame"),
        ],
        split="all",
        subset="val",
        test_mode=True,
        type="MOTSequenceDataset",
    ),
    num_workers=0,
    sampler=dict(type="WholeVideoSampler"),
)
val_evaluator = dict(type="TrackingMetric")
widths = (
    24,
    32,
    48,
    64,
)
