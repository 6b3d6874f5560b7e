"""Many environments stepped as one, in worker processes or in this one."""
