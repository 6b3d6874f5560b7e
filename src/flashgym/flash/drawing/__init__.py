"""From the engine's drawing commands to pixels."""
