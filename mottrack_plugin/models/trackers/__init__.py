"""Trackers: detections in, tracks out."""
