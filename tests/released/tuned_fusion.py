# searched: HOTA 78.54 before, 78.54 tuned
# held out (scene-1): HOTA 75.93 before, 75.93 tuned
# The tuned settings are no better on the held-out footage.
tracker = dict(
    appearance_weight=1.3,
    birth_evidence=0.25,
    birth_score=0.52,
    coast_seconds=0.8,
    embedding_scorer="blstm_mtp_gte_mot17",
    match_bias=6.6,
    max_lost_seconds=3.0,
    motion_weight=0.8,
    overlap_weight=4.9,
    score_weight=5.9,
    strong_score=0.7,
    type="FusionTracker",
)
