# Pre-training on CrowdHuman's still images, where each box is an identity of its own.
_base_ = ["relationtrack_mot17_full.py"]

train_dataloader = dict(
    batch_size=8,
    dataset=dict(
        _delete_=True,
        type="IdentityConcatDataset",
        datasets=[
            dict(type="CrowdHumanIdentityDataset", data_root="data/CrowdHuman", ann_file=name)
            for name in ("annotation_train.odgt", "annotation_val.odgt")
        ],
        pipeline=_base_.train_pipeline,
    ),
)
train_cfg = dict(max_epochs=60)
param_scheduler = [dict(type="MultiStepLR", milestones=[50], gamma=0.1)]
