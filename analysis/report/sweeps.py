"""Studies that vary a setting: figures against that setting, and where the lead changes hands."""

import contextlib
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ycsb_testbed.analysis.cautions import figure_note, set_up_cautions
from ycsb_testbed.analysis.groups import Figure, Group, Repeats, mean, ratio, values
from ycsb_testbed.analysis.pacing import kept_up_cell, sweep_pacing, target_ops_s
from ycsb_testbed.analysis.report import timelines
from ycsb_testbed.analysis.report.answer import ONE_RUN, doubts, is_level, unlike_settings, warnings
from ycsb_testbed.analysis.report.charts import Axis, Line, Plot
from ycsb_testbed.analysis.report.document import Block, Finding, label_of, style_of
from ycsb_testbed.analysis.report.evidence import steadiness_figure
from ycsb_testbed.analysis.tables import Table
from ycsb_testbed.analysis.units import ABSENT, format_number
from ycsb_testbed.quantities import parse_count, parse_size

_FAMILIES = {"B-tree": re.compile("lmdb|mvstore|xodus"), "LSM": re.compile("leveldb|rocksdb")}
_SPEED = "goodput_ops_s"
_MOST_CAUTIONS, _MOST_GROWTH_CHARTS = 4, 6


def _percent(share: float) -> str:
    return f"{100 * share:,.3g}%" if abs(share) < 1 else f"{share:,.0%}"


def _overhead(summary: dict[str, float | None]) -> float | None:
    return None if summary["space_amplification"] is None else summary["space_amplification"] - 1


def _family(system: str) -> str:
    return next((family for family, pattern in _FAMILIES.items() if pattern.search(system)), "")


def _numbers(texts: list[str]) -> list[float] | None:
    for parse in (float, parse_count, parse_size):
        with contextlib.suppress(ValueError):
            numbers = [float(parse(text)) for text in texts]
            return numbers if len(set(numbers)) == len(numbers) and np.isfinite(numbers).all() else None
    return None


@dataclass
class Sweep:
    """The groups that differ only in one setting."""

    title: str
    key: str
    points: dict[str, Group]

    @property
    def is_load(self) -> bool:
        return next(iter(self.points.values())).phase.kind == "load"

    @property
    def setting(self) -> str:
        threads = "Writers" if self.is_load else "Threads"
        return {"threadcount": f"{threads} on each client", "fieldlength": "Bytes in a value"}.get(self.key, self.key)

    @property
    def names(self) -> list[str]:
        return sorted({name for group in self.points.values() for name in group.systems})

    @property
    def systems(self) -> dict[str, Repeats]:
        found: dict[str, Repeats] = {}
        for group in self.points.values():
            for name, repeats in group.usable.items():
                found.setdefault(name, []).extend(repeats)
        return found

    def at(self, *values: str) -> str:
        said = " to ".join(dict.fromkeys([values[0], values[-1]]))
        threads = ("writer" if self.is_load else "thread") + "s" * (said != "1")
        threads += " on each client" * any(len(g.measurements[0].clients) > 1 for g in self.points.values())
        return {"threadcount": f"{said} {threads}", "fieldlength": f"{said} bytes"}.get(self.key, f"{self.key}={said}")

    def means(self, system: str, figure: Figure) -> dict[str, float]:
        found = {value: mean(group.usable.get(system, []), figure) for value, group in self.points.items()}
        return {value: figure for value, figure in found.items() if figure is not None}


def _add_point(namesakes: list[Sweep], point: Sweep) -> None:
    """Systems that did not meet the same conditions are in different groups, and so get a sweep each."""
    for sweep in namesakes:
        if sweep.points.keys().isdisjoint(point.points) and set(sweep.names) & set(point.names):
            sweep.points |= point.points
            return
    namesakes.append(point)


