"""The figures that `testbed compare` sets side by side, for each kind of pair."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from ycsb_testbed.analysis.compare.comparison import Change
from ycsb_testbed.analysis.compare.groups import Repeats, ended_early, side_by_side
from ycsb_testbed.analysis.compare.sides import Readings, Side, latency_readings, phase_readings
from ycsb_testbed.analysis.figures import catalog
from ycsb_testbed.analysis.figures.catalog import figure_called
from ycsb_testbed.analysis.figures.statistics import Samples
from ycsb_testbed.ycsb.records import LATENCIES

_ALWAYS_SHOWN = ("mean", "p99")


@dataclass(frozen=True)
class Compared:
    """A figure that both sides have."""

    figure: str
    label: str
    a: Readings
    b: Readings
    comparisons: int  # those that its interval allows for
    is_paired: bool = False

    @property
    def samples(self) -> Samples:
        """B over A."""
        return Samples(self.b.values, self.a.values, (self.b.step, self.a.step), self.is_paired)

    @functools.cached_property
    def change(self) -> Change:
        samples = self.samples
        found = samples.ratio(self.comparisons) if any(self.b.values) else None
        return Change(
            figure=self.figure,
            label=self.label,
            a=fmean(self.a.values),
            b=fmean(self.b.values),
            ratio=found.value if found else None,
            interval=list(found.interval) if found and found.interval else None,
            clear=found.clear if found else None,
            rounding=list(samples.rounding) if found and any(samples.steps) else None,
        )


def in_words(change: Change) -> tuple[str, str]:
    """A's figure, and B's."""
    words = figure_called(change.figure).words
    return words(change.a), words(change.b)


def _of_phases(
    before: Repeats, after: Repeats, gated: set[str], comparisons: int
) -> Iterator[Compared]:
    before, after, is_paired = side_by_side(before, after)
    if not before:
        return
    with_client = {side[0].summary.cpu_includes_client for side in (before, after)}
    cpu, is_unequal = catalog.CPU_PER_OP, ended_early(before, after)
    is_unlike = {catalog.UNTIL_SETTLED: is_unequal, cpu: len(with_client) > 1}
    for figure in catalog.FIGURES:
        if figure.in_compare and not is_unlike.get(figure):
            label = figure.label + ", with client" * (figure is cpu and True in with_client)
            a, b = (phase_readings(side, figure) for side in (before, after))
            yield Compared(figure.key, label, a, b, comparisons, is_paired)
    for intended, prefix in ((False, ""), (True, "intended_")):
        for operation in before[0].summary.latencies(intended):
            for word, name in LATENCIES.items():
                key = f"{prefix}{operation}_{name}"
                if word in _ALWAYS_SHOWN or key in gated:
                    a, b = (latency_readings(s, intended, operation, name) for s in (before, after))
                    label = f"{operation} {prefix.replace('_', ' ')}{word}"
                    yield Compared(key, label, a, b, comparisons, is_paired)


def compared_figures(
    before: Side, after: Side, gated: set[str], comparisons: int
) -> list[Compared]:
    """`gated` are the keys of latencies to include besides the usual ones."""
    if not (before.usable and after.usable):
        return []
    if own := before.own_readings():
        other = after.own_readings()
        found = [
            Compared(each.key, each.label, own[each], other[each], comparisons) for each in own
        ]
    else:
        found = list(_of_phases(before.usable, after.usable, gated, comparisons))
    return [each for each in found if each.a.values and each.b.values]
