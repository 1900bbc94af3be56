# RelationTrack as published: DLA-34 at 1088x608, with GCD and GTE. The full schedule needs a GPU.
_base_ = ["_base_/mot17_half.py", "_base_/runtime.py"]

model = dict(
    type="RelationTrack",
    # RGB in 0..1, with no mean removed, as FairMOT's weights expect.
    data_preprocessor=dict(
        type="TrackDataPreprocessor",
        use_det_processor=True,
        mean=[0, 0, 0],
        std=[255, 255, 255],
        bgr_to_rgb=True,
        # Stock mmdet's inference_mot leaves out the pipeline's Pad.
        pad_size_divisor=32,
    ),
    detector=dict(
        type="SingleStageDetector",
        backbone=dict(type="TimmTrunk", model_name="dla34.in1k", out_indices=(2, 3, 4, 5), pretrained=True),
        neck=[dict(type="DLAUpNeck"), dict(type="GCDNeck", in_channels=64, with_reid=True)],
        bbox_head=dict(type="CenterPointHead", in_channels=64),
        test_cfg=dict(score_thr=0.4, max_per_img=500),
    ),
    reid_head=dict(type="GTEReIDHead", in_channels=64, with_gte=True),
    tracker=dict(type="CascadeTracker", min_area=100, max_aspect=1.6),
)

train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=30, val_interval=5)
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="Adam", lr=1e-4))
param_scheduler = [dict(type="MultiStepLR", milestones=[20], gamma=0.1)]
