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
train_cfg = dict(
    type="HindsightLoop",
    max_iters=20000,
    steps_per_clip=4,
    batch_shards=12,
    buffer_shards=8000,
    hard_error_rate=0.1,
    trackers=[
        dict(tracker=dict(type="LearnedTracker"), weight=5),
        dict(tracker=dict(type="MotionTracker"), weight=2),
        dict(tracker=by_overlap, weight=2.5),
        dict(tracker=None, weight=0.5),
    ],
)
custom_hooks = [dict(type="MendingResultHook")]
