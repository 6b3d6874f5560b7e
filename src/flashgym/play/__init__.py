"""Playing an environment at a person's pace: in real time, by hand, or into a video."""
