"""Whole tracking models."""
