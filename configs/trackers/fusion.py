# The default. It reads the starter RelationTrack's embeddings where it has them, and crops otherwise.
tracker = dict(type="LearnedTracker", embedding_scorer="blstm_mtp_gte_people")
