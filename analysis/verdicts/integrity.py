"""Whether a phase's raw files are still those that its nodes wrote."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ycsb_testbed.analysis.figures.raw import HostFiles

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

_JUDGED_BY = ("record.json", "samples.csv", "ycsb.out", "warmup.out", "verify.out", "mdb_stat.out")
_SAMPLES_MAY_LAG_S = 5


def _gives_figures(name: str) -> bool:
    return name in _JUDGED_BY or name.endswith(".hdr")


def _damage(files: HostFiles, name: str) -> str:
    fate = "has changed since it was collected" if (files.folder / name).exists() else "is missing"
    return f"{files.folder.parent.name}/{files.host.name}/{name} {fate}."


def _unchecked_faults(measured: "Measurement") -> Iterator[str]:
    """Results from before checksums were kept can only be checked against each other."""
    for files in measured.hosts:
        quiet = (files.record.get("settle") or {}).get("quiet")
        if files.samples.empty or (quiet and files.samples["time"].max() < quiet["time"] - _SAMPLES_MAY_LAG_S):
            yield f"The samples of {files.host.name} (samples.csv) are missing or cut short."
    counts = {name: histogram.count for name, histogram in measured.histograms.items()}
    for name, count in counts.items():
        twin = f"Intended-{name}"
        paced = any(files.auxiliary(twin) or (files.folder / f"{twin}.hdr").exists() for files in measured.clients)
        if paced and (intended := counts.get(twin, 0)) != count:
            yield f"The histogram logs hold {count:,} {name} latencies, but {intended:,} intended ones."


def faults(measured: "Measurement") -> Iterator[str]:
    if not measured.phase.checksums:
        yield from _unchecked_faults(measured)
    for files in measured.hosts:
        for name in filter(_gives_figures, files.damaged):
            yield f"{_damage(files, name)} Restore it from a backup."


def warnings(measured: "Measurement") -> Iterator[str]:
    for files in measured.hosts:
        yield from (_damage(files, name) for name in files.damaged if not _gives_figures(name))
