"""Games by id, path and hash: those that we ship, and those that the user has imported."""
