"""Showing pictures to a person: in a window, over VNC, or as a video file."""
