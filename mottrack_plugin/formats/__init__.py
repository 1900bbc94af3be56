"""Files in and out: MOT text, sequence folders, images and video. No torch."""
