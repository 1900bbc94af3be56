# The default tracker without appearance, so it needs no frames and suits any class of object.
tracker = dict(type="MotionTracker")
