"""A phase's raw files in, its figures out."""
