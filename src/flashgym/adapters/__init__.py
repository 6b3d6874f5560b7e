"""Thin layers that fit the environment to other libraries."""
