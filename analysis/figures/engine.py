"""Gives the engine's own account of a phase, from its log and its statistics."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from ycsb_testbed.analysis.figures import engine_time
from ycsb_testbed.analysis.figures.accounts import EngineAccount
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.figures.reader import Reader
from ycsb_testbed.analysis.figures.unknowns import all_known, total, whole
from ycsb_testbed.analysis.read.engines.events import Events, Line, Span, Work, log_lines
from ycsb_testbed.analysis.read.engines.hyperdex import collector_ticks_s
from ycsb_testbed.analysis.read.engines.leveldb import read_fork, read_leveldb
from ycsb_testbed.analysis.read.engines.rocksdb import read_rocksdb
from ycsb_testbed.analysis.read.spans import total_s

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

_FILE = "engine.log"
_LOG_READERS: dict[str, Callable[[Iterable[Line]], Events]] = {
    "leveldb": read_leveldb,
    "leveldb-fork": read_fork,
    "rocksdb": read_rocksdb,
}


def _read_logs(measured: "Measurement") -> list[Events]:
    readers = [_LOG_READERS[name] for name in measured.engine_readers if name in _LOG_READERS]
    if not readers or (began := measured.began) is None:
        return []
    logs = []
    for files in measured.servers:
        opened = files.record.get("served_from")
        if files.is_damaged(_FILE) or not opened:
            return []
        logs.append(readers[0](log_lines(files.folder / _FILE, opened, began - files.offset_s)))
    return logs


def engine_events(measured: "Measurement") -> list[Events]:
    """Of each data node, or of none unless all have a whole log."""
    logs = _read_logs(measured)
    return logs if all(log.is_whole for log in logs) else []


def held_back(logs: list[Events], stops_only: bool = False) -> list[Span] | None:
    """When writes were stopped or slowed. None if the engine does not tell."""
    kinds = [log.stops for log in logs] + [log.slowdowns for log in logs if not stops_only]
    known = all_known(kinds)
    return [span for spans in known for span in spans] if known else None


def _add_log(measured: "Measurement", account: EngineAccount) -> None:
    logs, marks = measured.engine_events, measured.servers[0].record["marks"]
    if not logs or "settled" not in marks:
        return
    ycsb = Span(0, measured.length_s)
    began = measured.began or 0
    watched = Span(marks["start"]["time"] - began, marks["settled"]["time"] - began)

    def is_watched(at_s: float) -> bool:
        return watched.start_s <= at_s <= watched.end_s

    def finished(works: Iterable[Work]) -> list[Work]:
        return [work for work in works if is_watched(work.span.end_s)]

    flushes = finished(work for log in logs for work in log.flushes)
    compactions = finished(work for log in logs for work in log.compactions)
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


def _add_lmdb(measured: "Measurement", summary: PhaseSummary, account: EngineAccount) -> None:
    account.major_faults = whole(total(files.change("major_faults") for files in measured.servers))
    account.minor_faults = whole(total(files.change("minor_faults") for files in measured.servers))
    account.free_pages = now = _free_pages(summary)
    earlier = measured.on_its_database_before
    before = _free_pages(measured.sibling(earlier[-1]).summary) if earlier else 0
    if now is not None and before is not None:
        account.free_pages_growth = now - before


class EngineLog(Reader):
    def add_figures(self, measured: "Measurement", summary: PhaseSummary) -> None:
        """It comes after the reader of mdb_stat."""
        account = EngineAccount(collector_ticks_s=collector_ticks_s(measured))
        _add_log(measured, account)
        if "lmdb" in measured.engine_readers:
            _add_lmdb(measured, summary, account)
        account.cache_hits = engine_time.counted(measured, "cache_hits")
        account.cache_misses = engine_time.counted(measured, "cache_misses")
        summary.engine = None if account == EngineAccount() else account

    def warnings(self, measured: "Measurement", summary: PhaseSummary) -> Iterator[str]:
        if summary.runtime_s and not measured.engine_events and _read_logs(measured):
            yield (
                "Flushes, compactions and write stalls are unknown, because RocksDB's log was "
                "rolled or below its usual detail. Leave out the options info_log_level, "
                "max_log_file_size and log_file_time_to_roll."
            )


READER = EngineLog()
