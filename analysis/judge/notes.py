"""What a phase's figures may leave out. These are its warnings, and leave the verdict as it is."""

from collections.abc import Iterator

from ycsb_testbed.analysis.facts import Finding, note
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.figures.settling import idle
from ycsb_testbed.analysis.figures.steadiness import SHORTEST_WARNED_S
from ycsb_testbed.analysis.judge import integrity, rehearsal
from ycsb_testbed.analysis.judge.plausibility import COUNTS_WRITES
from ycsb_testbed.collect.procfs import IN_MEMORY
from ycsb_testbed.planning.volatile import is_volatile

_OVERCHARGE_SHARE, _LEAST_OVERCHARGE_BYTES = 0.05, 1 << 20
_NOTABLE_IDLE_S = 2


def of_the_files(measured: Measurement) -> Iterator[Finding]:
    for files in measured.hosts:
        for text in files.record.get("notes", []):
            yield note("agent-note", host=files.host.name, text=text)
    yield from integrity.warnings(measured)


def _settling(measured: Measurement) -> Iterator[Finding]:
    record, period_s = measured.servers[0].record, measured.system.background_period_s
    marks = record["marks"]
    period_s = period_s and max(period_s, measured.placement.longest_background_period_s)
    served = "end" in marks and "served_from" in record
    if served and (age_s := marks["end"]["time"] - record["served_from"]) < period_s:
        yield note("before-collector", age_s=age_s, period_s=period_s)
    settle = measured.servers[0].settle
    is_store_with_log = measured.placement.binding_opens_store and measured.system.engine_log
    if settle and is_store_with_log and "closing_s" not in settle:
        yield note("closed-early")
    idle_s = max(idle(files).seconds for files in measured.servers)
    if idle_s >= _NOTABLE_IDLE_S:
        yield note("work-resumed", idle_s=idle_s)
    elif period_s and served and "settled" in marks and measured.servers[0].quiet:
        yield note("collector-unseen", watched_s=marks["settled"]["time"] - marks["end"]["time"])


def _disk(measured: Measurement) -> Iterator[Finding]:
    for file_system in sorted({files.file_system or "" for files in measured.servers}):
        if file_system in IN_MEMORY:
            yield note("data-in-memory")
        elif file_system not in ("", *COUNTS_WRITES):
            yield note("file-system-miscounts", file_system=file_system)
    for files in measured.servers:
        charged = files.change("server_write_bytes", "settled") or 0
        written = files.write_bytes or 0
        if charged - written > max(_LEAST_OVERCHARGE_BYTES, _OVERCHARGE_SHARE * written):
            yield note("writes-overcharged", host=files.host.name, charged=charged, written=written)


def of_a_timed_phase(measured: Measurement, summary: PhaseSummary) -> Iterator[Finding]:
    yield from of_the_files(measured)
    if measured.hosts[0].record.get("checked_load"):
        yield note("load-rechecked")
    took_census = measured.servers[0].record.get("took_census")
    if took_census and not is_volatile(measured.manifest, measured.phase):  # which always does
        yield note("census-taken", records=measured.records_before)
    yield from _settling(measured)
    if not measured.has_server and summary.runtime_s:
        yield note("no-server", external=not measured.placement.is_managed)
    yield from _disk(measured)
    if "mdb_stat" in measured.system.statistics and summary.runtime_s and not summary.mdb_stat:
        yield note("mdb-stat-failed", said=measured.servers[0].head("mdb_stat.err").strip()[:200])
    if summary.runtime_s and measured.engine_logs and not measured.engine_events:
        yield note("engine-log-partial")
    is_long_run = measured.kind.follows_mix and len(measured.throughput) >= SHORTEST_WARNED_S
    if is_long_run and summary.steady_from_s is None and measured.phase.is_compared:
        yield note("never-steady")
    yield from rehearsal.warnings(measured, summary)
