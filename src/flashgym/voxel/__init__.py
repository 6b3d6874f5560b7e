"""Block terrain, crossed by Minecraft's rules of movement."""
