"""Which phases measured the same thing, and so may be pooled as repeats or compared."""

import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from ycsb_testbed.analysis.comparisons.descriptions import conditions
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.statistics import Ratio, ratio_of
from ycsb_testbed.model.manifest import Phase

Repeats = list[Measurement]
Figure = str | Callable[[dict[str, Any]], float | None]
"""A field of a phase's summary, or a function of that summary."""


@dataclass(eq=False)
class Group:
    title: str
    phase: Phase
    """The first of its phases. The others have its kind, experiment, sweep and turn."""
    conditions: dict[str, str]
    systems: dict[str, Repeats] = field(default_factory=dict)

    @property
    def measurements(self) -> Repeats:
        return [measured for repeats in self.systems.values() for measured in repeats]

    @property
    def usable(self) -> dict[str, Repeats]:
        """Without the invalid phases, and the systems that have no other."""
        kept = {name: [m for m in side if m.summary["verdict"] != "invalid"] for name, side in self.systems.items()}
        return {name: repeats for name, repeats in kept.items() if repeats}


def _title(phase: Phase) -> str:
    where = [phase.experiment or "", *(f"{key}={value}" for key, value in phase.sweep.items())]
    records = f"{phase.records:,} records" if phase.records else "an unknown number of records"
    turn = f" {phase.turn}" if phase.turn > 1 else ""
    return ", ".join(
        filter(None, [*where, f"Load{turn} of {records}" if phase.kind == "load" else f"Run{turn} on {records}"])
    )


def differing(facts: list[dict[str, str]]) -> list[str]:
    keys = dict.fromkeys(key for one in facts for key in one)
    return [key for key in keys if len({one.get(key) for one in facts}) > 1]


def _tell_apart(namesakes: list[Group]) -> None:
    keys = differing([group.conditions for group in namesakes])
    marks = ["; ".join(f"{key} {group.conditions.get(key, 'not stated')}" for key in keys) for group in namesakes]
    for group, mark in zip(namesakes, marks, strict=True):
        history = f"after the earlier phases of {group.phase.system}" if marks.count(mark) > 1 else ""
        group.title += f" ({'; '.join(filter(None, [mark, history]))})"


def group_phases(measurements: Iterable[Measurement]) -> list[Group]:
    groups: dict[object, Group] = {}
    histories: dict[str, list[object]] = {}
    for measured in measurements:
        phase, asked = measured.phase, conditions(measured)
        # A database is shaped by all that ran on it, so the earlier phases must have been alike too.
        history = histories.setdefault(phase.load, [])
        history.append(frozenset(asked.items()))
        group = groups.setdefault((_title(phase), *history), Group(_title(phase), phase, asked))
        group.systems.setdefault(phase.system, []).append(measured)
    by_title: dict[str, list[Group]] = {}
    for group in groups.values():
        by_title.setdefault(group.title, []).append(group)
    for namesakes in by_title.values():
        if len(namesakes) > 1:
            _tell_apart(namesakes)
    return list(groups.values())


def values(repeats: Repeats, figure: Figure) -> list[float]:
    """Empty unless every repeat has the figure: those that lack it are seldom a fair sample."""
    found = [m.summary[figure] if isinstance(figure, str) else figure(m.summary) for m in repeats]
    return [] if None in found else [value for value in found if value is not None]


def mean(repeats: Repeats, figure: Figure) -> float | None:
    return statistics.fmean(found) if (found := values(repeats, figure)) else None


def ratio(first: Repeats, second: Repeats, figure: Figure = "goodput_ops_s") -> Ratio | None:
    top, bottom = values(first, figure), values(second, figure)
    return ratio_of(top, bottom) if any(top) and any(bottom) else None


def ended_early(*sides: Repeats) -> bool:
    """Then totals, such as the time until settled, are of unequal work."""
    return any(measured.ended_early for side in sides for measured in side)


def until_settled_s(summary: dict[str, Any]) -> float | None:
    return summary["runtime_s"] + summary["settle_s"] if summary["settled"] else None
