"""Draws the analysis's tables and sentences for a terminal."""

import re
from collections.abc import Iterable, Iterator

from rich.console import Group, RenderableType
from rich.text import Text

from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.cli import console
from ycsb_testbed.model.units import printable
from ycsb_testbed.ycsb.records import Reading

_OUTCOME_STYLES = {"ok": "green", "warn": "yellow", "reject": "bold red"}


def for_terminal(sections: Iterable[Table | str]) -> Iterator[RenderableType]:
    for section in sections:
        if isinstance(section, Table):
            headings = list(map(printable, section.headings))
            rows = [list(map(printable, row)) for row in section.rows]
            yield Text(printable(section.title), "bold")
            yield console.table(headings, rows, section.figures)
        else:
            yield printable(section)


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
