# Episodes from the first half of each MOT17 training video.
data_root = "data/MOT17"

train_dataloader = dict(
    batch_size=1,
    num_workers=0,
    sampler=dict(type="StepSampler"),
    dataset=dict(type="EpisodeDataset", data_root=data_root, split="train-half"),
)

frames = dict(
    type="MOTSequenceDataset",
    data_root=data_root,
    split="val-half",
    test_mode=True,
    # The tracker reads the frames itself. mmdet's inference_mot wants a broadcaster all the same.
    pipeline=[dict(type="TransformBroadcaster", transforms=[]), dict(type="PackFrame")],
)
# Validation tracks the visible true boxes, which measures association alone.
val_dataloader = dict(
    batch_size=1,
    sampler=dict(type="WholeVideoSampler"),
    dataset=dict(**frames, detections="ground-truth", min_visibility=0.25),
)
test_dataloader = dict(
    batch_size=1, sampler=dict(type="WholeVideoSampler"), dataset=dict(**frames, detections="public")
)

val_cfg = dict(type="ValLoop")
test_cfg = dict(type="TestLoop")
val_evaluator = dict(type="TrackingMetric")
test_evaluator = val_evaluator
