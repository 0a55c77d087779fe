"""One side's values of a figure, with what a comparison must know of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from ycsb_testbed.analysis.compare.groups import Repeats, values
from ycsb_testbed.analysis.figures.catalog import FigureOf
from ycsb_testbed.analysis.unknowns import all_known
from ycsb_testbed.ycsb.records import LatencyName


@dataclass(frozen=True)
class Readings:
    values: Sequence[float] = ()  # one for each repeat, or none if any lacks the figure
    suspect: Sequence[bool] = ()  # for each repeat
    step: float = 0  # how far above a value the true one may lie

    @property
    def valid(self) -> list[float]:
        return [value for value, odd in zip(self.values, self.suspect, strict=True) if not odd]


def _suspect(repeats: Repeats) -> list[bool]:
    return [measured.summary.verdict == "suspect" for measured in repeats]


def phase_readings(repeats: Repeats, figure: FigureOf) -> Readings:
    return Readings(values(repeats, figure), _suspect(repeats))


def latency_readings(
    repeats: Repeats, intended: bool, operation: str, name: LatencyName
) -> Readings:
    entries = all_known(each.summary.latencies(intended).get(operation) for each in repeats)
    in_ms = any(each.percentile_resolution_us or each.percentiles_rounded_up for each in entries)
    # A ratio of percentiles that were rounded to whole milliseconds would be invented.
    if not entries or (in_ms and name != "avg_us"):
        return Readings()
    step_us = max(entry.step_us(name) for entry in entries)
    return Readings(all_known(each.figure(name) for each in entries), _suspect(repeats), step_us)
