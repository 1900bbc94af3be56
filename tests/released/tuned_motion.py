# searched: HOTA 78.62 before, 79.79 tuned
# held out (scene-1): HOTA 74.79 before, 73.32 tuned
# The tuned settings are no better on the held-out footage.
tracker = dict(
    birth_evidence=0.02,
    birth_score=0.468,
    coast_seconds=2.498,
    match_bias=6.702,
    max_lost_seconds=4.813,
    motion_weight=1.403,
    overlap_weight=4.544,
    score_weight=0.71,
    strong_score=0.352,
    type="MotionTracker",
)
