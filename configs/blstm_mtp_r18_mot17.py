# A compact scorer that trains on a CPU. This is the starter weights' recipe.
_base_ = ["blstm_mtp_mot17.py"]

model = dict(
    scorer=dict(
        encoder=dict(
            backbone=dict(model_name="resnet18.a1_in1k", out_indices=(3,), frozen=("conv1", "bn1")),
            channels=256,
            grid=(2, 4),
            freeze_norms=False,
        ),
        appearance=dict(
            feature_channels=64, num_templates=4, momenta=(0.3, 0.7, 0.9, 0.97), cosine_scale=4.0
        ),
        motion=dict(hidden_channels=16),
        classifier=dict(widths=(16, 32)),
        unit_embeddings=True,
        with_geometry=True,
    ),
    loss_pairs=dict(hard_pairs=200),
    new_track_prob=0.3,
    miss_prob=0.3,
    tracker=dict(_delete_=True, type="BilinearLSTMTracker"),
)

train_dataloader = dict(
    num_workers=0,
    dataset=dict(
        min_visibility=0.1,
        clip_boxes=False,
        stride=10,
        scored_frames=10,
        max_lost_seconds=2.0,
        drops=dict(rates=(0.0, 0.2), mean_length=12),
        jitter_range=(0.2, 2.0),
        held_out_share=0.3,
    ),
)

# One unit is one iteration.
train_cfg = dict(
    max_iters=4000,
    val_interval=4000,
    stages=dict(
        _delete_=True,
        identity=dict(length=600, rates=dict(encoder=0.3, embedding=0.1)),
        appearance=dict(length=500, rates=dict(appearance=0.03, appearance_head=10), hard_mining_from=0),
        motion=dict(length=400, rates=dict(motion=3, motion_head=3), hard_mining_from=200),
        joint=dict(length=1500, rates=dict(classifier=2, appearance=0.01, motion=0.1), hard_mining_from=0),
        corrector=dict(length=1000, rates=dict(corrector=0.3)),
    ),
)
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=3e-3, weight_decay=0.01), clip_grad=dict(max_norm=5))
default_hooks = dict(checkpoint=dict(interval=600), logger=dict(interval=100))
