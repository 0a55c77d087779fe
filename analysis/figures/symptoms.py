"""Finds a phase's stalls, lasting falls and latency spikes. It does not ask why."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ycsb_testbed.analysis.facts import Fact, fact
from ycsb_testbed.analysis.figures.accounts import EpisodeKind
from ycsb_testbed.analysis.figures.stalls import runs, stalls
from ycsb_testbed.ycsb.histograms import Floats, Integers

_COMPARED_S, _LEAST_COMPARED_S, _SHORTEST_FALL_S = 10, 3, 5
_FALLEN_UNDER, _RECOVERED_AT = 1 / 2, 2 / 3
_SPIKE_TIMES, _LEAST_SPIKE_US = 10, {"max": 50_000, "p99": 5_000}


@dataclass(frozen=True, eq=False)
class Symptom:
    """An episode without its cause. Seconds are counted from 0, as times are."""

    kind: EpisodeKind
    start: int
    end: int
    seen: Fact
    lost_s: float  # the time that a cause must account for, within `during`
    during: Integers  # the seconds in which to look for a cause
    before: Integers  # calm ones to compare them with


def _calm_before(calm: Integers, start: int) -> Integers:
    return calm[: calm.searchsorted(start)][-_COMPARED_S:]


def _fall(rates: Floats, start: int, end: int, during: Integers, before: Integers) -> Symptom:
    high, low = float(np.median(rates[before])), float(np.median(rates[during]))
    seen = fact("fall", from_ops_s=high, to_ops_s=low)
    return Symptom("fall", start, end, seen, len(during) * (1 - low / high), during, before)


def _sudden_falls(rates: Floats) -> Iterator[Symptom]:
    """Its first seconds show what changed. A long fall may hold a further one."""
    series = pd.Series(rates).iloc[1:]  # the first second is not yet typical
    # One good second does not end a fall.
    smooth = np.r_[np.nan, series.rolling(3, center=True, min_periods=1).median()]
    earlier = np.r_[np.nan, series.rolling(_COMPARED_S, _LEAST_COMPARED_S).median().shift()]
    resume = 0
    for start in np.flatnonzero(np.maximum(smooth, rates) < _FALLEN_UNDER * earlier).tolist():
        if start < resume:
            continue
        recovered = np.r_[smooth[start:] >= _RECOVERED_AT * earlier[start], True]
        end = start + int(recovered.argmax())
        during = np.arange(start, min(end, start + _COMPARED_S))
        # The second just before may hold the beginning of the cause.
        before = np.arange(max(start - _COMPARED_S, 1), start - 1)
        # Of a rate that comes in bursts, one second more or less can decide the median.
        high = min(earlier[start], np.median(rates[before]))
        # Where nothing at all got done, it is a stall.
        is_fall = 0 < np.median(rates[during]) < _FALLEN_UNDER * high
        if end - start >= _SHORTEST_FALL_S and is_fall:
            yield _fall(rates, start, end, during, before)
        resume = int(during[-1]) + 1


def _gradual_fall(rates: Floats, fell_at_s: float) -> Iterator[Symptom]:
    """Compares the best stretch with the last."""
    medians = pd.Series(np.r_[np.nan, rates[1:]]).rolling(_COMPARED_S).median()
    best_end = int(np.nanargmax(medians)) + 1
    best = np.arange(best_end - _COMPARED_S, best_end)
    last = np.arange(len(rates) - _COMPARED_S, len(rates))
    if 0 < np.median(rates[last]) < _FALLEN_UNDER * np.median(rates[best]):
        yield _fall(rates, int(fell_at_s), len(rates), last, best)


def _stall(rates: Floats, start: int, end: int, calm: Integers) -> Symptom:
    during, before = np.arange(start, end), _calm_before(calm, start)
    seen = fact("stall", done=float(rates[during].sum()), length_s=end - start)
    if len(before):
        seen = fact("stall-after", stall=seen, usual_ops_s=float(np.median(rates[before])))
    return Symptom("stall", start, end, seen, end - start, during, before)


def _spikes(latencies_us: dict[str, Floats], calm: Integers) -> Iterator[Symptom]:
    """A slow operation is logged when it ends, so its cause may lie in the seconds before."""
    usual_us = {name: float(np.nanmedian(each[calm])) for name, each in latencies_us.items()}
    spiked = {
        name: each >= max(_SPIKE_TIMES * usual_us[name], _LEAST_SPIKE_US[name])
        for name, each in latencies_us.items()
    }
    anywhere = np.any(list(spiked.values()), axis=0)
    quiet = calm[~anywhere[calm]]
    for start, length in runs(anywhere & np.isin(np.arange(len(anywhere)), calm)):
        within = slice(start, start + length)
        name = next(name for name in spiked if spiked[name][within].any())
        worst_us = float(np.nanmax(latencies_us[name][within]))
        seen = fact("spike", in_p99=name == "p99", worst_us=worst_us, usual_us=usual_us[name])
        first = max(start - int(worst_us / 1e6 + 0.9), 0)
        during, before = np.arange(first, start + length), _calm_before(quiet, first)
        yield Symptom("spike", start, start + length, seen, worst_us / 1e6, during, before)


def find_symptoms(
    rates: Floats, max_us: Floats, p99_us: Floats, fell_at_s: float | None = None
) -> list[Symptom]:
    """Each array has a value for each second. `fell_at_s` is the summary's."""
    if len(rates) < 2 or not rates[1:].any():
        return []
    falls = list(_sudden_falls(rates))
    if fell_at_s is not None and all(fall.end < len(rates) for fall in falls):
        falls += _gradual_fall(rates, fell_at_s)
    stalled = stalls(rates, [slice(fall.start, fall.end) for fall in falls])
    is_calm = np.r_[False, np.ones(len(rates) - 1, dtype=bool)]
    # The seconds on either side hold the rest of a stall, and the operations that it held up.
    for start, end in [*stalled, *((fall.start, fall.start + 1) for fall in falls)]:
        is_calm[start - 1 : end + 1] = False
    calm = np.flatnonzero(is_calm & ~np.isnan(max_us))
    found = [*falls, *(_stall(rates, start, end, calm) for start, end in stalled)]
    if len(calm) >= _LEAST_COMPARED_S:
        found += _spikes({"max": max_us, "p99": p99_us}, calm)
    return sorted(found, key=lambda symptom: symptom.start)
