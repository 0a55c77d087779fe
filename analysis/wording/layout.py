"""Tables and answers in words, which the terminal, Markdown, the page and the workbook all draw."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ycsb_testbed.analysis.facts import Fact
from ycsb_testbed.model.units import ABSENT


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: list[list[str]]
    figures: bool = True  # every column but the first holds numbers


@dataclass(frozen=True)
class Answer:
    topic: str
    sentences: Sequence[Fact | str]
    cautions: Sequence[Fact | str] = ()


def row_of(label: str, values: Iterable[Any], words: Callable[[Any], str]) -> list[str]:
    return [label, *(ABSENT if value is None else words(value) for value in values)]
