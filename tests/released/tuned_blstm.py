# searched: HOTA 68.21 before, 77.55 tuned
# held out (scene-1): HOTA 70.48 before, 72.49 tuned
tracker = dict(
    birth_score=0.584,
    max_lost_seconds=4.377,
    overlap_weight=4.237,
    strong_score=0.622,
    threshold=0.459,
    type="BilinearLSTMTracker",
)