def find_sweeps(groups: list[Group]) -> list[Sweep]:
    """The setting with the most values goes along the axis, and each combination of the others is its own sweep."""
    found: dict[str, list[Sweep]] = {}
    for experiment in dict.fromkeys(group.phase.experiment for group in groups if group.phase.sweep):
        own = [group for group in groups if group.phase.experiment == experiment]
        _, key = max((len({group.phase.sweep[key] for group in own}), key) for key in own[0].phase.sweep)
        for group in own:
            phase = group.phase
            fixed = [f"{other}={value}" for other, value in phase.sweep.items() if other != key]
            title = ", ".join(
                [experiment or "", *fixed, f"{phase.kind.capitalize()}{f' {phase.turn}' * (phase.turn > 1)} by {key}"]
            )
            _add_point(found.setdefault(title, []), Sweep(title, key, {phase.sweep[key]: group}))
    sweeps = [sweep for namesakes in found.values() for sweep in namesakes]
    for sweep in sweeps:
        if len(found[sweep.title]) > 1:
            sweep.title += f" ({', '.join(sweep.names)})"
        if numbers := _numbers(list(sweep.points)):
            sweep.points = {text: sweep.points[text] for _, text in sorted(zip(numbers, sweep.points, strict=True))}
    return [sweep for sweep in sweeps if len(sweep.points) > 1]


def _lead(sweep: Sweep, first: str, second: str) -> Iterator[str]:
    names = {system: sweep.systems[system][0].system.title for system in (first, second)}
    kinds = {s: f", the {_family(s)}," * ({_family(first), _family(second)} == set(_FAMILIES)) for s in names}
    ratios = {v: r for v, g in sweep.points.items() if (r := ratio(g.usable.get(first, []), g.usable.get(second, [])))}
    leaders = {
        v: None if r.clear is False or is_level(r) else first if r.value > 1 else second for v, r in ratios.items()
    }
    clauses = []
    for leader, stretch in itertools.groupby(leaders, leaders.get):
        where = list(stretch)
        if leader:
            factors = sorted(ratios[value].value ** (1 if leader == first else -1) for value in where)
            by = " to ".join(dict.fromkeys(map(format_number, (factors[0], factors[-1]))))
            other = names[second if leader == first else first]
            clauses.append(f"At {sweep.at(*where)}, {names[leader]}{kinds[leader]} was {by} times as fast as {other}.")
        else:
            pair = " and ".join(names.values())
            clauses.append(f"At {sweep.at(*where)} there is no clear difference between {pair}.")
    led = [(value, leader) for value, leader in leaders.items() if leader]
    crossings = [f"between {sweep.at(a[0])} and {sweep.at(b[0])}" for a, b in itertools.pairwise(led) if a[1] != b[1]]
    what = "Writes" if sweep.is_load else "Their rates"
    if len(ratios) > 1:
        clauses.append(
            f"{what} cross over {', and again '.join(crossings)}."
            if crossings
            else f"{what} show no crossover in this range."
        )
    if clauses:
        yield " ".join(clauses)


def _trend(sweep: Sweep, system: str) -> Iterator[str]:
    name = sweep.systems[system][0].system.title
    if sweep.key == "threadcount" and len(rates := list(sweep.means(system, _SPEED))) > 1:
        few, many = (sweep.points[value].usable[system] for value in (rates[0], rates[-1]))
        if gain := ratio(many, few):
            bounds = f" (95% interval {' to '.join(map(format_number, gain.interval))})" if gain.interval else ""
            unclear = ", which is no clear difference" * (gain.clear is False)
            times = f"{format_number(gain.value)} times its rate with {rates[0]}"
            yield f"With {sweep.at(rates[-1])}, {name} did {times}{bounds}{unclear}."
        if sweep.is_load and (kept := mean(many, steadiness_figure("final_over_peak"))) is not None:
            yield f"As the database grew with {sweep.at(rates[-1])}, {name} kept {kept:.0%} of its peak rate."
    if sweep.key == "fieldlength" and sweep.is_load and len(overheads := sweep.means(system, _overhead)) > 1:
        ends = [f"{_percent(overheads[v])} at {sweep.at(v)}" for v in sorted(overheads, key=overheads.__getitem__)]
        yield f"The space overhead of {name} ran from {ends[0]} to {ends[-1]}."


