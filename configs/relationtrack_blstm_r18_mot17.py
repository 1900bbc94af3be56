# Both papers in one backbone pass: the starter RelationTrack's boxes and embeddings, and the pair scorer.
_base_ = ["relationtrack_r18_mot17.py"]

model = dict(tracker=dict(_delete_=True, type="BilinearLSTMTracker", embedding_scorer="blstm_mtp_gte_mot17"))
starter_weights = "relationtrack_r18_mot17"
