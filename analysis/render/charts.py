"""Describes a chart once, for the page, the spreadsheet and the exported figures to draw."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ycsb_testbed.analysis.render.thinning import Edges, stretches
from ycsb_testbed.ycsb.histograms import Floats

# Okabe and Ito's colours, which the colour-blind can tell apart. Dashes do the same in grey print.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333")
_DASHES = ((), (6, 2), (2, 2), (8, 2, 2, 2))
_MOST_DOTS = 25


@dataclass(frozen=True)
class Style:
    """A system keeps its number, and so its look, throughout a report."""

    number: int
    is_guide: bool = False

    @property
    def colour(self) -> str:
        return _COLOURS[self.number % len(_COLOURS)]

    @property
    def pattern(self) -> int:
        return (self.number + 2 * self.is_guide) % len(_DASHES)

    @property
    def dashes(self) -> tuple[int, ...]:
        return _DASHES[self.pattern]

    @property
    def screen_dashes(self) -> tuple[int, ...]:
        """A gap could hide a short stall, so systems are solid until the colours run out."""
        return _DASHES[2 if self.is_guide else self.number // len(_COLOURS) % len(_DASHES)]

    @property
    def dotted(self) -> "Style":
        """The same colour with other dashes, for a line that goes with this one."""
        return Style(self.number, is_guide=True)


def short_number(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.4g}{suffix}"
    return f"{value:.4g}"


@dataclass(frozen=True)
class Axis:
    label: str
    words: Callable[[float], str] = short_number
    unit: str = ""
    """Of the bare numbers, where `words` is needed to understand them."""
    log: bool = False
    end: float | None = None
    """Only a time axis has one."""
    unit_s: int = 1
    marks: tuple[float, ...] = ()
    """The values of a sweep, which stand in for round ticks."""


@dataclass(frozen=True, eq=False)
class Line:
    name: str
    style: Style
    x: Floats
    y: Floats
    settling: tuple[float, float] | None = None
    spread: list[tuple[float, float]] = field(default_factory=list)
    """The lowest and highest repeat at each point."""
    seconds: Floats | None = None
    """Every second of a timeline, for the page to zoom into. `x` and `y` may be thinned."""

    @property
    def has_dots(self) -> bool:
        return bool(self.spread) or len(self.x) < 4


@dataclass(frozen=True, eq=False)
class Strip:
    """A thin row above a chart. It has a share for each second."""

    name: str
    system: str
    style: Style
    shares: Floats
    marks: bool = False
    """It says only where something happened, which must show however short it was."""

    def steps(self, most: int) -> tuple[Edges, Floats]:
        """Edges in seconds, and the share between each two."""
        edges = stretches(self.shares, most)
        shares = np.add.reduceat(self.shares, edges[:-1]) / np.diff(edges)
        shares = (shares > 0).astype(float) if self.marks else shares.round(2)
        changes = np.r_[True, np.diff(shares) != 0]
        return edges[np.r_[changes, True]], shares[changes]


@dataclass(frozen=True)
class Plot:
    title: str
    x: Axis
    y: Axis
    lines: list[Line]
    note: str = ""
    strips: list[Strip] = field(default_factory=list)


@dataclass(frozen=True)
class Bar:
    name: str
    style: Style
    value: float
    repeats: list[float]

    @property
    def dots(self) -> list[float]:
        """The repeats. Of very many, some at even ranks from the lowest to the highest."""
        count = len(self.repeats)
        ranks = np.linspace(0, count - 1, min(count, _MOST_DOTS)).round().astype(int)
        return [float(dot) for dot in np.sort(self.repeats)[ranks]] if count > 1 else []


@dataclass(frozen=True)
class Bars:
    title: str
    axis: Axis
    bars: list[Bar]
    note: str = ""
