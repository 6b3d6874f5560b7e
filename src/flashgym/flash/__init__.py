"""The machine for SWF files."""
