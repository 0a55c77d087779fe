"""A table of words, which the terminal, Markdown, the page and the workbook can each draw."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: list[list[str]]
    figures: bool = True  # every column but the first holds numbers
