"""Draws the analysis's tables and sentences for a terminal."""

import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.text import Text

from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.cli import console
from ycsb_testbed.model.units import printable
from ycsb_testbed.planning.request import LATEST
from ycsb_testbed.ycsb.records import Reading

_OUTCOME_STYLES = {"ok": "green", "warn": "yellow", "reject": "bold red"}
_VERDICT_STYLES = {"invalid": "bold red", "suspect": "yellow", "contradicted": "red"}


def _line(cells: list[str], widths: dict[int, int], table: Table, gap: int) -> Text:
    parts = []
    for column, width in widths.items():
        cell, is_figure = cells[column], table.figures and column >= table.labels
        styles = (style for word, style in _VERDICT_STYLES.items() if cell.endswith(word))
        parts.append(Text(cell, next(styles, "")))
        parts[-1].align("right" if is_figure else "left", width)
    return Text(" " * gap).join(parts)


def _tight(table: Table) -> Iterator[Text]:
    """A line for each row. Columns that do not fit are left out, and named."""
    rows = [[" ".join(printable(cell).split()) for cell in row] for row in table.rows]
    head, room = list(map(printable, table.headings)), console.width()
    columns = zip(*(row for row in [head, *rows] if len(row) > 1), strict=True)
    widths = {n: max(map(cell_len, cells)) for n, cells in enumerate(columns)}
    left_out: list[str] = []
    while sum(widths.values()) + len(widths) - 1 > room and len(widths) > table.labels + 2:
        del widths[column := list(widths)[-2]]  # the last is the verdict
        left_out.insert(0, head[column])
    gap = 2 if sum(widths.values()) + 2 * (len(widths) - 1) <= room else 1
    yield from [Text(printable(table.title), "bold")] * bool(table.title)
    for row in [head, *rows] * bool(rows):
        line = _line(row, widths, table, gap) if len(row) > 1 else Text(row[0], "bold")
        line.stylize("underline" * (row is head))
        yield line
    too_wide = f"A wider terminal also shows: {', '.join(left_out)}." * bool(left_out)
    yield from [Text(note, "dim") for note in [f"{table.note} {too_wide}".strip()] if note]
    yield Text()


def for_terminal(sections: Iterable[Table | str], tight: bool = False) -> Iterator[RenderableType]:
    for section in sections:
        if not isinstance(section, Table):
            yield printable(section)
        elif tight or section.labels > 1 or any(len(row) == 1 for row in section.rows):
            yield from _tight(section)
        else:
            headings = list(map(printable, section.headings))
            rows = [list(map(printable, row)) for row in section.rows]
            yield Text(printable(section.title), "bold")
            yield console.table(headings, rows, section.figures)


def for_details(folder: Path) -> str:
    named = [str(folder)] * (folder.resolve() != LATEST.resolve())
    return f"Details: {shlex.join(['testbed', 'summary', *named, '--all'])}"


def _inert(text: str) -> str:
    """Text from a file cannot steer the terminal, nor shift a column with a tab."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)


def _compact(section: Table) -> Iterator[RenderableType]:
    if section.title:
        yield Text(_inert(section.title), "bold")
    if section.rows:
        rows = [list(map(_inert, row)) for row in section.rows]
        table = console.table(list(map(_inert, section.headings)), rows, section.figures)
        table.collapse_padding = True
        yield table


def file_reading(sections: Iterable[Table | str], reading: Reading) -> RenderableType:
    """What was read from a file, and then whether to believe it."""
    parts: list[RenderableType] = []
    for section in sections:
        parts += _compact(section) if isinstance(section, Table) else [Text(_inert(section))]
    outcome = reading["outcome"]
    message = f": {reading['message']}" if reading["message"] else ""
    return Group(*parts, Text.assemble((outcome, _OUTCOME_STYLES[outcome]), _inert(message)))
