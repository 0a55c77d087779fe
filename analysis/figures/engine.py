"""Gives the engine's own account of a phase: from its log, its statistics and its timed calls."""

from collections import Counter

import numpy as np

from ycsb_testbed.analysis.figures.accounts import EngineAccount
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import Latency, PhaseSummary
from ycsb_testbed.analysis.read.engines.logs import held_back
from ycsb_testbed.analysis.read.mdb_stat import read_mdb_stat, used_bytes
from ycsb_testbed.analysis.read.spans import Span, total_s
from ycsb_testbed.analysis.unknowns import total, whole
from ycsb_testbed.collect.probes.engine_time import FILE as ENGINE_TIME
from ycsb_testbed.collect.protocol import EngineTime, Mark

MDB_STAT = "mdb_stat.out"
_TICK_S = 30  # alarm(30) in HyperDex's daemon/daemon.cc, first set as the daemon starts


def _answers(measured: Measurement) -> dict[Mark, EngineTime]:
    """kvnode runs on one data node."""
    return measured.servers[0].intact_json(ENGINE_TIME) or {}


def _latency(calls_by_ns: Counter[str]) -> Latency:
    times_ns, counts = np.array(sorted((int(ns), count) for ns, count in calls_by_ns.items())).T
    times_us, count = times_ns / 1000, int(counts.sum())

    def percentile(rank: float) -> float:
        return float(times_us[counts.cumsum().searchsorted(round(count * rank / 100, 6))])

    least, mean, most = map(
        float, (times_us[0], np.average(times_us, weights=counts), times_us[-1])
    )
    return Latency.from_percentiles(count, least, mean, most, percentile)


def add_latencies(measured: Measurement, summary: PhaseSummary) -> None:
    if not (answers := _answers(measured)):
        return
    before, after = answers["start"]["calls_by_ns"], answers["end"]["calls_by_ns"]
    calls = {name: Counter(after[name]) - Counter(before[name]) for name in after}
    latencies = {name: _latency(calls[name]) for name in summary.latency if calls.get(name)}
    # With other counts than YCSB's, they would be the times of other requests.
    if all(each.count == summary.latency[name].count for name, each in latencies.items()):
        summary.engine_latency = latencies or None


def collector_ticks_s(measured: Measurement) -> list[float] | None:
    """While YCSB ran. No log line marks a pass of HyperDex's collector, but each begins on one."""
    served_from = measured.servers[0].record.get("served_from")
    if "hyperdex" not in measured.engine_readers or not (served_from and measured.began):
        return None
    ticks_s = np.arange(served_from - measured.began + _TICK_S, measured.length_s, _TICK_S)
    return [round(float(tick_s), 1) for tick_s in ticks_s if tick_s >= 0]


def _add_log(measured: Measurement, account: EngineAccount) -> None:
    logs, marks = measured.engine_events, measured.servers[0].record["marks"]
    if not logs or "settled" not in marks:
        return
    ycsb = Span(0, measured.length_s)
    began = measured.began or 0
    watched = Span(marks["start"]["time"] - began, marks["settled"]["time"] - began)

    def is_watched(at_s: float) -> bool:
        return watched.start_s <= at_s <= watched.end_s

    flushes = [work for log in logs for work in log.flushes if is_watched(work.span.end_s)]
    compactions = [work for log in logs for work in log.compactions if is_watched(work.span.end_s)]
    inputs = [size for log in logs for at_s, size in log.compaction_inputs if is_watched(at_s)]
    account.flushes, account.compactions = len(flushes), len(compactions)
    account.flush_bytes = sum(work.written_bytes for work in flushes)
    account.compaction_read_bytes = whole(total([0, *inputs]))
    account.compaction_written_bytes = sum(work.written_bytes for work in compactions)
    account.compaction_s = total_s((work.span for work in compactions), watched)
    levels = [files for at_s, files in logs[0].levels if at_s <= watched.end_s]
    account.levels = levels[-1] if levels else None
    if (stalls := held_back(logs)) is not None:
        account.write_stall_s = total_s(stalls, ycsb) if measured.writes else 0.0
        account.write_stop_s = total_s(held_back(logs, stops_only=True) or [], ycsb)


def _free_pages(summary: PhaseSummary) -> int | None:
    return summary.mdb_stat["free_pages"] if summary.mdb_stat else None


def _add_lmdb(measured: Measurement, summary: PhaseSummary, account: EngineAccount) -> None:
    account.major_faults = whole(total(files.change("major_faults") for files in measured.servers))
    account.minor_faults = whole(total(files.change("minor_faults") for files in measured.servers))
    account.free_pages = now = _free_pages(summary)
    earlier = measured.on_its_database_before
    before = _free_pages(measured.sibling(earlier[-1]).summary) if earlier else 0
    if now is not None and before is not None:
        account.free_pages_growth = now - before


def add_mdb_stat(measured: Measurement, summary: PhaseSummary) -> None:
    paths = [files.folder / MDB_STAT for files in measured.servers]
    readings = [read_mdb_stat(path) for path in paths if path.exists()]
    stats = [stat for stat in readings if stat["outcome"] != "reject"]
    summary.mdb_stat = stats[0] if stats else None
    if len(stats) == len(measured.servers):
        # The size of the file says less: it may be sparse, or preallocated.
        summary.disk_bytes = whole(total(map(used_bytes, stats)))


def add_account(measured: Measurement, summary: PhaseSummary) -> None:
    account = EngineAccount(collector_ticks_s=collector_ticks_s(measured))
    _add_log(measured, account)
    if "lmdb" in measured.engine_readers:
        _add_lmdb(measured, summary, account)
    if answers := _answers(measured):
        before, after = answers["start"]["counters"], answers["end"]["counters"]
        grown = {name: after[name] - before[name] for name in after.keys() & before}
        account.cache_hits = grown.get("cache_hits")
        account.cache_misses = grown.get("cache_misses")
    summary.engine = None if account == EngineAccount() else account
