"""Tables in words, which the terminal, Markdown, the page and the workbook all draw."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ycsb_testbed.model.units import ABSENT

if TYPE_CHECKING:  # it needs pandas, which `testbed parse` does without
    from ycsb_testbed.analysis.figures.measure import Measurement


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: list[list[str]]  # one of a single cell is a heading over those that follow
    figures: bool = True  # the columns after the labels hold numbers
    labels: int = 1
    note: str = ""


def rank_cell(rank: int, is_tied: bool) -> str:
    return f"{rank}{'=' * is_tied}"


def verdict_cell(phases: list["Measurement"]) -> str:
    """Such as "valid", "suspect" or "2/40 suspect"."""
    counts = Counter(measured.summary.verdict for measured in phases)
    if len(counts) == 1:
        return next(iter(counts))
    flagged = (verdict for verdict in sorted(counts) if verdict != "valid")
    return ", ".join(f"{counts[verdict]}/{len(phases)} {verdict}" for verdict in flagged)


def row_of(label: str, values: Iterable[Any], words: Callable[[Any], str]) -> list[str]:
    return [label, *(ABSENT if value is None else words(value) for value in values)]
