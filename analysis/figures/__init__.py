"""Series in, numbers out. `table.py` defines the figures that are shown and compared."""
