"""Tables and answers in words, which the terminal, Markdown, the page and the workbook all draw."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: list[list[str]]
    figures: bool = True  # every column but the first holds numbers


@dataclass(frozen=True)
class Answer:
    topic: str
    sentences: list[str]
    cautions: list[str] = field(default_factory=list)
