"""ActionScript 1, 2 and 3 values by path."""
