"""The data and the scripts with which a page draws its line charts. charts.js reads the data."""

import base64
import functools
import hashlib
import importlib.metadata
import math
from pathlib import Path

import numpy as np

from ycsb_testbed.analysis.figures.phase_summary import Json
from ycsb_testbed.analysis.render.charts import Axis, Line, Plot, Strip
from ycsb_testbed.analysis.render.thinning import stretches
from ycsb_testbed.model.units import printable
from ycsb_testbed.ycsb.histograms import Floats

# A stretch takes up to 15 bytes. With Bokeh and the flame graphs, a page stays under 5 MB.
_STRETCHES_IN_ALL, _FEWEST_STRETCHES, _MOST_STRETCHES = 120_000, 40, 12_000
_BOKEH = ("bokeh.min.js", "bokeh-api.min.js")  # each opens with its licence


@functools.cache
def script() -> str:
    """Bokeh's Python is not imported, which would slow every command that ends in a report."""
    bokeh = importlib.metadata.distribution("bokeh")
    paths = [Path(str(bokeh.locate_file(f"bokeh/server/static/js/{name}"))) for name in _BOKEH]
    paths.append(Path(__file__).with_name("charts.js"))
    return printable("\n".join(path.read_text(encoding="utf-8") for path in paths))


def script_hash() -> str:
    """For the page's policy, which lets no other script run."""
    return "sha256-" + base64.b64encode(hashlib.sha256(script().encode()).digest()).decode()


def _short(values: Floats) -> list[float | None]:
    return [
        None if math.isnan(value) else round(value) if abs(value) >= 100 else float(f"{value:.3g}")
        for value in values.tolist()
    ]


def _axis(axis: Axis) -> Json:
    marks = [[mark, printable(axis.words(mark))] for mark in axis.marks]
    end = axis.end and axis.end * axis.unit_s
    return {"unit": "time" if end else axis.unit, "log": axis.log, "end": end, "marks": marks}


def _over_time(seconds: Floats, most: int) -> Json:
    if len(seconds) <= most:
        return {"low": _short(seconds)}
    edges = stretches(seconds, most)
    low, high = (_short(extreme.reduceat(seconds, edges[:-1])) for extreme in (np.fmin, np.fmax))
    return {"lengths": np.diff(edges).tolist(), "low": low, "high": high}


def _line(line: Line, unit_s: int, most: int) -> Json:
    if line.seconds is not None:
        points = _over_time(line.seconds, most)
    else:
        x = [float(f"{value:.6g}") for value in (line.x * unit_s).tolist()]
        spread = [_short(np.array(ends, dtype=float)) for ends in line.spread]
        points = {"x": x, "y": _short(line.y), "spread": spread, "dots": line.has_dots}
    return points | {
        "name": printable(line.name),
        "system": line.style.number,
        "colour": line.style.colour,
        "dashes": line.style.screen_dashes,
        "settling": line.settling and [end * unit_s for end in line.settling],
    }


def _strip(strip: Strip, most: int) -> Json:
    edges, shares = strip.steps(most)
    return {
        "kind": strip.name,
        "name": printable(strip.system),
        "system": strip.style.number,
        "colour": strip.style.colour,
        "marks": strip.marks,
        "lengths": np.diff(edges).tolist(),
        "low": _short(100 * shares),
    }


class PageCharts:
    """Collects the charts of one page, which share the room that it has for long series."""

    def __init__(self) -> None:
        self.plots: list[Plot] = []

    def add(self, plot: Plot) -> int:
        self.plots.append(plot)
        return len(self.plots) - 1

    def leads(self, number: int) -> bool:
        """Timelines in a row on one axis zoom together, and only the first shows their strips."""
        axis = self.plots[number].x
        return not (number and axis.end and axis is self.plots[number - 1].x)

    def _strips(self, number: int) -> list[Strip]:
        return self.plots[number].strips if self.leads(number) else []

    def _most_stretches(self) -> int:
        """Short series stay whole, and the long ones get equal parts of what is left."""
        lines = [line for plot in self.plots for line in plot.lines]
        room = _STRETCHES_IN_ALL - sum(len(line.x) for line in lines if line.seconds is None)
        lengths = [len(line.seconds) for line in lines if line.seconds is not None]
        lengths += [len(strip.shares) for n in range(len(self.plots)) for strip in self._strips(n)]
        most = _MOST_STRETCHES
        while most > _FEWEST_STRETCHES and np.minimum(lengths, most).sum() > room:
            most = most * 9 // 10
        return most

    def data(self) -> list[Json]:
        most = self._most_stretches()
        return [
            {
                "x": _axis(plot.x),
                "y": _axis(plot.y),
                "leads": self.leads(number),
                "lines": [_line(line, plot.x.unit_s, most) for line in plot.lines],
                "strips": [_strip(strip, most) for strip in self._strips(number)],
            }
            for number, plot in enumerate(self.plots)
        ]
