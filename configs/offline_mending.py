# The network of `mottrack mend` and `track --offline`. It learns from the clips of the learned tracker.
_base_ = ["fusion_association.py"]

model = dict(_delete_=True, type="LearnedMending", association=dict(type="MendingNetwork"))

# Matches by overlap with a plain Kalman filter's prediction, and so errs as the SORT family does.
by_overlap = dict(
    type="MotionTracker",
    motion="ConstantVelocityMotion",
    cues=["OverlapCue"],
    rules=["BirthRule", "ConfirmationRule", "TimeoutRule"],
    neutral_iou=0.2,
    min_score=0.3,
    birth_score=0.6,
    birth_iou=1.0,
    max_lost_seconds=1.0,
    detection_share=0.0,
)
# Hindsight pays across long gaps, so the clips are three times as long.
dataset = _base_.train_dataloader.dataset
for steps in [dataset.pipeline, *(each.pipeline for each in dataset.sources if "pipeline" in each)]:
    steps[0].update(length=600, max_boxes=8000)
del dataset, steps

max_iters = 21000
# Playing a clip takes longer than learning from it, but more steps on each would learn it by heart.
train_cfg = dict(
    type="HindsightLoop",
    max_iters=max_iters,
    steps_per_clip=3,
    first_clips=100,
    batch_shards=12,
    buffer_shards=16000,
    hard_error_rate=0.1,
    trackers=[
        dict(tracker=dict(type="LearnedTracker"), weight=6),
        dict(tracker=dict(type="MotionTracker"), weight=1.3),
        dict(tracker=by_overlap, weight=2.7),
    ],
)
optim_wrapper = dict(optimizer=dict(weight_decay=0.15))
custom_hooks = [dict(type="MendingResultHook")]
