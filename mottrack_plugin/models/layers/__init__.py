"""Layers that several modules share."""
