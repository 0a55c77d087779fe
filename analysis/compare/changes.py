"""The figures that `testbed compare` sets side by side, for each kind of pair."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from ycsb_testbed.analysis.compare.comparison import Change
from ycsb_testbed.analysis.compare.groups import Repeats, ended_early
from ycsb_testbed.analysis.compare.sides import Readings, Side, latency_readings, phase_readings
from ycsb_testbed.analysis.figures import catalog
from ycsb_testbed.analysis.figures.catalog import figure_called
from ycsb_testbed.analysis.figures.statistics import Samples, rounding_range
from ycsb_testbed.ycsb.records import LATENCIES

_ALWAYS_SHOWN = ("mean", "p99")


@dataclass(frozen=True)
class Compared:
    """A figure that both sides have."""

    figure: str
    label: str
    a: Readings
    b: Readings

    @property
    def steps(self) -> tuple[float, float]:
        """Of B over A."""
        return self.b.step, self.a.step

    @functools.cached_property
    def change(self) -> Change:
        a, b = self.a.values, self.b.values
        found = Samples(b, a, self.steps).ratio(1) if any(b) else None
        return Change(
            figure=self.figure,
            label=self.label,
            a=fmean(a),
            b=fmean(b),
            ratio=found.value if found else None,
            interval=list(found.interval) if found and found.interval else None,
            clear=found.clear if found else None,
            rounding=list(rounding_range(b, a, self.steps)) if found and any(self.steps) else None,
        )


def in_words(change: Change) -> tuple[str, str]:
    """A's figure, and B's."""
    words = figure_called(change.figure).words
    return words(change.a), words(change.b)


def _of_phases(before: Repeats, after: Repeats, gated: set[str]) -> Iterator[Compared]:
    with_client = {side[0].summary.cpu_includes_client for side in (before, after)}
    cpu, is_unequal = catalog.CPU_PER_OP, ended_early(before, after)
    is_unlike = {catalog.UNTIL_SETTLED: is_unequal, cpu: len(with_client) > 1}
    for figure in catalog.FIGURES:
        if figure.in_compare and not is_unlike.get(figure):
            label = figure.label + ", with client" * (figure is cpu and True in with_client)
            sides = (phase_readings(side, figure) for side in (before, after))
            yield Compared(figure.key, label, *sides)
    for intended, prefix in ((False, ""), (True, "intended_")):
        for operation in before[0].summary.latencies(intended):
            for word, name in LATENCIES.items():
                key = f"{prefix}{operation}_{name}"
                if word in _ALWAYS_SHOWN or key in gated:
                    a, b = (latency_readings(s, intended, operation, name) for s in (before, after))
                    yield Compared(key, f"{operation} {prefix.replace('_', ' ')}{word}", a, b)


def compared_figures(before: Side, after: Side, gated: set[str]) -> list[Compared]:
    """`gated` are the keys of latencies to include besides the usual ones."""
    if not (before.usable and after.usable):
        return []
    if own := before.own_readings():
        other = after.own_readings()
        found = [Compared(each.key, each.label, own[each], other[each]) for each in own]
    else:
        found = list(_of_phases(before.usable, after.usable, gated))
    return [each for each in found if each.a.values and each.b.values]
