"""Reads each data node's engine.log with the reader that its system names."""

from collections.abc import Callable, Iterable

from ycsb_testbed.analysis.read.engines.events import Events, Line, log_lines
from ycsb_testbed.analysis.read.engines.leveldb import read_fork, read_leveldb
from ycsb_testbed.analysis.read.engines.rocksdb import read_rocksdb
from ycsb_testbed.analysis.read.host_files import HostFiles
from ycsb_testbed.analysis.read.spans import Span
from ycsb_testbed.analysis.unknowns import all_known
from ycsb_testbed.model.systems import EngineReader

_FILE = "engine.log"
_LOG_READERS: dict[str, Callable[[Iterable[Line]], Events]] = {
    "leveldb": read_leveldb,
    "leveldb-fork": read_fork,
    "rocksdb": read_rocksdb,
}


def read_logs(
    servers: list[HostFiles], names: list[EngineReader], began: float | None
) -> list[Events]:
    """Of each data node, or of none unless all have one."""
    readers = [_LOG_READERS[name] for name in names if name in _LOG_READERS]
    if not readers or began is None:
        return []
    logs = []
    for files in servers:
        opened = files.record.get("served_from")
        if files.is_damaged(_FILE) or not opened:
            return []
        logs.append(readers[0](log_lines(files.folder / _FILE, opened, began - files.offset_s)))
    return logs


def held_back(logs: list[Events], stops_only: bool = False) -> list[Span] | None:
    """When writes were stopped or slowed. None if the engine does not tell."""
    kinds = [log.stops for log in logs] + [log.slowdowns for log in logs if not stops_only]
    known = all_known(kinds)
    return [span for spans in known for span in spans] if known else None
