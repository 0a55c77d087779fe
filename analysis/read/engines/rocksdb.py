"""Reads RocksDB's LOG: its JSON events, and its warnings that it holds writers back."""

import json
from collections.abc import Iterable
from typing import Any

from ycsb_testbed.analysis.read.engines.events import Events, Line, OpenSpan, Work
from ycsb_testbed.analysis.read.spans import Span

_SIZE_OF_A_NEW_FILE = {"table_file_creation": "file_size", "blob_file_creation": "total_blob_bytes"}


def _event(line: Line) -> dict[str, Any]:
    try:
        return dict(json.loads(line.text.partition("EVENT_LOG_v1 ")[2]))
    except ValueError:  # another kind of line, or one that was cut short
        return {}


def read_rocksdb(lines: Iterable[Line]) -> Events:
    events, slowdown, stop = Events(is_whole=False), OpenSpan(), OpenSpan()
    began_s: dict[int, float] = {}  # these two are by job
    written_bytes: dict[int, int] = {}
    # Each new version of the tree warns again if the condition still holds. That warning comes
    # before the event that ends the job, from the same thread.
    warned: set[str] = set()
    last_s = 0.0
    for line in lines:
        last_s = line.at_s
        # Every opening says this, at the events' level. A log that has rolled has lost it.
        events.is_whole |= "Recovered from manifest file" in line.text
        for words, now, other in (("Stalling", slowdown, stop), ("Stopping", stop, slowdown)):
            if f"] {words} writes because" in line.text:
                other.close(line.at_s)
                now.open(line.at_s)
                warned.add(line.thread)
        event = _event(line)
        name, job = event.get("event", ""), event.get("job", 0)
        if name in ("flush_started", "compaction_started"):
            began_s[job] = line.at_s
            warned.discard(line.thread)
        elif name in _SIZE_OF_A_NEW_FILE:
            written_bytes[job] = written_bytes.get(job, 0) + event[_SIZE_OF_A_NEW_FILE[name]]
        elif name in ("flush_finished", "compaction_finished"):
            done = Work(Span(began_s.pop(job, line.at_s), line.at_s), written_bytes.pop(job, 0))
            (events.flushes if name == "flush_finished" else events.compactions).append(done)
            events.levels.append((line.at_s, event["lsm_state"]))
        if name == "compaction_started":
            events.compaction_inputs.append((line.at_s, event["input_data_size"]))
        if name in ("flush_finished", "compaction_finished", "trivial_move"):
            if line.thread not in warned:
                slowdown.close(line.at_s)
                stop.close(line.at_s)
            warned.discard(line.thread)
    slowdown.close(last_s)
    stop.close(last_s)
    events.slowdowns, events.stops = slowdown.closed, stop.closed
    return events
