"""Studies that vary a setting: figures against that setting, and where the lead changes hands."""

import contextlib
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ycsb_testbed.analysis.compare.descriptions import marks_of
from ycsb_testbed.analysis.compare.groups import (
    Figure,
    Group,
    Repeats,
    mean,
    ratio,
    typical,
    values,
)
from ycsb_testbed.analysis.figures.phase_summary import FigureName, PhaseSummary
from ycsb_testbed.analysis.figures.steadiness import rate_kept
from ycsb_testbed.analysis.render import timelines
from ycsb_testbed.analysis.render.charts import Axis, Line, Plot
from ycsb_testbed.analysis.render.document import Block, Finding, label_of, style_of
from ycsb_testbed.analysis.wording.cautions import figure_note, set_up_cautions
from ycsb_testbed.analysis.wording.group import doubts, is_level, one_run, unlike_settings, warnings
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.analysis.wording.pacing import kept_up_cell, sweep_pacing, target_ops_s
from ycsb_testbed.model.manifest import Phase
from ycsb_testbed.model.quantities import parse_count, parse_size
from ycsb_testbed.model.units import ABSENT, format_number
from ycsb_testbed.model.wording import listed

_FAMILIES = {"B-tree": re.compile("lmdb|mvstore|xodus"), "LSM": re.compile("leveldb|rocksdb")}
SPEED: FigureName = "goodput_ops_s"
_MOST_CAUTIONS, _MOST_GROWTH_CHARTS = 4, 6


def _percent(share: float) -> str:
    return f"{100 * share:,.3g}%" if abs(share) < 1 else f"{share:,.0%}"


def _overhead(summary: PhaseSummary) -> float | None:
    return None if summary.space_amplification is None else summary.space_amplification - 1


def _family(sweep: "Sweep", label: str) -> str:
    name = sweep.systems[label][0].manifest.systems[label].name
    return next((family for family, pattern in _FAMILIES.items() if pattern.search(name)), "")


def _numbers(texts: list[str]) -> list[float] | None:
    for parse in (float, parse_count, parse_size):
        with contextlib.suppress(ValueError):
            numbers = [float(parse(text)) for text in texts]
            are_distinct = len(set(numbers)) == len(numbers)
            return numbers if are_distinct and np.isfinite(numbers).all() else None
    return None


@dataclass
class Sweep:
    """The groups that differ only in one setting."""

    title: str
    key: str
    points: dict[str, Group]

    @property
    def fills_database(self) -> bool:
        return next(iter(self.points.values())).kind.fills_database

    @property
    def turn(self) -> int:
        return next(iter(self.points.values())).phase.turn

    @property
    def rate(self) -> str:
        return "Write rate" if self.fills_database else "Throughput"

    @property
    def is_numeric(self) -> bool:
        return _numbers(list(self.points)) is not None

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
        said = " to ".join(ends) if self.is_numeric else listed(values)
        threads = ("writer" if self.fills_database else "thread") + "s" * (said != "1")
        if any(len(group.measurements[0].clients) > 1 for group in self.points.values()):
            threads += " on each client"
        phrases = {
            "threadcount": f"{said} {threads}",
            "fieldlength": "at most " * self.has_varied_lengths + f"{said} bytes",
            "workload": said,
        }
        return phrases.get(self.key, f"{self.key}={said}")

    def means(self, system: str, figure: Figure) -> dict[str, float]:
        sides = {value: group.usable.get(system, []) for value, group in self.points.items()}
        found = {value: mean(side, figure) for value, side in sides.items()}
        return {value: figure for value, figure in found.items() if figure is not None}


def _add_point(namesakes: list[Sweep], point: Sweep) -> None:
    """Systems under different conditions are in different groups, and so get a sweep each."""
    for sweep in namesakes:
        is_alike = set(sweep.names) & set(point.names) and sweep.turn == point.turn
        if is_alike and sweep.points.keys().isdisjoint(point.points):
            sweep.points |= point.points
            return
    namesakes.append(point)


def _sweep_title(phase: Phase, key: str) -> str:
    fixed = [f"{other}={value}" for other, value in phase.sweep.items() if other != key]
    what = phase.kind.capitalize()
    if phase.name:
        parts = phase.called[key in ("workload", "mix") or key.endswith("proportion") :]
        own = [
            part for part in parts if not ("target" in phase.sweep and part.startswith("target"))
        ]
        what += f" of {', '.join(own)}," * bool(own)
    elif phase.turn > 1:
        what += f" {phase.turn}"
    return ", ".join([phase.experiment or "", *fixed, f"{what} by {key}"])


