"""Gym Retro's files, action modes and Lua scripts, translated into a manifest's terms."""
