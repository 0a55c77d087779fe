"""When a rate stopped drifting, by the rule of SNIA's SSD Performance Test Specification."""

import numpy as np

from ycsb_testbed.ycsb.histograms import Floats

SHORTEST_WARNED_S = 15
_ROUNDS, _MOST_RANGE, _MOST_DRIFT = 5, 0.2, 0.1
_MOST_STARTS = 200


def _is_steady(rates: Floats) -> bool:
    rounds = np.array([part.mean() for part in np.array_split(rates, _ROUNDS)])
    drift = abs(np.polyfit(np.arange(_ROUNDS), rounds, 1)[0]) * (_ROUNDS - 1)
    mean = rounds.mean()
    return bool(mean and np.ptp(rounds) <= _MOST_RANGE * mean and drift <= _MOST_DRIFT * mean)


def _approach_s(rates: Floats) -> int:
    """How long the rate stays well to one side of its mean. A long round would hide that."""
    excess = rates / rates.mean() - 1
    return int(np.argmax(excess * np.sign(excess[0]) <= _MOST_DRIFT))


def steady_from_s(rates: Floats) -> int | None:
    """The rates are those of each second. At least the last third must be steady."""
    latest = len(rates) - max(_ROUNDS, -(-len(rates) // 3))
    for start in range(0, latest + 1, max(latest // _MOST_STARTS, 1)):
        if _is_steady(rates[start:]):
            return start + _approach_s(rates[start:])
    return None
