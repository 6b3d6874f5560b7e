"""What agents need for the Voxel games alone: network inputs and measures of paths."""
