"""Draws a report's charts as files of their own, for slides and papers."""

import re
import textwrap
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ycsb_testbed.analysis.render.charts import Bars, Plot
from ycsb_testbed.analysis.render.document import Section
from ycsb_testbed.model.units import printable


def _strips(axes: Axes, plot: Plot) -> None:
    for row, strip in enumerate(reversed(plot.strips)):
        inset = axes.inset_axes((0, 1.02 + 0.05 * row, 1, 0.04))
        edges = np.linspace(0, 1, len(strip.shares) + 1)
        inset.stairs(strip.shares, edges, fill=True, color=strip.style.colour)
        inset.set(xlim=(0, 1), ylim=(0, 1), xticks=[], facecolor="#F4F6F8")
        inset.set_yticks([0.5], [strip.name], fontsize="x-small")
        inset.spines[:].set_visible(False)


def _plot(axes: Axes, plot: Plot) -> None:
    handles, names = [], [textwrap.fill(printable(line.name), 40) for line in plot.lines]
    for line in plot.lines:
        colour, marker = line.style.colour, "o" if line.spread or len(line.x) < 4 else ""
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
    x, y = plot.scales
    axes.set(xscale="log" if x.log else "linear", yscale="log" if y.log else "linear")
    axes.set_xticks(x.ticks, [printable(plot.x.words(tick)) for tick in x.ticks])
    axes.set_yticks(y.ticks, [plot.y.words(tick) for tick in y.ticks])
    axes.set(xlim=(x.low, x.high), ylim=(y.low, y.high))
    axes.set(xlabel=printable(plot.x.label), ylabel=plot.y.label)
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
        if len(bar.repeats) > 1:
            heights = [place] * len(bar.repeats)
            axes.plot(bar.repeats, heights, "o", color="black", markerfacecolor="white")
        label, end = chart.axis.words(bar.value), (max(bar.repeats), place)
        axes.annotate(label, end, xytext=(7, 0), textcoords="offset points", va="center")
    axes.set_yticks(places, [textwrap.fill(printable(bar.name), 28) for bar in chart.bars])
    axes.set_xlabel(chart.axis.label + f" ({chart.axis.unit})" * bool(chart.axis.unit))
    axes.invert_yaxis()


def write_figures(report: Section, folder: Path, extension: str) -> list[Path]:
    paths = []
    charts = [(topic, block) for topic, block in report.walk() if isinstance(block, Plot | Bars)]
    with matplotlib.rc_context({"text.parse_math": False}):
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
