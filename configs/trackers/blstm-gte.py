# On the starter RelationTrack's embeddings, from the detector's own pass; with other weights, on crops.
tracker = dict(type="BilinearLSTMTracker", embedding_scorer="blstm_mtp_gte_people")
