"""A miniature's predictions as tables, which never share one with measurements unmarked."""

from collections.abc import Iterator

from ycsb_testbed.analysis.compare.comparison import PredictionCheck
from ycsb_testbed.analysis.compare.groups import Group, name_of
from ycsb_testbed.analysis.compare.predictions import doubts_about, predictions_of
from ycsb_testbed.analysis.compare.sides import Side
from ycsb_testbed.analysis.figures.catalog import figure_called
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.model.units import ABSENT, format_bytes


def _ranged(key: str, value: float, ends: list[float]) -> str:
    words = figure_called(key).words
    return f"{words(value)} ({' to '.join(map(words, ends))})"


def _title(group: Group) -> str:
    phase = group.phase
    size = [f"{(phase.records or 0) * phase.scale:,} records"]
    if not (phase.creates_database or phase.time_limit_s):
        size.append(f"{phase.full_operations:,} operations")
    if phase.memory:
        size.append(f"{format_bytes(phase.memory * phase.scale)} of memory")
    what = " ".join([*phase.place, phase.kind, *filter(None, [phase.name])])
    return f"Predicted, not measured: {what} at full size ({', '.join(size)})"


def _table(group: Group, sides: list[Side]) -> Iterator[Table]:
    columns = {}
    for side in sides:
        if found := predictions_of(side):
            name = name_of(side.usable) + ", suspect" * found[0].suspect
            columns[name] = {e.label: _ranged(e.figure, e.full_size, e.range) for e in found}
    fullest_first = sorted(columns.values(), key=len, reverse=True)
    labels = dict.fromkeys(label for cells in fullest_first for label in cells)
    rows = [[label, *(cells.get(label, ABSENT) for cells in columns.values())] for label in labels]
    if rows:
        yield Table(_title(group), ["", *columns], rows)


def predicted(groups: list[Group]) -> Iterator[Table | str]:
    reasons = []
    for group in (group for group in groups if group.phase.scale > 1):
        sides = [Side(group, name) for name in group.usable]
        yield from _table(group, sides)
        reasons += [doubt for side in sides for doubt in doubts_about(side)]
    yield from dict.fromkeys(map(say, reasons))


def error_table(check: PredictionCheck) -> Table:
    rows = [
        [
            each.label,
            _ranged(each.figure, each.predicted, each.range),
            figure_called(each.figure).words(each.measured),
            f"{each.ratio - 1:+z.0%}" + ", out of range" * (not each.within_range),
        ]
        for each in check.errors
    ]
    headings = ["", f"Predicted from 1/{check.scale}", "Measured", "Error"]
    return Table(check.title, headings, rows)
