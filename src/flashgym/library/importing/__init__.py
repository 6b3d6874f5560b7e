"""Bringing games into the library from files, folders, zips, addresses and repositories."""
