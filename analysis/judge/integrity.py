"""Whether a phase's raw files are still those that its nodes wrote."""

from collections.abc import Iterator

from ycsb_testbed.analysis.facts import Finding, invalid, note
from ycsb_testbed.analysis.figures.calculate import PROBE_READERS
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.read.host_files import SAMPLES
from ycsb_testbed.analysis.read.throughput import INTENDED
from ycsb_testbed.collect.conditions.disk_model import TIMEKEEPING
from ycsb_testbed.collect.protocol import PAYLOAD

# Those of every phase. Probes' readers name their own.
_JUDGED_BY = (
    *("record.json", "ycsb.out", "warmup.out", "verify.out", "verify-writes.out"),
    *("rehearsal.json", "pauses.csv", PAYLOAD, SAMPLES, TIMEKEEPING),
)

_MAY_LAG_S = 5


def _damage(measured: Measurement, to_figures: bool) -> Iterator[dict[str, object]]:
    """Of the files that give figures, or of the others."""
    judged_by = {*_JUDGED_BY, *(name for reader in PROBE_READERS for name in reader.files)}
    for files in measured.hosts:
        for name in files.damaged:
            if (name in judged_by or name.endswith(".hdr")) == to_figures:
                path = f"{files.folder.parent.name}/{files.host.name}/{name}"
                yield {"path": path, "exists": (files.folder / name).exists()}


def _unchecked_faults(measured: Measurement) -> Iterator[Finding]:
    """Results from before checksums were kept can only be checked against each other."""
    counts = {name: histogram.count for name, histogram in measured.histograms.items()}
    for name, count in counts.items():
        twin = INTENDED + name
        counted = any(files.auxiliary(twin) for files in measured.clients)
        logged = any(files.histogram_log(twin).exists() for files in measured.clients)
        if (counted or logged) and (intended := counts.get(twin, 0)) != count:
            yield invalid("intended-miscounted", operation=name, logged=count, intended=intended)


def faults(measured: Measurement) -> Iterator[Finding]:
    if not measured.phase.checksums:
        yield from _unchecked_faults(measured)
    yield from (invalid("file-damaged", **each) for each in _damage(measured, to_figures=True))


def warnings(measured: Measurement) -> list[Finding]:
    return [note("minor-file-damaged", **each) for each in _damage(measured, to_figures=False)]


def sample_faults(measured: Measurement) -> Iterator[Finding]:
    """Results from before checksums were kept can only be checked against the exit record."""
    for files in [] if measured.phase.checksums else measured.hosts:
        samples, quiet = files.samples, files.quiet
        if samples.empty or (quiet and samples["time"].max() < quiet["time"] - _MAY_LAG_S):
            yield invalid("samples-lost", host=files.host.name)
