"""Finds the groups that differ only in one setting."""

import contextlib
from dataclasses import dataclass

import numpy as np

from ycsb_testbed.analysis.compare.descriptions import marks_of
from ycsb_testbed.analysis.compare.groups import Group, Repeats, grouped, mean
from ycsb_testbed.analysis.figures.catalog import FigureOf
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.model.manifest import Phase
from ycsb_testbed.model.quantities import parse_count, parse_size
from ycsb_testbed.model.wording import listed


@dataclass
class Sweep:
    title: str
    key: str
    points: dict[str, Group]

    @property
    def first(self) -> Group:
        return next(iter(self.points.values()))

    @property
    def fills_database(self) -> bool:
        return self.first.kind.fills_database

    @property
    def rate(self) -> str:
        return "Write rate" if self.fills_database else "Throughput"

    @property
    def numbers(self) -> list[float] | None:
        """Its values, if they are distinct numbers."""
        for parse in (float, parse_count, parse_size):
            with contextlib.suppress(ValueError):
                numbers = [float(parse(text)) for text in self.points]
                are_distinct = len(set(numbers)) == len(numbers)
                return numbers if are_distinct and np.isfinite(numbers).all() else None
        return None

    @property
    def paced_operations(self) -> list[str]:
        phases = [each for repeats in self.systems.values() for each in repeats]
        names = (name for each in phases for name in each.summary.latencies(intended=True))
        return list(dict.fromkeys(names)) if self.key == "target" else []

    @property
    def has_varied_lengths(self) -> bool:
        """Then fieldlength is only the longest."""
        drawn = (group.workload.get("fieldlengthdistribution") for group in self.points.values())
        return any(each != "constant" for each in drawn)

    @property
    def setting(self) -> str:
        threads = "Writers" if self.fills_database else "Threads"
        names = {"threadcount": f"{threads} on each client", "fieldlength": "Bytes in a value"}
        names |= {"workload": "Workload", "target": "Target (ops/s)"}
        names |= {"fieldlength": "Most bytes in a value"} if self.has_varied_lengths else {}
        return names.get(self.key, self.key)

    @property
    def names(self) -> list[str]:
        return sorted({name for group in self.points.values() for name in group.systems})

    @property
    def marks(self) -> list[str]:
        """Those of every point. A condition that only some have is the setting that is varied."""
        first, *others = (marks_of(group.measurements[0]) for group in self.points.values())
        return [mark for mark in first if all(mark in marks for marks in others)]

    @property
    def systems(self) -> dict[str, Repeats]:
        found: dict[str, Repeats] = {}
        for group in self.points.values():
            for name, repeats in group.usable.items():
                found.setdefault(name, []).extend(repeats)
        return found

    def at(self, *values: str) -> str:
        ends = dict.fromkeys([values[0], values[-1]])
        said = " to ".join(ends) if self.numbers else listed(values)
        threads = ("writer" if self.fills_database else "thread") + "s" * (said != "1")
        if any(len(group.measurements[0].clients) > 1 for group in self.points.values()):
            threads += " on each client"
        phrases = {
            "threadcount": f"{said} {threads}",
            "fieldlength": "at most " * self.has_varied_lengths + f"{said} bytes",
            "workload": said,
        }
        return phrases.get(self.key, f"{self.key}={said}")

    def title_of(self, system: str) -> str:
        return self.systems[system][0].system.title

    def side(self, value: str, system: str) -> Repeats:
        return self.points[value].usable.get(system, [])

    def means(self, system: str, figure: FigureOf) -> dict[str, float]:
        found = {value: mean(self.side(value, system), figure) for value in self.points}
        return {value: figure for value, figure in found.items() if figure is not None}


def _add_point(namesakes: list[Sweep], point: Sweep) -> None:
    """Systems under different conditions are in different groups, and so get a sweep each."""
    for sweep in namesakes:
        is_alike = set(sweep.names) & set(point.names)
        same_turn = sweep.first.phase.turn == point.first.phase.turn
        if is_alike and same_turn and sweep.points.keys().isdisjoint(point.points):
            sweep.points |= point.points
            return
    namesakes.append(point)


def _sweep_title(phase: Phase, key: str) -> str:
    fixed = [f"{other}={value}" for other, value in phase.sweep.items() if other != key]
    what = phase.kind.capitalize()
    if phase.name:
        own = phase.called[key in ("workload", "mix") or key.endswith("proportion") :]
        if "target" in phase.sweep:
            own = [part for part in own if not part.startswith("target")]
        what += f" of {', '.join(own)}," * bool(own)
    elif phase.turn > 1:
        what += f" {phase.turn}"
    return ", ".join([phase.experiment or "", *fixed, f"{what} by {key}"])


def find_sweeps(groups: list[Group]) -> list[Sweep]:
    """The setting with the most values is the axis. Each combination of the others is a sweep."""
    found: dict[str, list[Sweep]] = {}
    swept = (group for group in groups if group.phase.sweep)
    # A load is not swept over what only its runs use.
    for own in grouped(swept, lambda group: (group.phase.experiment, *group.phase.sweep)).values():
        points = [group.phase.sweep for group in own]
        _, key = max((len({point[key] for point in points}), key) for key in points[0])
        for group in own:
            title = _sweep_title(group.phase, key)
            point = Sweep(title, key, {group.phase.sweep[key]: group})
            _add_point(found.setdefault(title, []), point)
    sweeps = [sweep for namesakes in found.values() for sweep in namesakes]
    for sweep in sweeps:
        if len(found[sweep.title]) > 1:
            sweep.title += f" ({', '.join(sweep.names)})"
        sweep.title = ", ".join([sweep.title, *sweep.marks])
        if numbers := sweep.numbers:
            in_order = sorted(zip(numbers, sweep.points, strict=True))
            sweep.points = {text: sweep.points[text] for _, text in in_order}
    return [sweep for sweep in sweeps if len(sweep.points) > 1]


def intended_p99(operation: str) -> FigureOf:
    def figure(summary: PhaseSummary) -> float | None:
        latency = summary.latencies(intended=True).get(operation)
        return latency.p99_us if latency else None

    return figure
