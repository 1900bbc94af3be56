# Fine-tunes the learned tracker on your own sequences, and scores every third one before and after.
_base_ = ["fusion_association.py"]

load_from = "fusion_association"

own = [
    dict(type="PickFrames", strides=(1, 1, 1, 1, 2), cut_prob=0, overlay_prob=0.2),
    dict(type="MoveCamera", move_prob=0.1),
    dict(type="SimulateDetector"),
    dict(type="DegradeDetections", fault_prob=0.15),
    dict(type="SimulateAppearance"),
]
train_dataloader = dict(
    dataset=dict(
        data_root="data/own/train",
        hold_out=True,
        sources=[
            # A sequence without a det/det.txt gets simulated detections.
            dict(detections="public", pipeline=own, weight=6),
            # These keep it from forgetting what your footage does not show.
            dict(scenes=dict(type="SimulatedScenes"), weight=1),
            dict(scenes=dict(type="SimulatedStreets"), weight=1),
        ],
    )
)

train_cfg = dict(max_iters=2000)
optim_wrapper = dict(optimizer=dict(lr=5e-4))
default_hooks = dict(logger=dict(interval=200), checkpoint=dict(interval=500))
