# The Bilinear LSTM tracker with multi-track pooling as published. The full schedule needs a GPU.
_base_ = ["_base_/mot17_episodes.py", "_base_/runtime.py"]

model = dict(
    type="BilinearLSTMTrack",
    scorer=dict(
        type="PairScorer",
        encoder=dict(
            type="CropEncoder",
            backbone=dict(type="TimmTrunk", model_name="resnet50.a1_in1k", out_indices=(4,), pretrained=True),
            channels=2048,
            freeze_norms=True,
        ),
        appearance=dict(type="BilinearLSTM", feature_channels=256, num_templates=8),
        pooling=dict(type="MultiTrackPooling"),
        motion=dict(type="MotionLSTM", hidden_channels=64),
        classifier=dict(type="JointClassifier"),
        corrector=dict(type="BoxCorrector"),
    ),
    loss_pairs=dict(type="FocalPairLoss", positive_weight=4.0, hard_pairs=30),
    tracker=dict(
        type="BilinearLSTMTracker",
        assignment="greedy",
        threshold=0.5,
        min_score=0.4,
        strong_score=0.4,
        birth_score=0.4,
        overlap_weight=0.0,
        confirm_hits=1,
        max_lost_seconds=3.0,
        duplicate_iou=1.0,
        smooth_boxes=False,
        extend_seconds=0.0,
    ),
)

# One unit is 60,168 iterations.
trunk = "encoder.backbone.trunk"
train_cfg = dict(
    type="StagedTrainLoop",
    max_iters=752100,
    val_interval=752100,
    stages=dict(
        appearance=dict(
            length=5,
            rates={
                f"{trunk}.layer3": 0.1,
                f"{trunk}.layer4": 0.1,
                "embedding": 1,
                "appearance": 1,
                "appearance_head": 1,
            },
            lr_drops=(2, 4),
            hard_mining_from=1,
        ),
        motion=dict(
            length=4,
            rates=dict(motion=1, motion_head=1),
            optimizer=dict(type="Adam", lr=1e-3),
            lr_drops=(2, 3),
            hard_mining_from=1,
        ),
        joint=dict(
            length=3,
            rates=dict(classifier=1, embedding=0.1, appearance=0.1, motion=0.1),
            lr_drops=(1, 2),
            hard_mining_from=1,
            dropout=[(0.311, 0.9), (0.467, 0.6), (0.607, 0.3)],
        ),
        corrector=dict(length=0.5, rates=dict(corrector=1), optimizer=dict(type="Adam", lr=1e-3)),
    ),
)
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="SGD", lr=5e-3, weight_decay=4e-5))
train_dataloader = dict(num_workers=2)

custom_hooks = []
default_hooks = dict(checkpoint=dict(by_epoch=False, interval=10000, save_param_scheduler=False))
log_processor = dict(by_epoch=False)
find_unused_parameters = True
