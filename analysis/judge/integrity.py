"""Whether a phase's raw files are still those that its nodes wrote."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ycsb_testbed.analysis.figures.client import INTENDED
from ycsb_testbed.analysis.read.host_files import HostFiles

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

# Those of every phase. Probes and conditions name their own.
_JUDGED_BY = (
    *("record.json", "ycsb.out", "warmup.out", "verify.out", "verify-writes.out"),
    *("rehearsal.json", "pauses.csv"),
)


def _gives_figures(measured: "Measurement", name: str) -> bool:
    has_reader = any(name in reader.files for reader in measured.readers)
    return has_reader or name in _JUDGED_BY or name.endswith(".hdr")


def _damage(files: HostFiles, name: str) -> str:
    fate = "has changed since it was collected" if (files.folder / name).exists() else "is missing"
    return f"{files.folder.parent.name}/{files.host.name}/{name} {fate}."


def _unchecked_faults(measured: "Measurement") -> Iterator[str]:
    """Results from before checksums were kept can only be checked against each other."""
    counts = {name: histogram.count for name, histogram in measured.histograms.items()}
    for name, count in counts.items():
        twin = INTENDED + name
        counted = any(files.auxiliary(twin) for files in measured.clients)
        logged = any(files.histogram_log(twin).exists() for files in measured.clients)
        if (counted or logged) and (intended := counts.get(twin, 0)) != count:
            held = f"{count:,} {name} latencies, but {intended:,} intended ones"
            yield f"The histogram logs hold {held}."


def faults(measured: "Measurement") -> Iterator[str]:
    if not measured.phase.checksums:
        yield from _unchecked_faults(measured)
    for files in measured.hosts:
        for name in files.damaged:
            if _gives_figures(measured, name):
                yield f"{_damage(files, name)} Restore it from a backup."


def warnings(measured: "Measurement") -> Iterator[str]:
    for files in measured.hosts:
        for name in files.damaged:
            if not _gives_figures(measured, name):
                yield _damage(files, name)
