"""Helpers that build the small movies which the tests play."""
