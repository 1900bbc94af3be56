"""Linking detections into tracks, in NumPy and SciPy alone.

Shapes: M tracks, N detections, D embedding channels. A box is x1, y1, x2, y2 in source pixels.
"""
