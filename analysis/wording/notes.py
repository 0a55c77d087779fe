"""Sentences that hold for a whole experiment, and so are said once."""

from collections.abc import Iterator

from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.model.layout import is_hyperdex
from ycsb_testbed.planning.access import BATCH
from ycsb_testbed.planning.contents import why_unchecked
from ycsb_testbed.planning.volatile import is_volatile

KVNODE_NOTE = "kvnode is this project's thin server. Its figures are not HyperDex's."
LAYOUT_NOTE = (
    "With layout=hyperdex an engine stores HyperDex's keys, headers and ack records, and does a "
    "get before each write. None of HyperDex runs, so the figures are still not HyperDex's."
)
IMPORTED_NOTE = (
    "These figures are imported from YCSB logs, and judged by the logs alone. Hardware, "
    "server costs and whatever a workload file set are unknown, and may differ between them."
)
_EMBEDDED = (
    "Embedded engines run inside YCSB: their CPU time includes the client's, and their memory "
    "limit the JVM. Their figures are not a server's."
)
_ASSERTIONS = (
    "A library with assertions is a debug build, and takes more CPU time than a release build."
)
_VOLATILE = (
    "keeps nothing across a restart. Before each run, the records that it lacks are inserted "
    "again, untimed. It has no figures for space or disk writes."
)
_FEW_US = 10
_ROUNDED = (
    "YCSB rounds each latency down to a whole microsecond, so its means are about 0.5 µs too low."
)
_UNCORRECTED = (
    "Without a target rate, latency is uncorrected: a stall delays only the requests in flight."
)

_OF_CONDITIONS = {  # by setting
    "read_iops": (
        "The read-IOPS limit imitates a hard disk's rate only: not its seek time on every read, "
        "its latency distribution, its cheap sequential reads, or its writes."
    ),
    "disk_model": (
        "The hard disk is a model (disk_model=hdd): each request waits as long as a 7,200 rpm disk "
        "with 16 ms of access time would take. No real hard disk was measured."
    ),
    "profile": (
        "The profiler slows a profiled phase. Such phases are not pooled with others, and are not "
        "held against a study's claims or published figures. "
        "Measure without --profile for figures to quote."
    ),
}


def notes_on(measured: Measurement) -> Iterator[str]:
    server_kernels = {files.boot_id for files in measured.servers} - {None}
    if measured.placement.server_runs_ycsb:
        yield _EMBEDDED
    elif measured.placement.shares_ycsbs_jvm:
        yield "In-process systems run inside YCSB: their CPU time includes the client's."
    elif measured.hides_its_server:
        yield "Where a server runs is not known without its pid. The set-up is of YCSB's hosts."
    elif any(files.boot_id in server_kernels for files in measured.clients):
        yield "Client and server shared one machine, and competed for its CPU."
    if measured.placement.can_embed:
        yield KVNODE_NOTE
    if measured.placement.has_kvnode and is_hyperdex(measured.phase.engine):
        yield LAYOUT_NOTE
    if measured.phase.has_assertions:
        yield _ASSERTIONS
    if measured.phase.state == "imported":
        yield IMPORTED_NOTE
        return
    if measured.phase.is_compared and not measured.summary.latency_corrected:
        yield _UNCORRECTED
    if any((each.avg_us or 0) < _FEW_US for each in measured.summary.latency.values()):
        yield _ROUNDED
    if (batch := int(measured.phase.properties.get(BATCH, 1))) > 1:
        yield f"In batches of {batch:,}, the last insert of each bears the latency of them all."
    if is_volatile(measured.manifest, measured.phase):
        yield f"{measured.system.title} {_VOLATILE}"
    if why := why_unchecked(measured.phase):
        yield f"The contents of values are unchecked, apart from their lengths: {why}."
    yield from (
        text for name, text in _OF_CONDITIONS.items() if getattr(measured.phase.settings, name)
    )
