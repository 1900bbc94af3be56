# The compact scorer on the default model's embeddings.
_base_ = ["blstm_mtp_gte_mot17.py"]

model = dict(scorer=dict(encoder=dict(config="relationtrack_people")))
