"""Shortens a long series without losing its stalls and spikes."""

import numpy as np
from numpy.typing import NDArray

from ycsb_testbed.ycsb.histograms import Floats

Edges = NDArray[np.int64]
_AROUND_S = 5
_FLOOR = 0.01  # of the mean. Changes below it do not count as sharp, however great their ratio


def downsample(x: Floats, y: Floats, buckets: int) -> tuple[Floats, Floats]:
    """Keeps the lowest and highest point of each stretch."""
    known = ~np.isnan(y)
    x, y = x[known], y[known]
    if len(x) <= 2 * buckets:
        return x, y
    starts = np.linspace(x[0], x[-1], buckets, endpoint=False)
    edges = np.unique(np.r_[x.searchsorted(starts), len(x)])
    kept = {0, len(x) - 1}
    for start, end in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True):
        kept |= {start + int(y[start:end].argmin()), start + int(y[start:end].argmax())}
    return x[sorted(kept)], y[sorted(kept)]


def _sharpness(seconds: Floats) -> Floats:
    """Between each second and the next: their ratio, or a part of a greater one nearby."""
    known = np.nan_to_num(seconds).clip(min=0)
    jumps = np.abs(np.diff(np.log(known + (_FLOOR * known.mean() or 1))))
    sharpness: Floats = jumps.copy()
    for away in range(1, _AROUND_S + 1):
        faded = jumps / (1 + away)
        sharpness[away:] = np.maximum(sharpness[away:], faded[:-away])
        sharpness[:-away] = np.maximum(sharpness[:-away], faded[away:])
    return sharpness


def stretches(seconds: Floats, most: int) -> Edges:
    """The edges of at most so many. Half are evenly spaced, and half are where it changes most."""
    if len(seconds) <= most:
        return np.arange(len(seconds) + 1)
    sharpness, half = _sharpness(seconds), most // 2
    sharpest = np.argpartition(-sharpness, half)[:half]
    even = np.linspace(0, len(seconds), half + 1).astype(np.int64)
    return np.union1d(even, sharpest[sharpness[sharpest] > 0] + 1)
