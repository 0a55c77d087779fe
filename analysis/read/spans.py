"""Arithmetic on stretches of time that may overlap."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ycsb_testbed.ycsb.histograms import Floats


class Span(NamedTuple):
    start_s: float
    end_s: float


def merged(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for span in sorted(spans):
        if joined and span.start_s <= joined[-1].end_s:
            joined[-1] = Span(joined[-1].start_s, max(joined[-1].end_s, span.end_s))
        else:
            joined.append(span)
    return joined


def covered_s(spans: Iterable[Span], edges_s: Floats) -> Floats:
    """For each stretch between two edges, how much of it lies in any of the spans."""
    ends_s = np.array(merged(spans) or [Span(0, 0)], dtype=float)
    so_far_s = np.r_[0, np.diff(ends_s).cumsum().repeat(2)[:-1]]
    return np.diff(np.interp(edges_s, ends_s.ravel(), so_far_s))


def total_s(spans: Iterable[Span], within: Span) -> float:
    return float(covered_s(spans, np.array(within, dtype=float))[0])
