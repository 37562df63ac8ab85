"""A study's data as files, written a few runs at a time."""
