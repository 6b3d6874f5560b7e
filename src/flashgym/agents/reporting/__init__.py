"""The files that show how a run is going: CSV logs and plots."""
