# The same, with each frame decided three frames later.
tracker = dict(type="BilinearLSTMTracker", assignment="mht", mht=dict(depth=3))
