custom_hooks = []
custom_imports = dict(
    imports=[
        "mottrack_plugin",
    ]
)
data_root = "data/MOT17"
default_hooks = dict(
    checkpoint=dict(
        by_epoch=False,
        interval=10000,
        max_keep_ckpts=3,
        rule="greater",
        save_best="HOTA",
        save_param_scheduler=False,
        type="SafeCheckpointHook",
    ),
    logger=dict(interval=50, type="LoggerHook"),
)
default_scope = "mmdet"
env_cfg = dict(dist_cfg=dict(backend="nccl"), mp_cfg=dict(mp_start_method="fork", opencv_num_threads=0))
find_unused_parameters = True
frames = dict(
    data_root="data/MOT17",
    pipeline=[
        dict(type="PackFrame"),
    ],
    split="val-half",
    test_mode=True,
    type="MOTSequenceDataset",
)
load_from = None
log_processor = dict(by_epoch=False, mean_pattern=".*(loss|term|time|grad_norm).*", window_size=50)
model = dict(
    loss_pairs=dict(hard_pairs=30, positive_weight=4.0, type="FocalPairLoss"),
    scorer=dict(
        appearance=dict(feature_channels=256, num_templates=8, type="BilinearLSTM"),
        classifier=dict(type="JointClassifier"),
        corrector=dict(type="BoxCorrector"),
        encoder=dict(
            backbone=dict(model_name="resnet50.a1_in1k", out_indices=(4,), pretrained=True, type="TimmTrunk"),
            channels=2048,
            freeze_norms=True,
            type="CropEncoder",
        ),
        motion=dict(hidden_channels=64, type="MotionLSTM"),
        pooling=dict(type="MultiTrackPooling"),
        type="PairScorer",
    ),
    tracker=dict(
        assignment="greedy",
        birth_score=0.4,
        confirm_hits=1,
        duplicate_iou=1.0,
        extend_seconds=0.0,
        max_lost_seconds=3.0,
        min_score=0.4,
        overlap_weight=0.0,
        smooth_boxes=False,
        strong_score=0.4,
        threshold=0.5,
        type="BilinearLSTMTracker",
    ),
    type="BilinearLSTMTrack",
)
optim_wrapper = dict(optimizer=dict(lr=0.005, type="SGD", weight_decay=4e-05), type="OptimWrapper")
randomness = dict(seed=0)
resume = False
runner_type = "mmdet.TrackingRunner"
test_cfg = dict(type="TestLoop")
test_dataloader = dict(
    batch_size=1,
    dataset=dict(
        data_root="data/MOT17",
        detections="public",
        pipeline=[
            dict(type="PackFrame"),
        ],
        split="val-half",
        test_mode=True,
        type="MOTSequenceDataset",
    ),
    sampler=dict(type="WholeVideoSampler"),
)
test_evaluator = dict(type="TrackingMetric")
train_cfg = dict(
    max_iters=752100,
    stages=dict(
        appearance=dict(
            hard_mining_from=1,
            length=5,
            lr_drops=(
                2,
                4,
            ),
            rates=dict(
                {
                    "appearance": 1,
                    "appearance_head": 1,
                    "embedding": 1,
                    "encoder.backbone.trunk.layer3": 0.1,
                    "encoder.backbone.trunk.layer4": 0.1,
                }
            ),
        ),
        corrector=dict(length=0.5, optimizer=dict(lr=0.001, type="Adam"), rates=dict(corrector=1)),
        joint=dict(
            dropout=[
                (
                    0.311,
                    0.9,
                ),
                (
                    0.467,
                    0.6,
                ),
                (
                    0.607,
                    0.3,
                ),
            ],
            hard_mining_from=1,
            length=3,
            lr_drops=(
                1,
                2,
            ),
            rates=dict(appearance=0.1, classifier=1, embedding=0.1, motion=0.1),
        ),
        motion=dict(
            hard_mining_from=1,
            length=4,
            lr_drops=(
                2,
                3,
            ),
            optimizer=dict(lr=0.001, type="Adam"),
            rates=dict(motion=1, motion_head=1),
        ),
    ),
    type="StagedTrainLoop",
    val_interval=752100,
)
train_dataloader = dict(
    batch_size=1,
    dataset=dict(data_root="data/MOT17", split="train-half", type="EpisodeDataset"),
    num_workers=2,
    sampler=dict(type="StepSampler"),
)
trunk = "encoder.backbone.trunk"
val_cfg = dict(type="ValLoop")
val_dataloader = dict(
    batch_size=1,
    dataset=dict(
        data_root="data/MOT17",
        detections="ground-truth",
        min_visibility=0.25,
        pipeline=[
            dict(type="PackFrame"),
        ],
        split="val-half",
        test_mode=True,
        type="MOTSequenceDataset",
    ),
    sampler=dict(type="WholeVideoSampler"),
)
val_evaluator = dict(type="TrackingMetric")
