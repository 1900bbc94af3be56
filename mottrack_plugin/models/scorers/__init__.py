"""The learned scorer of track and detection pairs, and its parts."""
