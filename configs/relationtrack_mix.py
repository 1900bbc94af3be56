# The paper's six datasets in JDE's format. Give load_from the CrowdHuman checkpoint.
_base_ = ["relationtrack_mot17_full.py"]

train_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type="IdentityConcatDataset",
        datasets=[
            dict(type="JDEDataset", data_root="data/MIX", ann_file=f"{name}.train")
            for name in ("mot17", "caltech", "citypersons", "cuhksysu", "prw", "eth")
        ],
        pipeline=_base_.train_pipeline,
    )
)
