# The compact scorer with its starter weights, on crops.
tracker = dict(type="BilinearLSTMTracker")
