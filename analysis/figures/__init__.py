"""Series in, numbers out. `catalog.py` defines the figures that are shown and compared."""
