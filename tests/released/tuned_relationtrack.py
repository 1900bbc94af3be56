# searched: HOTA 69.84 before, 77.96 tuned
# held out (scene-1): HOTA 69.85 before, 70.15 tuned
tracker = dict(
    birth_score=0.584,
    embedding_weight=0.5,
    first_limit=0.581,
    gate=None,
    max_lost_seconds=4.377,
    min_score=0.1,
    momentum=0.816,
    motion_weight=0,
    overlap_limit=0.497,
    overlap_weight=0.5,
    strong_score=0.622,
    type="CascadeTracker",
)