def find_sweeps(groups: list[Group]) -> list[Sweep]:
    """The setting with the most values is the axis. Each combination of the others is a sweep."""
    found: dict[str, list[Sweep]] = {}
    by_keys: dict[object, list[Group]] = {}  # a load is not swept over what only its runs use
    for group in (group for group in groups if group.phase.sweep):
        by_keys.setdefault((group.phase.experiment, *group.phase.sweep), []).append(group)
    for own in by_keys.values():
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
        if numbers := _numbers(list(sweep.points)):
            in_order = sorted(zip(numbers, sweep.points, strict=True))
            sweep.points = {text: sweep.points[text] for _, text in in_order}
    return [sweep for sweep in sweeps if len(sweep.points) > 1]


def _crossovers(sweep: Sweep, leaders: dict[str, str | None]) -> str:
    led = [value for value, leader in leaders.items() if leader]
    crossings = [
        f"between {sweep.at(before)} and {sweep.at(after)}"
        for before, after in itertools.pairwise(led)
        if leaders[before] != leaders[after]
    ]
    what = "Writes" if sweep.fills_database else "Their rates"
    if crossings:
        return f"{what} cross over {', and again '.join(crossings)}."
    return f"{what} show no crossover in this range."


def _lead(sweep: Sweep, first: str, second: str) -> Iterator[str]:
    names = {system: sweep.systems[system][0].system.title for system in (first, second)}
    one_of_each_family = {_family(sweep, first), _family(sweep, second)} == set(_FAMILIES)
    ratios: dict[str, float] = {}
    leaders: dict[str, str | None] = {}
    for value, group in sweep.points.items():
        if speed := ratio(group.usable.get(first, []), group.usable.get(second, [])):
            faster = first if speed.value > 1 else second
            ratios[value] = speed.value
            leaders[value] = None if speed.clear is False or is_level(speed) else faster
    clauses = []
    for leader, stretch in itertools.groupby(leaders, leaders.get):
        points = list(stretch)
        where = sweep.at(*points)
        if leader:
            factors = [ratios[value] if leader == first else 1 / ratios[value] for value in points]
            by = " to ".join(dict.fromkeys(map(format_number, (min(factors), max(factors)))))
            family = f", the {_family(sweep, leader)}," if one_of_each_family else ""
            other = names[second if leader == first else first]
            lead = f"was {by} times as fast as {other}"
            clauses.append(f"At {where}, {names[leader]}{family} {lead}.")
        else:
            pair = " and ".join(names.values())
            clauses.append(f"At {where} there is no clear difference between {pair}.")
    if len(ratios) > 1 and sweep.is_numeric:
        clauses.append(_crossovers(sweep, leaders))
    if clauses:
        yield " ".join(clauses) + unlike_settings(sweep.points.values(), first, second)


def _thread_trend(sweep: Sweep, system: str, name: str) -> Iterator[str]:
    counts = list(sweep.means(system, SPEED))
    if len(counts) < 2:
        return
    few, many = (sweep.points[value].usable[system] for value in (counts[0], counts[-1]))
    most = sweep.at(counts[-1])
    if gain := ratio(many, few):
        bounds = " to ".join(map(format_number, gain.interval or ()))
        interval = f" (95% interval {bounds})" if bounds else ""
        unclear = ", which is no clear difference" if gain.clear is False else ""
        times = f"{format_number(gain.value)} times its rate with {counts[0]}"
        yield f"With {most}, {name} did {times}{interval}{unclear}."
    if sweep.fills_database and (kept := mean(many, rate_kept)) is not None:
        yield f"As the database grew with {most}, {name} kept {kept:.0%} of its peak rate."


def _trend(sweep: Sweep, system: str) -> Iterator[str]:
    name = sweep.systems[system][0].system.title
    if sweep.key == "threadcount":
        yield from _thread_trend(sweep, system, name)
    elif sweep.key == "fieldlength" and sweep.fills_database:
        overheads = sweep.means(system, _overhead)
        rising = sorted(overheads, key=overheads.__getitem__)
        ends = [f"{_percent(overheads[value])} at {sweep.at(value)}" for value in rising]
        if len(ends) > 1:
            yield f"The space overhead of {name} ran from {ends[0]} to {ends[-1]}."


def _rivals(sweep: Sweep) -> list[tuple[str, str]]:
    """Each B-tree against each LSM, and the first system against any that is left."""
    systems = list(sweep.systems)
    trees, lsms = ([name for name in systems if _family(sweep, name) == kind] for kind in _FAMILIES)
    across = list(itertools.product(trees, lsms))
    paired = {system for pair in across for system in pair}
    others = [(systems[0], other) for other in systems[1:]]
    return across + [pair for pair in others if not paired.issuperset(pair)]


def _cautions(sweep: Sweep) -> Iterator[str]:
    points = {sweep.at(value): group for value, group in sweep.points.items()}
    yield from set_up_cautions(points.values())
    found = [f"At {where}: {doubt}" for where, group in points.items() for doubt in doubts(group)]
    if (more := len(found) - _MOST_CAUTIONS) > 1:
        rest = f"{more} more cautions are in the sections of the sweep's points."
        found[_MOST_CAUTIONS:] = [rest]
    yield from found
    yield from sweep_pacing(points)
    yield from warnings(sweep.systems.values())


