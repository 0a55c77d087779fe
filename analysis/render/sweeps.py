"""A sweep's answer: its figures in a sentence, a table and the chart that matters."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from ycsb_testbed.analysis.compare.groups import Figure, mean, values
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.render.charts import Axis, Bar, Bars, Line, Plot
from ycsb_testbed.analysis.render.document import Block, Finding, label_of, style_of
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.analysis.wording.pacing import missed
from ycsb_testbed.analysis.wording.sweeps import (
    SPEED,
    Sweep,
    sweep_finding,
    sweep_plot,
    sweep_table,
)
from ycsb_testbed.model.units import format_latency, format_number

_RATE = "Successful operations a second"
_FROM_WHEN_DUE = (
    "Each point is one target, at the rate that was achieved. Latency is timed from when an "
    "operation was due, so a system that falls behind shows a backlog."
)


def _intended_p99(operation: str) -> Figure:
    def figure(summary: PhaseSummary) -> float | None:
        latency = summary.latencies(intended=True).get(operation)
        return latency.p99_us if latency else None

    return figure


def _paced_operations(sweep: Sweep) -> list[str]:
    phases = [each for repeats in sweep.systems.values() for each in repeats]
    names = (name for each in phases for name in each.summary.latencies(intended=True))
    return list(dict.fromkeys(names)) if sweep.key == "target" else []


def _latency_range(sweep: Sweep, system: str, operations: list[str]) -> Iterator[str]:
    name = sweep.systems[system][0].system.title
    latencies = sweep.means(system, _intended_p99(operations[0]))
    held = [value for value in latencies if not missed(sweep.points[value].usable[system])]
    ends = [
        f"{format_latency(latencies[value])} at {int(value):,}/s"
        for value in held[:1] + held[1:][-1:]
    ]
    if held:
        yield f"{name} held {int(held[-1]):,} ops/s."
        yield f"Its {operations[0]} p99 was {' and '.join(ends)}."
    elif latencies:
        yield f"{name} held none of the target rates."


def _rate_range(sweep: Sweep, system: str) -> Iterator[str]:
    rates, name = sweep.means(system, SPEED), sweep.systems[system][0].system.title
    rising = sorted(rates, key=rates.__getitem__)
    ends = [f"{format_number(rates[value])} ops/s at {sweep.at(value)}" for value in rising]
    if len(ends) > 1:
        yield f"{name} did from {ends[0]} to {ends[-1]}."


def finding_of(sweep: Sweep) -> Finding:
    """A lead in speed says nothing of one system, or of systems that are held to one rate."""
    found, opening = sweep_finding(sweep), list[str]()
    operations = _paced_operations(sweep)
    for system in sweep.systems:
        if operations:
            opening += _latency_range(sweep, system, operations)
        elif len(sweep.systems) == 1:
            opening += _rate_range(sweep, system)
    return dataclasses.replace(found, sentences=[*opening, *found.sentences])


def tables_of(sweep: Sweep) -> Iterator[Table]:
    yield from sweep_table(sweep, f"{sweep.rate} (ops/s)", SPEED, format_number)
    for operation in _paced_operations(sweep):
        title = f"{operation} p99, from when due"
        yield from sweep_table(sweep, title, _intended_p99(operation), format_latency)


def _latency_against_rate(sweep: Sweep, operation: str, note: str) -> Iterator[Plot]:
    figure, lines = _intended_p99(operation), []
    for system, repeats in sweep.systems.items():
        latencies, rates = sweep.means(system, figure), sweep.means(system, SPEED)
        each = [values(sweep.points[value].usable[system], figure) for value in latencies]
        spread = [(max(min(found), 1), max(*found, 1)) for found in each]
        x, y = np.array([rates[value] for value in latencies]), np.maximum([*latencies.values()], 1)
        lines += [Line(label_of(repeats), style_of(repeats[0]), x, y, spread=spread)] * bool(each)
    if lines:
        latency = Axis("Latency", format_latency, "µs", log=True)
        title = f"{operation} p99 against rate"
        yield Plot(title, Axis(_RATE), latency, lines, f"{_FROM_WHEN_DUE} {note}".strip())


def _bars(sweep: Sweep, note: str) -> Iterator[Bars]:
    """For values that have no order, between which a line would mean nothing."""
    bars = [
        Bar(f"{value}: {label_of(side)}", style_of(side[0]), rate, values(side, SPEED))
        for value, group in sweep.points.items()
        for side in (group.usable.get(system, []) for system in sweep.systems)
        if (rate := mean(side, SPEED))
    ]
    if bars:
        yield Bars(sweep.rate, Axis(_RATE, format_number), bars, note)


def figures_of(sweep: Sweep, note: str) -> Iterator[Block]:
    """`note` goes under every chart, since a chart can be passed on alone."""
    operations = _paced_operations(sweep)
    if not sweep.is_numeric:
        yield from tables_of(sweep)
        yield from _bars(sweep, note)
        return
    for operation in operations:
        yield from _latency_against_rate(sweep, operation, note)
    if not operations:
        yield from sweep_plot(sweep, sweep.rate, Axis(_RATE), SPEED, note)
    yield from tables_of(sweep)
