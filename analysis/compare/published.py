"""Sets each published throughput and latency beside the one that was measured."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass

from ycsb_testbed import ASSETS
from ycsb_testbed.analysis.compare.groups import Repeats, mean
from ycsb_testbed.analysis.figures.catalog import THROUGHPUT
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import median_latency
from ycsb_testbed.analysis.unknowns import over
from ycsb_testbed.model.manifest import Manifest
from ycsb_testbed.planning.estimates import is_hard_disk
from ycsb_testbed.ycsb.records import LatencyName

Row = dict[str, str]
PUBLISHED_RATE = "throughput_ops_s"
# The column of published.csv, its unit in microseconds, and to what YCSB had rounded it down.
_LATENCIES: dict[LatencyName, tuple[str, int, int | None]] = {
    "min_us": ("min_us", 1, None),
    "avg_us": ("avg_us", 1, None),
    "p95_us": ("p95_ms", 1000, 1000),
    "p99_us": ("p99_ms", 1000, 1000),
    "max_us": ("max_ms", 1000, None),
}


@dataclass(frozen=True, kw_only=True)
class PublishedFigure:
    experiment: str
    system: str  # the one that was measured, which may be a stand-in
    phase: str
    figure: str  # named like a column of the CSV summary
    published: float
    measured: float | None
    ratio: float | None  # measured over published
    published_system: str
    published_resolution_us: int | None  # the published figure was rounded down to this
    published_disk: str  # hdd or ssd
    same_disk: bool  # otherwise the ratio compares two disks, and not two measurements
    suspect: bool


def rows_of(file: str, experiment: str) -> list[Row]:
    with (ASSETS / "workloads" / file).open(newline="") as lines:
        return [row for row in csv.DictReader(lines) if row["experiment"] == experiment]


def originals(manifest: Manifest) -> dict[str, str]:
    """For each measured system of a pair, the one in its place in the study's first pair."""
    pairs = manifest.study["pairs"] if manifest.study else []
    places = {name: pairs[0][pair.index(name)] for pair in pairs for name in pair}
    return {name: places[name] for name in manifest.systems if name in places}


def usable(measurements: Repeats, experiment: str, kind: str, system: str) -> Repeats:
    """The repeats of a load, or of the first run on it."""
    return [
        measured
        for measured in measurements
        if (measured.phase.experiment, measured.phase.kind) == (experiment, kind)
        and (measured.phase.system, measured.phase.turn) == (system, 1)
        and measured.summary.verdict != "invalid"
        and not measured.summary.profiled
    ]


def _on_hard_disk(measured: Measurement) -> bool:
    settings, setup = measured.phase.settings, measured.servers[0].setup
    # A loop device says nothing of the disk under it.
    real = bool(setup and is_hard_disk(setup)) and not settings.own_disk
    return settings.disk_model == "hdd" or real


def latencies_in(rows: list[Row]) -> Iterator[tuple[str, LatencyName, float, int | None]]:
    """Each one's operation, name, microseconds and resolution. A row is of one operation."""
    for row in sorted(rows, key=lambda row: row["operation"]):
        for name, (column, unit_us, resolution_us) in _LATENCIES.items():
            yield row["operation"].upper(), name, float(row[column]) * unit_us, resolution_us


def _figures(
    rows: list[Row], system: str, original: str, repeats: Repeats
) -> Iterator[PublishedFigure]:
    """`rows` are those of one phase."""
    first, on_hard_disk = rows[0], bool(repeats) and all(map(_on_hard_disk, repeats))
    found: list[tuple[str, float, int | None, float | None]]
    found = [(PUBLISHED_RATE, float(first[PUBLISHED_RATE]), None, mean(repeats, THROUGHPUT))]
    for operation, name, published, resolution_us in latencies_in(rows):
        measured = median_latency((m.summary.latency.get(operation) for m in repeats), name)
        found.append((f"{operation}_{name}", published, resolution_us, measured))
    for figure, published, resolution_us, measured in found:
        yield PublishedFigure(
            experiment=first["experiment"],
            system=system,
            phase=first["phase"],
            figure=figure,
            published=published,
            measured=measured,
            ratio=over(measured, published),
            published_system=original,
            published_resolution_us=resolution_us,
            published_disk=first["disk"],
            same_disk=first["disk"] == "hdd" and on_hard_disk,  # SSDs differ too much for that
            suspect=any(each.summary.verdict == "suspect" for each in repeats),
        )


def published_figures(manifest: Manifest, measurements: Repeats) -> list[PublishedFigure]:
    figures: list[PublishedFigure] = []
    planned = dict.fromkeys((phase.experiment or "", phase.kind) for phase in manifest.phases)
    for experiment, kind in planned:
        of_the_phase = [row for row in rows_of("published.csv", experiment) if row["phase"] == kind]
        for system, original in originals(manifest).items():
            if rows := [row for row in of_the_phase if f"hyperdex-{row['engine']}" == original]:
                repeats = usable(measurements, experiment, kind, system)
                figures += _figures(rows, system, original, repeats)
    return figures
