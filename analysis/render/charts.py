"""Describes a chart once, for the page, the spreadsheet and the exported figures to draw."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ycsb_testbed.ycsb.histograms import Floats

# Okabe and Ito's colours, which the colour-blind can tell apart. Dashes do the same in grey print.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333")
_DASHES = ((), (6, 2), (2, 2), (8, 2, 2, 2))


@dataclass(frozen=True)
class Style:
    """A system keeps its number, and so its look, throughout a report."""

    number: int

    @property
    def colour(self) -> str:
        return _COLOURS[self.number % len(_COLOURS)]

    @property
    def dashes(self) -> tuple[int, ...]:
        return _DASHES[self.number % len(_DASHES)]

    @property
    def dotted(self) -> "Style":
        """The same colour with other dashes, for a line that goes with this one."""
        return Style(self.number + 2 * len(_COLOURS))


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
    marks: tuple[float, ...] = ()
    """The values of a sweep, which stand in for round ticks."""

    def scale(self, values: Floats) -> "Scale":
        low, high = float(values.min()), max(float(values.max()), self.end or -math.inf)
        if self.marks:
            return self._marked_scale()
        return _log_scale(low, high) if self.log else self._linear_scale(low, high)

    def _marked_scale(self) -> "Scale":
        whole = Scale(min(self.marks), max(self.marks), [], self.log)
        ticks: list[float] = []
        for mark in self.marks:
            if not ticks or whole.place(mark) - whole.place(ticks[-1]) > 0.12:
                ticks.append(mark)
        return Scale(whole.low, whole.high, ticks, self.log)

    def _linear_scale(self, low: float, high: float) -> "Scale":
        low, high = min(low, 0), high if high > 0 else 1
        decade = 10.0 ** math.floor(math.log10((high - low) / 5))
        round_steps = [decade * factor for factor in (1, 2, 5, 10)]
        step = next(step for step in round_steps if step * 5.001 >= high - low)
        first = math.floor(low / step)
        last = math.floor(high / step) if self.end else math.ceil(high / step - 1e-9)
        ticks = [number * step for number in range(first, last + 1)]
        return Scale(first * step, max(high, last * step), ticks, False)


def _log_scale(low: float, high: float) -> "Scale":
    first = math.floor(math.log10(low))
    last = max(math.ceil(math.log10(high) - 1e-6), first + 1)
    powers = range(first, last + 1, math.ceil((last - first) / 5))
    return Scale(10.0**first, 10.0**last, [10.0**power for power in powers], True)


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: list[float]
    log: bool

    def places(self, values: Floats) -> Floats:
        """From 0 at the start of the axis to 1 at its end."""
        ends = np.array([self.low, self.high])
        (low, high), values = (np.log(ends), np.log(values)) if self.log else (ends, values)
        placed: Floats = (values - low) / (high - low)
        return placed

    def place(self, value: float) -> float:
        return float(self.places(np.array([value], dtype=float))[0])


@dataclass(frozen=True, eq=False)
class Line:
    name: str
    style: Style
    x: Floats
    y: Floats
    settling: tuple[float, float] | None = None
    spread: list[tuple[float, float]] = field(default_factory=list)
    """The lowest and highest repeat at each point."""


@dataclass(frozen=True, eq=False)
class Strip:
    """A thin row above a chart. It divides the time axis evenly, and has a share for each part."""

    name: str
    system: str
    style: Style
    shares: Floats


@dataclass(frozen=True)
class Plot:
    title: str
    x: Axis
    y: Axis
    lines: list[Line]
    note: str = ""
    strips: list[Strip] = field(default_factory=list)

    @property
    def scales(self) -> tuple[Scale, Scale]:
        heights = [part for line in self.lines for part in (line.y, np.ravel(line.spread))]
        places = [line.x for line in self.lines]
        return self.x.scale(np.concatenate(places)), self.y.scale(np.concatenate(heights))


@dataclass(frozen=True)
class Bar:
    name: str
    style: Style
    value: float
    repeats: list[float]


@dataclass(frozen=True)
class Bars:
    title: str
    axis: Axis
    bars: list[Bar]
    note: str = ""


def downsample(x: Floats, y: Floats, buckets: int) -> tuple[Floats, Floats]:
    """Keeps the lowest and highest point of each stretch, so that no stall or spike is lost."""
    known = ~np.isnan(y)
    x, y = x[known], y[known]
    if len(x) <= 2 * buckets:
        return x, y
    starts = np.linspace(x[0], x[-1], buckets, endpoint=False)
    edges = np.unique(np.r_[x.searchsorted(starts), len(x)])
    kept = {0, len(x) - 1}
    for start, end in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True):
        kept |= {start + int(y[start:end].argmin()), start + int(y[start:end].argmax())}
    return x[sorted(kept)], y[sorted(kept)]
