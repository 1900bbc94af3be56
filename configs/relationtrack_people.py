# The default model: the MOT17 starter, pruned and trained on with photographs and simulated crowds.
# mottrack_plugin/weights/README.md gives the steps that prepare its data and its first weights.
_base_ = ["relationtrack_r18_mot17.py"]

model = dict(
    detector=dict(
        # Half as many channels inside each residual block, which timm has no ImageNet weights for.
        backbone=dict(block_reduce_first=2, pretrained=False),
        # From tools/calibrate_scores.py.
        test_cfg=dict(score_power=0.6),
    )
)
load_from = "work_dirs/pruned.pth"

mot17 = dict(
    type="MOTSequenceDataset",
    data_root="data",
    subset="MOT17/train",
    split="train-half",
    min_visibility=0.05,
    min_identity_visibility=0.25,
)
stills = dict(
    type="CrowdHumanIdentityDataset",
    data_root="data",
    ann_file="stills/train_completed.odgt",
    image_folder="stills/images",
)
train_dataloader = dict(
    batch_size=8,
    dataset=dict(
        _delete_=True,
        type="IdentityConcatDataset",
        datasets=[mot17, stills],
        pipeline=[
            dict(type="LoadFrame"),
            dict(type="LoadIdentityAnnotations"),
            # People are tall, so a tall window holds more of them whole.
            dict(
                type="RandomZoomCrop",
                size=(352, 448),
                test_size=(1088, 608),
                zoom_range=(0.55, 1.5),
                turn_test_size=False,
                max_stretch=1.2,
                object_prob=0.6,
            ),
            dict(type="RandomPaste", prob=0.6, max_count=6),
            dict(type="RandomCameraEffects"),
            dict(type="RandomFlip", prob=0.5),
            dict(type="PackIdentityInputs"),
        ],
    ),
)
val_dataloader = dict(
    dataset=dict(data_root="data", subset="MOT17/train", metainfo=dict(classes=("pedestrian",)))
)
test_dataloader = val_dataloader

train_cfg = dict(max_iters=10500, val_interval=10500)
optim_wrapper = dict(optimizer=dict(lr=7e-4))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.05, by_epoch=False, end=100),
    dict(type="LinearLR", start_factor=1, end_factor=0.01, by_epoch=False, begin=4500, end=10500),
]
default_hooks = dict(checkpoint=dict(interval=250))