def sweep_finding(sweep: Sweep) -> Finding:
    systems = list(sweep.systems)
    across = [(a, b) for a in systems for b in systems if (_family(a), _family(b)) == ("B-tree", "LSM")]
    paired = {system for pair in across for system in pair}
    pairs = across + [(systems[0], other) for other in systems[1:] if not {systems[0], other} <= paired]
    sentences = [sentence for pair in pairs for sentence in _lead(sweep, *pair)]
    sentences += [sentence for system in systems for sentence in _trend(sweep, system)]
    fewest = min((len(side) for group in sweep.points.values() for side in group.usable.values()), default=0)
    sentences.append(
        {0: "No phase is valid, so there is no result.", 1: ONE_RUN}.get(
            fewest, "A lead counts only where its 95% interval excludes 1."
        )
    )
    cautions = [f"At {sweep.at(value)}: {doubt}" for value, group in sweep.points.items() for doubt in doubts(group)]
    if (more := len(cautions) - _MOST_CAUTIONS) > 1:
        cautions[_MOST_CAUTIONS:] = [f"{more} more cautions are in the sections of the sweep's points."]
    cautions = set_up_cautions(sweep.points.values()) + cautions
    cautions += sweep_pacing({sweep.at(value): group for value, group in sweep.points.items()})
    cautions += warnings(sweep.systems.values())
    sentences[0] += unlike_settings(sweep.points.values())
    return Finding(sweep.title, sentences, cautions)


def _plot(sweep: Sweep, title: str, axis: Axis, figure: Figure, note: str = "") -> Iterator[Plot]:
    numbers = _numbers(list(sweep.points))
    places = dict(zip(sweep.points, numbers or map(float, range(1, len(sweep.points) + 1)), strict=True))
    texts, marks = {place: text for text, place in places.items()}, tuple(places.values())
    unit = "" if numbers else ", ".join(f"{place:g} is {text}" for place, text in texts.items())
    x = Axis(sweep.setting, texts.__getitem__, unit, log=bool(numbers and 0 < marks[0] < marks[-1] / 10), marks=marks)
    lines = []
    for system, repeats in sweep.systems.items():
        if means := sweep.means(system, figure):
            each = [values(sweep.points[value].usable[system], figure) for value in means]
            points = np.array([places[value] for value in means]), np.array(list(means.values()))
            lines.append(
                Line(label_of(repeats), style_of(repeats[0]), *points, spread=[(min(v), max(v)) for v in each])
            )
    if lines:
        whiskers = " Whiskers span the repeats." * any(low < high for line in lines for low, high in line.spread)
        yield Plot(title, x, axis, lines, (note + whiskers).strip())


def _table(sweep: Sweep, title: str, figure: Figure, words: Callable[[float], str]) -> Iterator[Table]:
    if any(columns := [sweep.means(system, figure) for system in sweep.systems]):
        rows = [[value, *(words(c[value]) if value in c else ABSENT for c in columns)] for value in sweep.points]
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

    rate = "Write rate" if sweep.is_load else "Throughput"
    yield from _plot(sweep, rate, Axis("Successful operations a second"), _SPEED, note)
    if sweep.is_load:
        overhead = Axis("Space beyond the values themselves", _percent, "share")
        on_space = f"{note_on('space_amplification')} Keys count as overhead."
        yield from _plot(sweep, "Space overhead", overhead, _overhead, on_space)
        written = Axis("Bytes written for each byte of payload")
        on_writes = note_on("write_amplification")
        yield from _plot(sweep, "Write amplification", written, "write_amplification", on_writes)
        kept = Axis("Final rate over peak", _percent, "share")
        yield from _plot(sweep, "Rate kept as the database grows", kept, steadiness_figure("final_over_peak"), note)
    if sweep.is_load and sweep.key == "threadcount" and len(sweep.points) <= _MOST_GROWTH_CHARTS:
        for value, group in sweep.points.items():
            shown = list(map(timelines.typical, group.usable.values()))
            yield from timelines.growth(shown, buckets, f"Rate as the database grows, with {sweep.at(value)}", note)
    yield from _table(sweep, f"{rate} (ops/s)", _SPEED, format_number)
    yield from _kept_up(sweep)
    if sweep.is_load:
        yield from _table(sweep, "Space overhead", _overhead, _percent)
        yield from _table(sweep, "Final rate over peak", steadiness_figure("final_over_peak"), _percent)
