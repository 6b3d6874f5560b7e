"""Training runs: their configuration, their folder and their main loop."""
