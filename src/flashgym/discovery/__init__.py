"""Finding out how a game works: searching its variables, probing it, and checking a manifest."""
