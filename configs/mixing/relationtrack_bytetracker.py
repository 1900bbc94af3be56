# mmdet's own ByteTracker behind RelationTrack.
_base_ = ["../relationtrack_r18_mot17.py"]

model = dict(tracker=dict(_delete_=True, type="ByteTracker", motion=dict(type="KalmanFilter")))
starter_weights = "relationtrack_r18_mot17"
