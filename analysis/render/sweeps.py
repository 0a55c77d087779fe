"""A sweep's tables and charts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ycsb_testbed.analysis.compare.cautions import figure_note
from ycsb_testbed.analysis.compare.groups import label_of, mean, typical, values
from ycsb_testbed.analysis.compare.sweeps import Sweep, intended_p99
from ycsb_testbed.analysis.figures import catalog
from ycsb_testbed.analysis.figures.catalog import Figure, FigureOf, Format
from ycsb_testbed.analysis.figures.target import target_of
from ycsb_testbed.analysis.render import timelines
from ycsb_testbed.analysis.render.charts import Axis, Bar, Bars, Line, Plot
from ycsb_testbed.analysis.render.document import Block, style_of
from ycsb_testbed.analysis.render.tables import kept_up_cell
from ycsb_testbed.analysis.wording.layout import Table, row_of
from ycsb_testbed.model.units import format_latency, format_number

_MOST_GROWTH_CHARTS = 6
_RATE = "Successful operations a second"
_FROM_WHEN_DUE = (
    "Each point is one target, at the rate that was achieved. Latency is timed from when an "
    "operation was due, so a system that falls behind shows a backlog."
)


def tables_of(sweep: Sweep) -> Iterator[Table]:
    yield from sweep_table(sweep, f"{sweep.rate} (ops/s)", catalog.THROUGHPUT, format_number)
    for operation in sweep.paced_operations:
        title = f"{operation} p99, from when due"
        yield from sweep_table(sweep, title, intended_p99(operation), format_latency)


def _line(sweep: Sweep, system: str, figure: FigureOf, x: dict[str, float]) -> Iterator[Line]:
    """Through its means. `x` has the place of each value of the setting."""
    if means := sweep.means(system, figure):
        each = [values(sweep.side(value, system), figure) for value in means]
        spread, repeats = [(min(found), max(found)) for found in each], sweep.systems[system]
        points = np.array([x[value] for value in means]), np.array(list(means.values()))
        yield Line(label_of(repeats), style_of(repeats[0]), *points, spread=spread)


def _latency_against_rate(sweep: Sweep, operation: str, note: str) -> Iterator[Plot]:
    figure, lines = intended_p99(operation), []
    for system in sweep.systems:
        for line in _line(sweep, system, figure, sweep.means(system, catalog.THROUGHPUT)):
            spread = [(max(low, 1), max(high, 1)) for low, high in line.spread]  # for a log axis
            lines.append(replace(line, y=np.maximum(line.y, 1), spread=spread))
    if lines:
        latency = Axis("Latency", format_latency, "µs", log=True)
        title = f"{operation} p99 against rate"
        yield Plot(title, Axis(_RATE), latency, lines, f"{_FROM_WHEN_DUE} {note}".strip())


def _bars(sweep: Sweep, note: str) -> Iterator[Bars]:
    """For values that have no order, between which a line would mean nothing."""
    bars = [
        Bar(f"{value}: {label_of(side)}", style_of(side[0]), rate, values(side, catalog.THROUGHPUT))
        for value, group in sweep.points.items()
        for side in (group.usable.get(system, []) for system in sweep.systems)
        if (rate := mean(side, catalog.THROUGHPUT))
    ]
    if bars:
        yield Bars(sweep.rate, Axis(_RATE, format_number), bars, note)


def sweep_figures(sweep: Sweep, note: str) -> Iterator[Block]:
    """`note` goes under every chart, since a chart can be passed on alone."""
    operations = sweep.paced_operations
    if not sweep.numbers:
        yield from tables_of(sweep)
        yield from _bars(sweep, note)
        return
    for operation in operations:
        yield from _latency_against_rate(sweep, operation, note)
    if not operations:
        yield from sweep_plot(sweep, sweep.rate, Axis(_RATE), catalog.THROUGHPUT, note)
    yield from tables_of(sweep)


def sweep_plot(
    sweep: Sweep, title: str, axis: Axis, figure: FigureOf, note: str = ""
) -> Iterator[Plot]:
    numbers = sweep.numbers
    marks = tuple(numbers or map(float, range(1, len(sweep.points) + 1)))
    places = dict(zip(sweep.points, marks, strict=True))
    texts = {place: text for text, place in places.items()}
    unit = "" if numbers else ", ".join(f"{place:g} is {text}" for place, text in texts.items())
    spans_a_decade = bool(numbers and 0 < marks[0] < marks[-1] / 10)
    x = Axis(sweep.setting, texts.__getitem__, unit, log=spans_a_decade, marks=marks)
    lines = [line for system in sweep.systems for line in _line(sweep, system, figure, places)]
    if any(low < high for line in lines for low, high in line.spread):
        note += " Whiskers span the repeats."
    if lines:
        yield Plot(title, x, axis, lines, note.strip())


def sweep_table(sweep: Sweep, title: str, figure: FigureOf, words: Format) -> Iterator[Table]:
    if any(columns := [sweep.means(system, figure) for system in sweep.systems]):
        rows = [row_of(at, [column.get(at) for column in columns], words) for at in sweep.points]
        yield Table(title, [sweep.setting, *map(label_of, sweep.systems.values())], rows)


def _kept_up(sweep: Sweep) -> Iterator[Table]:
    if any(target_of(group.phase) for group in sweep.points.values()):
        rows = [
            [value, *(kept_up_cell(sweep.side(value, system)) for system in sweep.systems)]
            for value in sweep.points
        ]
        headings = [sweep.setting, *map(label_of, sweep.systems.values())]
        yield Table("Kept up with the target rate", headings, rows)


def sweep_blocks(sweep: Sweep, buckets: int, note: str) -> Iterator[Block]:
    """`note` goes under every chart, since a chart can be passed on alone."""

    def note_on(figure: Figure) -> str:
        return f"{note} {figure_note(sweep.systems.values(), figure)}".strip()

    overhead, writes, kept = catalog.SPACE_OVERHEAD, catalog.WRITE_AMPLIFICATION, catalog.RATE_KEPT
    if sweep.fills_database:
        axis = Axis("Space beyond the values themselves", overhead.words, "share")
        on_space = f"{note_on(catalog.SPACE_AMPLIFICATION)} Keys count as overhead."
        yield from sweep_plot(sweep, overhead.label, axis, overhead, on_space)
        axis = Axis("Bytes written for each byte of payload")
        yield from sweep_plot(sweep, writes.label, axis, writes, note_on(writes))
        axis = Axis(kept.label, kept.words, "share")
        yield from sweep_plot(sweep, "Rate kept as the database grows", axis, kept, note)
    by_writers = sweep.fills_database and sweep.key == "threadcount"
    if by_writers and len(sweep.points) <= _MOST_GROWTH_CHARTS:
        for value, group in sweep.points.items():
            shown = list(map(typical, group.usable.values()))
            title = f"Rate as the database grows, with {sweep.at(value)}"
            yield from timelines.growth(shown, buckets, title, note)
    yield from _kept_up(sweep)
    for figure in (overhead, kept) if sweep.fills_database else ():
        yield from sweep_table(sweep, figure.label, figure, figure.words)
