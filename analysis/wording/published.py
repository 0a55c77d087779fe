"""The published figures beside the measured ones, in words, for the summary and the report."""

import math
from collections.abc import Iterator

from ycsb_testbed.analysis.compare.published import PUBLISHED_RATE, PublishedFigure
from ycsb_testbed.analysis.figures.catalog import THROUGHPUT
from ycsb_testbed.analysis.figures.statistics import NOTABLE_ROUNDING, rounding_range
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.units import format_latency, format_number, format_whole_ms

_DEPARTURES = (
    "On a hard disk a run's rates and latencies depend little on the scale, so these can be "
    "compared, within the departures from the original. A load depends on the CPU and the network "
    "too, a minimum mostly on them, and a maximum on the number of operations."
)
_OTHER_DISK = (
    "The study used a hard disk, and this is not known to be one, so these ratios mostly compare "
    "two disks. They mean something on a hard disk, or with --set disk_model=hdd."
)
_SSD = (
    "The study used an SSD of 2013 and gigabit Ethernet, so these ratios mostly compare two "
    "machines. Only the ratio between the systems carries over."
)


def published_words(value_us: float, resolution_us: int | None) -> str:
    if resolution_us:
        return format_whole_ms(value_us, value_us + resolution_us)
    return format_latency(value_us)


def label_for(figure: str) -> str:
    if figure == PUBLISHED_RATE:
        return THROUGHPUT.label
    return figure.removesuffix("_us").replace("_avg", "_mean").replace("_", " ")


def _cells(figure: PublishedFigure) -> list[str]:
    if figure.figure == PUBLISHED_RATE:
        return list(map(format_number, (figure.published, figure.measured, figure.ratio)))
    resolution_us, ratio = figure.published_resolution_us, format_number(figure.ratio)
    if figure.measured is not None:
        # Both were rounded down: ours to a microsecond, and theirs to that or a millisecond.
        low, high = rounding_range([figure.measured], [figure.published], (1, resolution_us or 1))
        if high == math.inf:
            ratio = f"over {format_number(low)}"
        elif high > NOTABLE_ROUNDING * low:
            ratio = f"{format_number(low)} to {format_number(high)}"
    published = published_words(figure.published, resolution_us)
    return [published, format_latency(figure.measured), ratio]


def _meaning(figure: PublishedFigure, phase: Phase) -> str:
    if not figure.same_disk:
        return _OTHER_DISK if figure.published_disk == "hdd" else _SSD
    if phase.settings.disk_model:
        return f"The study used a hard disk, and this is a model of it. {_DEPARTURES}"
    return f"The study used a hard disk, and this is another. {_DEPARTURES}"


def _table(manifest: Manifest, figures: list[PublishedFigure], phase: Phase) -> Table:
    headings, rows = [""], {figure.figure: [label_for(figure.figure)] for figure in figures}
    for figure in figures:
        rows[figure.figure] += _cells(figure)
        if figure.figure == PUBLISHED_RATE:
            title = manifest.title_of(figure.system)
            published = f"Published {figure.published_system}"
            headings += [published, title + ", suspect" * figure.suspect, "Ratio"]
    disk = ", on a modelled hard disk" if phase.settings.disk_model else ""
    title = f"{phase.experiment}, {phase.kind}: published, and measured here{disk}"
    return Table(title, headings, list(rows.values()))


def beside_published(manifest: Manifest, figures: list[PublishedFigure]) -> Iterator[Table | str]:
    """A table for each phase that was measured. Each run of like ones ends with what they mean."""
    by_meaning: dict[str, list[Table]] = {}
    for (experiment, kind), phase in {(p.experiment, p.kind): p for p in manifest.phases}.items():
        own = [each for each in figures if (each.experiment, each.phase) == (experiment, kind)]
        if measured := next((each for each in own if each.measured is not None), None):
            tables = by_meaning.setdefault(_meaning(measured, phase), [])
            tables.append(_table(manifest, own, phase))
    for meaning, tables in by_meaning.items():
        yield from tables
        yield meaning
