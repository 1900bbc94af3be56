"""Detection and ReID heads."""
