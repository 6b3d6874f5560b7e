"""The machines for cartridges: the Game Boy on PyBoy, and the rest on stable-retro's cores."""
