# No appearance, so it needs no frames and suits any class of object.
tracker = dict(
    type="CascadeTracker",
    min_score=0.1,
    strong_score=0.6,
    birth_score=0.7,
    embedding_weight=0,
    motion_weight=0,
    overlap_weight=1,
    gate=None,
    first_limit=0.8,
)
