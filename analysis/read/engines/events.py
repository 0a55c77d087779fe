"""What an engine's log tells, in the same terms for every engine."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from ycsb_testbed.analysis.read.spans import Span

# LevelDB, its forks and RocksDB all begin a line with the local time and a thread's id.
_LINE = re.compile(r"(\d{4}/\d\d/\d\d-\d\d:\d\d):(\d\d\.\d{6}) (\w+) (.*)")
_TIME_ZONE_STEP_S = 900


class Work(NamedTuple):
    """A flush or a compaction."""

    span: Span
    written_bytes: int


class Line(NamedTuple):
    at_s: float
    thread: str
    text: str


@dataclass
class Events:
    """Times are seconds since the phase began. None where the engine does not tell."""

    flushes: list[Work] = field(default_factory=list)
    compactions: list[Work] = field(default_factory=list)
    # Each of these has its time:
    compaction_inputs: list[tuple[float, int | None]] = field(default_factory=list)  # bytes
    levels: list[tuple[float, list[int]]] = field(default_factory=list)  # the files in each
    slowdowns: list[Span] | None = None  # each write was delayed
    stops: list[Span] | None = None  # no write went through
    is_whole: bool = True  # otherwise the engine left lines out, and nothing can be counted


class OpenSpan:
    """Gathers spans whose start and end are told by different lines."""

    def __init__(self) -> None:
        self.closed: list[Span] = []
        self._since: float | None = None

    def open(self, at_s: float) -> None:
        if self._since is None:
            self._since = at_s

    def close(self, at_s: float) -> None:
        if self._since is not None:
            self.closed.append(Span(self._since, at_s))
        self._since = None


@functools.lru_cache(maxsize=1)
def _minute(text: str) -> float:
    return datetime.strptime(text, "%Y/%m/%d-%H:%M").replace(tzinfo=UTC).timestamp()


def log_lines(path: Path, opened: float, zero: float) -> Iterator[Line]:
    """The log names no time zone, but it begins when the engine was `opened`."""
    shift = None
    with path.open(errors="replace") as file:
        for found in filter(None, map(_LINE.match, file)):
            local = _minute(found[1]) + float(found[2])
            if shift is None:
                shift = zero + round((local - opened) / _TIME_ZONE_STEP_S) * _TIME_ZONE_STEP_S
            yield Line(local - shift, found[3], found[4])
