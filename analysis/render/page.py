"""Draws a report as one HTML file, with no script and nothing to fetch."""

import functools
import itertools
from pathlib import Path

import jinja2
import numpy as np

from ycsb_testbed.analysis.render.charts import Bars, Line, Plot, Scale, Strip
from ycsb_testbed.analysis.render.document import Block, Section
from ycsb_testbed.model.manifest import Manifest
from ycsb_testbed.model.units import ABSENT, printable

_TOOLTIPS = 24


def _path(line: Line, x: Scale, y: Scale) -> str:
    """In a box of 1000 by 1000 that the page stretches, while the text around keeps its size."""
    points = np.rint(1000 * np.column_stack([x.places(line.x), 1 - y.places(line.y)])).astype(int)
    return "M" + " ".join(map(str, points.ravel().tolist()))


def _outline(strip: Strip) -> str:
    """In a box as wide as it has parts, and 10 high."""
    tops = np.rint(10 - 10 * strip.shares).astype(int).tolist()
    steps = (f"V{top}h{len(list(same))}" for top, same in itertools.groupby(tops))
    return f"M0 10{''.join(steps)}V10"


def _tooltips(plot: Plot, x: Scale) -> list[tuple[float, float, str]]:
    """Upright strips, as their start, width and text. Each tells the range of every line in it."""
    strips: dict[int, list[str]] = {}
    for line in plot.lines:
        numbers = (x.places(line.x) * _TOOLTIPS).astype(int).clip(0, _TOOLTIPS - 1)
        for number in set(numbers.tolist()):
            heights = line.y[numbers == number]
            words = " to ".join(dict.fromkeys(map(plot.y.words, (heights.min(), heights.max()))))
            strips.setdefault(number, []).append(f"{line.name}: {words}")
    width = 1 / _TOOLTIPS
    return [(number / _TOOLTIPS, width, "\n".join(texts)) for number, texts in strips.items()]


def _batches(blocks: list[Block]) -> list[tuple[bool, list[Block]]]:
    """Charts that follow one another share a grid."""
    batches = itertools.groupby(blocks, lambda block: isinstance(block, Plot | Bars))
    return [(are_charts, list(batch)) for are_charts, batch in batches]


@functools.cache
def _template() -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # that would take longer than the one page that it is for
    )
    templates.filters |= {
        "kind": lambda block: type(block).__name__,
        "percent": lambda share: f"{100 * share:.1f}%",
    }
    templates.globals |= {
        "path": _path,
        "outline": _outline,
        "tooltips": _tooltips,
        "batches": _batches,
        "absent": ABSENT,
    }
    return templates.get_template("page.html.j2")


def render_page(report: Section, manifest: Manifest) -> str:
    return printable(_template().render(report=report, manifest=manifest))
