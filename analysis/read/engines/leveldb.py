"""Reads the LOG of LevelDB and its forks. The lines are those of db/db_impl.cc."""

import re
from collections.abc import Iterable

from ycsb_testbed.analysis.read.engines.events import Events, Line, OpenSpan, Work
from ycsb_testbed.analysis.read.spans import Span

_SLOWDOWN_FILES = 8  # in level 0: kL0_SlowdownWritesTrigger
_LINES = re.compile(
    r"Level-0 table #\d+: (?P<flush_started>started)"
    r"|Level-0 table #(?P<flushed>\d+: \d+) bytes"
    r"|Generated table #(?P<generated>\d+.* \d+) bytes"
    r"|Compacting (?P<compacting>\d+@\d+)"
    r"|Compacted .* => (?P<compacted>\d+) bytes"
    r"|compacted to: files\[(?P<installed>[\d ]+)\]"
    r"|Moved #(?P<moved>\d+ to level-\d+ \d+ bytes .*files\[[\d ]+)\]"
    r"|Delete type=(?P<deleted>\d+ #\d+)"
    r"|(?P<memtable_full>Current memtable full; waiting)"
    r"|(?P<level_0_full>Too many L0 files; waiting)"
)
_WRITE_AHEAD_LOG, _TABLE = 0, 2


class _Reading:
    """Has a method for each kind of line. It gets the line, and the numbers in it."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self.events = Events()
        self.slowdown, self.memtable_wait, self.level_0_wait = OpenSpan(), OpenSpan(), OpenSpan()
        self._flush_began_s = 0.0
        self._compaction_began_s: dict[str, float] = {}  # by thread
        self._table_bytes: dict[int, int] = {}
        self._taken_from_level_0 = 0
        self._level_0_changed_s: list[float] = []  # the last count's time, then each flush's
        last_s = 0.0
        for line in lines:
            last_s = line.at_s
            if (found := _LINES.match(line.text)) and (kind := found.lastgroup):
                getattr(self, kind)(line, *map(int, re.findall(r"\b\d+", found[kind])))
        for unfinished in (self.slowdown, self.memtable_wait, self.level_0_wait):
            unfinished.close(last_s)

    def flush_started(self, line: Line) -> None:
        self._flush_began_s = line.at_s
        self.level_0_wait.close(line.at_s)

    def flushed(self, line: Line, table: int, size: int) -> None:
        self._table_bytes[table] = size
        self.events.flushes.append(Work(Span(self._flush_began_s, line.at_s), size))
        self._level_0_changed_s.append(line.at_s)

    def generated(self, _: Line, table: int, *numbers: int) -> None:
        self._table_bytes[table] = numbers[-1]

    def compacting(self, line: Line, files: int, level: int) -> None:
        self._compaction_began_s[line.thread] = line.at_s
        self._taken_from_level_0 = 0 if level else files

    def compacted(self, line: Line, size: int) -> None:
        began_s = self._compaction_began_s.pop(line.thread, line.at_s)
        self.events.compactions.append(Work(Span(began_s, line.at_s), size))

    def installed(self, line: Line, *files: int) -> None:
        """A flush may skip level 0, so only this count tells when that had reached its limit."""
        self.events.levels.append((line.at_s, list(files)))
        excess = files[0] + self._taken_from_level_0 - _SLOWDOWN_FILES
        if excess >= 0 and self._level_0_changed_s:
            self.slowdown.open(self._level_0_changed_s[-excess - 1 :][0])
        if files[0] < _SLOWDOWN_FILES:
            self.slowdown.close(line.at_s)
        self._level_0_changed_s = [line.at_s]

    def moved(self, line: Line, table: int, to_level: int, size: int, *files: int) -> None:
        self._table_bytes[table] = size
        self._taken_from_level_0 = int(to_level == 1)
        self.installed(line, *files)

    def deleted(self, line: Line, kind: int, number: int) -> None:
        if kind == _WRITE_AHEAD_LOG:  # the last step of a flush
            self.memtable_wait.close(line.at_s)
        elif kind == _TABLE:  # a compaction has read it. Its size is unknown if it is older
            self.events.compaction_inputs.append((line.at_s, self._table_bytes.pop(number, None)))

    def memtable_full(self, line: Line) -> None:
        self.memtable_wait.open(line.at_s)

    def level_0_full(self, line: Line) -> None:
        self.level_0_wait.open(line.at_s)


def read_leveldb(lines: Iterable[Line]) -> Events:
    reading = _Reading(lines)
    reading.events.slowdowns = reading.slowdown.closed
    reading.events.stops = reading.memtable_wait.closed + reading.level_0_wait.closed
    return reading.events


def read_fork(lines: Iterable[Line]) -> Events:
    """The forks hold writers back by rules of their own, and do not log it."""
    return _Reading(lines).events