def sweep_finding(sweep: Sweep) -> Finding:
    systems, groups = list(sweep.systems), sweep.points.values()
    rivals = _rivals(sweep) if sweep.key != "target" else []
    sentences = [sentence for pair in rivals for sentence in _lead(sweep, *pair)]
    sentences += [sentence for system in systems for sentence in _trend(sweep, system)]
    sides = [side for group in groups for side in group.usable.values()]
    if not sides:
        sentences.append("No phase is valid, so there is no result.")
    elif min(map(len, sides)) == 1:
        sentences.append(one_run(sides))
    elif rivals:
        sentences.append("A lead counts only where its 95% interval excludes 1.")
    else:
        sentences.append("Figures are means of the repeats.")
    for pair in [] if rivals else _rivals(sweep):  # no sentence names a pair
        if unlike_settings(groups, *pair):
            names = listed(sweep.systems[system][0].system.title for system in pair)
            sentences.append(f"The settings of {names} were not alike: see the cautions.")
    return Finding(sweep.title, sentences, list(_cautions(sweep)))


def sweep_plot(
    sweep: Sweep, title: str, axis: Axis, figure: Figure, note: str = ""
) -> Iterator[Plot]:
    numbers = _numbers(list(sweep.points))
    marks = tuple(numbers or map(float, range(1, len(sweep.points) + 1)))
    places = dict(zip(sweep.points, marks, strict=True))
    texts = {place: text for text, place in places.items()}
    unit = "" if numbers else ", ".join(f"{place:g} is {text}" for place, text in texts.items())
    spans_a_decade = bool(numbers and 0 < marks[0] < marks[-1] / 10)
    x = Axis(sweep.setting, texts.__getitem__, unit, log=spans_a_decade, marks=marks)
    lines = []
    for system, repeats in sweep.systems.items():
        if means := sweep.means(system, figure):
            each = [values(sweep.points[value].usable[system], figure) for value in means]
            spread = [(min(found), max(found)) for found in each]
            points = np.array([places[value] for value in means]), np.array(list(means.values()))
            lines.append(Line(label_of(repeats), style_of(repeats[0]), *points, spread=spread))
    if any(low < high for line in lines for low, high in line.spread):
        note += " Whiskers span the repeats."
    if lines:
        yield Plot(title, x, axis, lines, note.strip())


def sweep_table(
    sweep: Sweep, title: str, figure: Figure, words: Callable[[float], str]
) -> Iterator[Table]:
    if any(columns := [sweep.means(system, figure) for system in sweep.systems]):
        cells = [{value: words(found) for value, found in column.items()} for column in columns]
        rows = [[value, *(column.get(value, ABSENT) for column in cells)] for value in sweep.points]
        yield Table(title, [sweep.setting, *map(label_of, sweep.systems.values())], rows)


def _kept_up(sweep: Sweep) -> Iterator[Table]:
    if any(target_ops_s(group.measurements[0]) for group in sweep.points.values()):
        rows = [
            [value, *(kept_up_cell(group.usable.get(system, [])) for system in sweep.systems)]
            for value, group in sweep.points.items()
        ]
        headings = [sweep.setting, *map(label_of, sweep.systems.values())]
        yield Table("Kept up with the target rate", headings, rows)


def sweep_blocks(sweep: Sweep, buckets: int, note: str) -> Iterator[Block]:
    """`note` goes under every chart, since a chart can be passed on alone."""

    def note_on(figure: str) -> str:
        return f"{note} {figure_note(sweep.systems.values(), figure)}".strip()

    if sweep.fills_database:
        overhead = Axis("Space beyond the values themselves", _percent, "share")
        on_space = f"{note_on('space_amplification')} Keys count as overhead."
        yield from sweep_plot(sweep, "Space overhead", overhead, _overhead, on_space)
        written = Axis("Bytes written for each byte of payload")
        on_writes = note_on("write_amplification")
        yield from sweep_plot(
            sweep, "Write amplification", written, "write_amplification", on_writes
        )
        kept = Axis("Final rate over peak", _percent, "share")
        yield from sweep_plot(sweep, "Rate kept as the database grows", kept, rate_kept, note)
    by_writers = sweep.fills_database and sweep.key == "threadcount"
    if by_writers and len(sweep.points) <= _MOST_GROWTH_CHARTS:
        for value, group in sweep.points.items():
            shown = list(map(typical, group.usable.values()))
            title = f"Rate as the database grows, with {sweep.at(value)}"
            yield from timelines.growth(shown, buckets, title, note)
    yield from _kept_up(sweep)
    if sweep.fills_database:
        yield from sweep_table(sweep, "Space overhead", _overhead, _percent)
        yield from sweep_table(sweep, "Final rate over peak", rate_kept, _percent)
