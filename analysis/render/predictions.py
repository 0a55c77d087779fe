"""A miniature's predictions as tables, which never share one with measurements unmarked."""

from collections.abc import Iterator

from ycsb_testbed.analysis.compare.comparison import PredictionCheck
from ycsb_testbed.analysis.compare.descriptions import marks_of
from ycsb_testbed.analysis.compare.groups import Group, name_of
from ycsb_testbed.analysis.compare.predictions import predictions_of
from ycsb_testbed.analysis.compare.sides import Side
from ycsb_testbed.analysis.figures.catalog import DISK_BYTES, RUNTIME, figure_called
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.model.units import ABSENT, format_bytes

_PREDICTED = "Predicted, not measured"


def _ranged(key: str, value: float, ends: list[float]) -> str:
    words = figure_called(key).words
    return f"{words(value)} ({' to '.join(map(words, ends))})"


def _full_size(group: Group) -> str:
    phase = group.phase
    size = [f"{(phase.records or 0) * phase.scale:,} records"]
    if not (phase.creates_database or phase.time_limit_s):
        size.append(f"{phase.full_operations:,} operations")
    if phase.memory:
        size.append(f"{format_bytes(phase.memory * phase.scale)} of memory")
    what = " ".join([*phase.place, phase.kind, *filter(None, [phase.name])])
    return ", ".join([f"{what} at full size ({', '.join(size)})", *marks_of(group.measurements[0])])


def _columns(group: Group) -> dict[str, dict[str, str]]:
    """By system and label."""
    columns = {}
    for side in (Side(group, name) for name in group.usable):
        if found := predictions_of(side):
            name = name_of(side.usable) + ", suspect" * found[0].suspect
            columns[name] = {e.label: _ranged(e.figure, e.full_size, e.range) for e in found}
    return columns


def predicted(groups: list[Group]) -> Iterator[Table]:
    for group in groups:
        columns = _columns(group)
        fullest_first = sorted(columns.values(), key=len, reverse=True)
        labels = dict.fromkeys(label for cells in fullest_first for label in cells)
        if rows := [[each, *(c.get(each, ABSENT) for c in columns.values())] for each in labels]:
            yield Table(f"{_PREDICTED}: {_full_size(group)}", ["", *columns], rows)


def predictions_in_brief(groups: list[Group]) -> Iterator[Table]:
    """The rates are left out: they are the miniature's own."""
    labels, rows = [RUNTIME.label, DISK_BYTES.label], []
    for group in groups:
        if columns := _columns(group):
            rows.append([_full_size(group)])
            rows += [[name, *(columns[name].get(e, ABSENT) for e in labels)] for name in columns]
    if rows:
        yield Table(_PREDICTED, ["System", *labels], rows)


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
