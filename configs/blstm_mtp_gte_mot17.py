# The compact scorer on the embeddings of relationtrack_r18_mot17 instead of crops.
# For a detector of your own, set the encoder's config and checkpoint.
_base_ = ["blstm_mtp_r18_mot17.py"]

model = dict(
    scorer=dict(
        encoder=dict(
            _delete_=True, type="DetectorEncoder", config="relationtrack_r18_mot17", checkpoint=None
        ),
        corrector=None,
    )
)
train_cfg = dict(
    max_iters=3000,
    val_interval=3000,
    stages=dict(identity=dict(rates=dict(_delete_=True, embedding=1)), corrector=None),
)
