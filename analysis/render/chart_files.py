"""Draws a report's charts as files of their own, for slides and papers."""

import re
import textwrap
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis as DrawnAxis
from matplotlib.figure import Figure

from ycsb_testbed.analysis.render.charts import Axis, Bars, Plot
from ycsb_testbed.analysis.render.document import Section
from ycsb_testbed.model.units import printable

_STRIP_STEPS, _MOST_MARKS = 300, 9


def _strips(axes: Axes, plot: Plot) -> None:
    for row, strip in enumerate(reversed(plot.strips)):
        inset = axes.inset_axes((0, 1.02 + 0.05 * row, 1, 0.04))
        edges, shares = strip.steps(_STRIP_STEPS)
        colour = strip.style.colour
        inset.stairs(shares, edges, fill=True, color=colour)
        if strip.marks:
            inset.vlines(edges[:-1][shares > 0], 0, 1, colour, linewidth=0.8)
        inset.set(xlim=(0, edges[-1]), ylim=(0, 1), xticks=[], facecolor="#F4F6F8")
        inset.set_yticks([0.5], [strip.name], fontsize="x-small")
        inset.spines[:].set_visible(False)


def _label(drawn: DrawnAxis, axis: Axis) -> None:
    if axis.marks:
        places = np.log(axis.marks) if axis.log else np.array(axis.marks)
        kept = [0]  # a sweep's values can lie too close for all to have a label
        for number, place in enumerate(places):
            if place - places[kept[-1]] > np.ptp(places) / _MOST_MARKS:
                kept.append(number)
        drawn.set_ticks([axis.marks[number] for number in kept])
    drawn.set_major_formatter(lambda value, _: printable(axis.words(value)))
    drawn.set_label_text(printable(axis.label))


def _plot(axes: Axes, plot: Plot) -> None:
    handles, names = [], [textwrap.fill(printable(line.name), 40) for line in plot.lines]
    for line in plot.lines:
        colour, marker = line.style.colour, "o" if line.has_dots else ""
        handles += axes.plot(
            line.x,
            line.y,
            color=colour,
            dashes=line.style.dashes,
            marker=marker,
            markersize=4,
            clip_on=False,
        )
        if line.spread:
            lows, highs = zip(*line.spread, strict=True)
            axes.vlines(line.x, lows, highs, colour)
        if line.settling:
            axes.axvspan(*line.settling, color=colour, alpha=0.16, linewidth=0)
    x, y = plot.x, plot.y
    axes.set(xscale="log" if x.log else "linear", yscale="log" if y.log else "linear")
    axes.update_datalim([(0, 0)], updatex=not x.log, updatey=not y.log)
    axes.margins(0, tight=False)
    if x.end or len(x.marks) > 1:
        axes.set_xlim((0, x.end) if x.end else (min(x.marks), max(x.marks)))
    _label(axes.xaxis, x)
    _label(axes.yaxis, y)
    _strips(axes, plot)
    axes.minorticks_off()
    axes.grid(color="#DDE1E6")
    axes.legend(
        handles, names, loc="upper center", bbox_to_anchor=(0.5, -0.18), ncols=2, frameon=False
    )


def _bars(axes: Axes, chart: Bars) -> None:
    places = range(len(chart.bars))
    colours = [bar.style.colour for bar in chart.bars]
    axes.barh(places, [bar.value for bar in chart.bars], 0.6, color=colours)
    for place, bar in enumerate(chart.bars):
        axes.plot(bar.dots, [place] * len(bar.dots), "o", color="black", markerfacecolor="white")
        label, end = chart.axis.words(bar.value), (max(bar.repeats), place)
        axes.annotate(label, end, xytext=(7, 0), textcoords="offset points", va="center")
    axes.set_yticks(places, [textwrap.fill(printable(bar.name), 28) for bar in chart.bars])
    axes.set_xlabel(chart.axis.label + f" ({chart.axis.unit})" * bool(chart.axis.unit))
    axes.invert_yaxis()


def write_figures(report: Section, folder: Path, extension: str) -> list[Path]:
    paths = []
    charts = [(topic, block) for topic, block in report.walk() if isinstance(block, Plot | Bars)]
    with matplotlib.rc_context({"text.parse_math": False, "axes.autolimit_mode": "round_numbers"}):
        for number, (topic, chart) in enumerate(charts, 1):
            figure = Figure((8, 4.5), layout="constrained")
            axes = figure.subplots()
            axes.spines[["top", "right"]].set_visible(False)
            _plot(axes, chart) if isinstance(chart, Plot) else _bars(axes, chart)
            shaded = isinstance(chart, Plot) and any(line.settling for line in chart.lines)
            figure.suptitle(textwrap.fill(printable(f"{chart.title}: {topic}"), 80))
            note = "Shading marks settling. " * shaded + printable(chart.note)
            figure.supxlabel(textwrap.fill(note, 120), size="small")
            name = re.sub("[^a-z0-9]+", "-", f"{topic[:60]} {chart.title[:60]}".lower()).strip("-")
            paths.append(folder / f"{number:03}-{name}.{extension}")
            figure.savefig(paths[-1], dpi=150)
    return paths
