# The network of `LearnedTracker`. It learns from boxes alone, so it needs no frames and no GPU.
_base_ = ["_base_/runtime.py"]

model = dict(
    type="LearnedAssociation",
    association=dict(type="AssociationNetwork"),
    tracker=dict(type="LearnedTracker"),
)

filming = [dict(type="PickFrames"), dict(type="HideBehindScenery"), dict(type="MoveCamera")]
simulated = [
    *filming,
    dict(type="SimulateDetector"),
    dict(type="AddPhantoms"),
    dict(type="DegradeDetections"),
    dict(type="SimulateAppearance"),
]
real = [
    *filming,
    dict(type="AddPhantoms", prob=0.3),
    dict(type="DegradeDetections", fault_prob=0.15),
    dict(type="SimulateAppearance"),
]

public = [
    f"MOT17-{each}"
    for each in ["04-DPM", "05-FRCNN", "09-DPM", "09-FRCNN", "09-SDP", "11-DPM", "11-SDP", "13-SDP"]
]
mot17 = dict(folder="MOT17", split="train-half")
# Our own detector's boxes, from tools/save_detections.py. Most of its weak ones are false.
own = dict(**mot17, videos=[f"MOT17-{each}" for each in ["02", "04", "09", "11", "13"]])
lone_objects = dict(type="SimulatedScenes", objects=(1, 4), rests=(0.05, 1.0), topples=(0.01, 0.3))
data_root = "data/association"
train_dataloader = dict(
    batch_size=1,
    num_workers=0,
    sampler=dict(type="StepSampler"),
    dataset=dict(
        type="BoxClipDataset",
        data_root=data_root,
        pipeline=simulated,
        sources=[
            dict(**mot17, weight=2.5),
            dict(**mot17, videos=public, detections="public", pipeline=real, weight=1.2),
            dict(**mot17, detections="MOT17-yolox", pipeline=real, weight=1.0),
            dict(**own, detections="MOT17-people", pipeline=real, weight=1.2),
            dict(**own, detections="MOT17-people-disguised", pipeline=real, weight=2.5),
            dict(folder="dance", weight=1.0),
            dict(folder="dance", detections="public", pipeline=real, weight=3.0),
            dict(folder="kitti", weight=0.7),
            dict(folder="kitti", detections="public", pipeline=real, weight=1.5),
            dict(folder="sports", weight=3.5),
            dict(folder="crowd", weight=0.6),
            dict(scenes=dict(type="SimulatedScenes"), weight=1.5),
            dict(scenes=lone_objects, weight=0.7),
            dict(scenes=dict(type="SimulatedStreets"), weight=3.0),
        ],
    ),
)

max_iters = 56000
# More steps on each clip would fit the buffer better, and unseen clips worse.
train_cfg = dict(type="OnPolicyLoop", max_iters=max_iters, steps_per_clip=7)
optim_wrapper = dict(
    type="OptimWrapper",
    optimizer=dict(type="TimmMuon", lr=4e-3, betas=(0.9, 0.99), weight_decay=0.06, nesterov=True),
    clip_grad=dict(max_norm=1.0, foreach=True),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.05, by_epoch=False, end=100),
    dict(type="PolyLR", power=1.0, by_epoch=False, begin=100),
]

custom_hooks = [dict(type="AssociationResultHook")]
default_hooks = dict(
    logger=dict(interval=500), checkpoint=dict(by_epoch=False, interval=2000, save_best=None)
)
log_processor = dict(by_epoch=False, window_size=500)
