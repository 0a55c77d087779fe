"""Draws a report as one HTML file, with nothing to fetch."""

import functools
import itertools
from pathlib import Path

import jinja2

from ycsb_testbed.analysis.render import page_charts
from ycsb_testbed.analysis.render.charts import Bars, Plot
from ycsb_testbed.analysis.render.document import Block, Section
from ycsb_testbed.model.manifest import Manifest
from ycsb_testbed.model.units import ABSENT, printable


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
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters |= {
        "kind": lambda block: type(block).__name__,
        "percent": lambda share: f"{100 * share:.1f}%",
    }
    templates.globals |= {
        "script": page_charts.script,
        "script_hash": page_charts.script_hash,
        "batches": _batches,
        "absent": ABSENT,
    }
    return templates.get_template("page.html.j2")


def render_page(report: Section, manifest: Manifest) -> str:
    drawn = page_charts.PageCharts()
    return printable(_template().render(report=report, manifest=manifest, drawn=drawn))
