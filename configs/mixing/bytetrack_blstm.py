# mmdet's ByteTrack recipe with our tracker, which loads its own weights.
_base_ = ["mmdet::bytetrack/bytetrack_yolox_x_8xb4-80e_crowdhuman-mot17halftrain_test-mot17halfval.py"]
custom_imports = dict(imports=["mottrack_plugin"])

model = dict(tracker=dict(_delete_=True, type="BilinearLSTMTracker"))

# Under inference_mot a frame has no file, and these two hand it to the tracker.
_base_.test_dataloader.dataset.pipeline[0].transforms[0] = dict(type="LoadFrame")
_base_.test_dataloader.dataset.pipeline[1] = dict(type="PackFrame")
