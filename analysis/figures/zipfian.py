"""How many of a zipfian run's operations meet a key for the first time."""

import math

import numpy as np

# YCSB's ScrambledZipfianGenerator draws from this many items, and hashes them onto the keys.
_ITEMS, _EXPONENT, _ZETA = 1e10, 0.99, 26.46902820178302


def _keys_touched(records: int, operations: int) -> float:
    edges = np.unique(np.geomspace(1, _ITEMS, 4000).round())
    ranks = np.sqrt(edges[:-1] * (edges[1:] - 1))  # one stands for each stretch of items
    draws = operations / _ZETA / ranks**_EXPONENT
    items_drawn = float(np.diff(edges) @ -np.expm1(-draws))
    return -records * math.expm1(-items_drawn / records)


def first_touch_share(records: int, operations: int, warmup_reads: int = 0) -> float:
    """The share of a zipfian run's operations that are the first on their key."""
    warmed = _keys_touched(records, warmup_reads)
    return (_keys_touched(records, warmup_reads + operations) - warmed) / operations
