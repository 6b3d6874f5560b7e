"""Replays: their file format, recording, playback, and the start states made from them."""
