"""Finds a phase's stalls, lasting falls and latency spikes. It does not ask why."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ycsb_testbed.analysis.figures.accounts import EpisodeKind
from ycsb_testbed.analysis.figures.steadiness import STALLED_UNDER, runs, typical_rate
from ycsb_testbed.model.units import format_latency, format_number
from ycsb_testbed.ycsb.histograms import Floats, Integers

_COMPARED_S, _LEAST_COMPARED_S, _SHORTEST_FALL_S = 10, 3, 5
_FALLEN_UNDER, _RECOVERED_AT = 1 / 2, 2 / 3
_FEWEST_MISSING_OPERATIONS = 10  # at a very low rate, an empty second is no stall
_SPIKE_TIMES, _LEAST_SPIKE_US = 10, {"slowest operation": 50_000, "p99": 5_000}


@dataclass(frozen=True, eq=False)
class Trouble:
    """Seconds are counted from 0, so `start` is also the time at which it began."""

    kind: EpisodeKind
    start: int
    end: int
    symptom: str
    lost_s: float  # the time that a cause must account for, within `during`
    during: Integers  # the seconds in which to look for a cause
    before: Integers  # calm ones to compare them with


def _calm_before(calm: Integers, start: int) -> Integers:
    return calm[: calm.searchsorted(start)][-_COMPARED_S:]


def _fall(rates: Floats, start: int, end: int, during: Integers, before: Integers) -> Trouble:
    high, low = float(np.median(rates[before])), float(np.median(rates[during]))
    symptom = f"The rate fell from {format_number(high)} to {format_number(low)} ops/s"
    return Trouble("fall", start, end, symptom, len(during) * (1 - low / high), during, before)


def _sudden_falls(rates: Floats) -> Iterator[Trouble]:
    """Its first seconds show what changed. A long fall may hold a further one."""
    series = pd.Series(rates).iloc[1:]  # the JVM is still compiling in the first second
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


def _gradual_fall(rates: Floats, fell_at_s: float) -> Iterator[Trouble]:
    """Compares the best stretch with the last."""
    medians = pd.Series(np.r_[np.nan, rates[1:]]).rolling(_COMPARED_S).median()
    best_end = int(np.nanargmax(medians)) + 1
    best = np.arange(best_end - _COMPARED_S, best_end)
    last = np.arange(len(rates) - _COMPARED_S, len(rates))
    if 0 < np.median(rates[last]) < _FALLEN_UNDER * np.median(rates[best]):
        yield _fall(rates, int(fell_at_s), len(rates), last, best)


def _stalled(rates: Floats, falls: list[Trouble]) -> list[tuple[int, int]]:
    """Within a fall, a second is judged against the rate of the fall."""
    usual = np.full(len(rates), typical_rate(rates[1:]))
    for fall in falls:
        within = slice(fall.start, fall.end)
        usual[within] = np.minimum(usual[within], typical_rate(rates[within]))
    found = runs(np.r_[False, (rates < STALLED_UNDER * usual)[1:]])
    return [
        (start, start + length)
        for start, length in found
        if usual[start] * length >= _FEWEST_MISSING_OPERATIONS
    ]


def _stall(rates: Floats, start: int, end: int, calm: Integers) -> Trouble:
    during, before = np.arange(start, end), _calm_before(calm, start)
    done = f"{rates[during].sum():,.0f} operations finished in {end - start} s"
    if len(before):
        done += f", after {format_number(float(np.median(rates[before])))} a second"
    return Trouble("stall", start, end, done, end - start, during, before)


def _spikes(latencies_us: dict[str, Floats], calm: Integers) -> Iterator[Trouble]:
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
        symptom = f"The {name} took {format_latency(worst_us)}"
        symptom += f", against {format_latency(usual_us[name])} in a typical second"
        first = max(start - int(worst_us / 1e6 + 0.9), 0)
        during, before = np.arange(first, start + length), _calm_before(quiet, first)
        yield Trouble("spike", start, start + length, symptom, worst_us / 1e6, during, before)


def find_trouble(
    rates: Floats, max_us: Floats, p99_us: Floats, fell_at_s: float | None = None
) -> list[Trouble]:
    """Each array has a value for each second. `fell_at_s` is the summary's."""
    if len(rates) < 2 or not rates[1:].any():
        return []
    falls = list(_sudden_falls(rates))
    if fell_at_s is not None and all(fall.end < len(rates) for fall in falls):
        falls += _gradual_fall(rates, fell_at_s)
    stalls = _stalled(rates, falls)
    is_calm = np.r_[False, np.ones(len(rates) - 1, dtype=bool)]
    # The seconds on either side hold the rest of a stall, and the operations that it held up.
    for start, end in [*stalls, *((fall.start, fall.start + 1) for fall in falls)]:
        is_calm[start - 1 : end + 1] = False
    calm = np.flatnonzero(is_calm & ~np.isnan(max_us))
    found = [*falls, *(_stall(rates, start, end, calm) for start, end in stalls)]
    if len(calm) >= _LEAST_COMPARED_S:
        found += _spikes({"slowest operation": max_us, "p99": p99_us}, calm)
    return sorted(found, key=lambda trouble: trouble.start)
