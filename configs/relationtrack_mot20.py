# Fine-tuning on MOT20, whose boxes end at the image's border. Give load_from the MIX checkpoint.
_base_ = ["relationtrack_mot17_full.py"]

data_root = "data/MOT20"
model = dict(
    detector=dict(test_cfg=dict(score_thr=0.3)),
    tracker=dict(min_score=0.3, strong_score=0.3, birth_score=0.3, clip_boxes=True),
)
train_pipeline = _base_.train_pipeline
train_pipeline[2].clip_boxes = True
train_dataloader = dict(dataset=dict(data_root=data_root, pipeline=train_pipeline))
test_dataloader = dict(dataset=dict(data_root=data_root))
train_cfg = dict(max_epochs=20)
param_scheduler = [dict(type="MultiStepLR", milestones=[15], gamma=0.1)]
