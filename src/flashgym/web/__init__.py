"""The website: the library, a studio to play and integrate games in, training and leaderboards."""
