"""Turns a trace into the files that Trace.java streams, so that a client remembers no key.

keys      the length of an entry. Then for each loaded record its size, and its key, padded
requests  for each row its action, its key's length, its size, the size of the key's value
          before it in the first pass and in later ones (or -1 for none), and its key
popular   the numbers of the loaded records that the last rows name, for a warm-up
"""

import heapq
import itertools
import math
import struct
from array import array
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.ycsb.field_lengths import counted_law
from ycsb_testbed.ycsb.records import Lengths
from ycsb_testbed.ycsb.trace_rows import Action, Row

_ABSENT, _UNKNOWN = -1, -2
_REQUEST = struct.Struct(">BBiii")
_POPULAR_ROWS = 1_000_000
_REHEARSED_KEYS = 50  # as in Rehearsal.java
Rows = Callable[[], Iterable[Row]]


@dataclass(frozen=True)
class TraceSummary:
    rows: int
    operations: dict[str, int]  # by YCSB's names, in the first pass
    loaded_records: int
    loaded_bytes: int
    final_records: int
    final_bytes: int
    longest_key: int
    field_bytes: Lengths  # of the loaded values and the written ones
    scan_records: Lengths | None
    hottest_percent_share: float


class _Keys:
    """A key is loaded if the trace reads or deletes it before it writes it."""

    def __init__(self, rows: Iterable[Row], name: str) -> None:
        self.numbers: dict[str, int] = {}
        self.requests = array("q")
        self.written: Counter[int] = Counter()
        self.scanned: Counter[int] = Counter()
        is_loaded, first, last = bytearray(), array("i"), array("i")
        for action, key, size in rows:
            if (number := self.numbers.setdefault(key, len(self.numbers))) == len(first):
                is_loaded.append(action != Action.WRITE)
                self.requests.append(0)
                first.append(0)
                last.append(_UNKNOWN)
            self.requests[number] += 1
            if action == Action.SCAN:
                self.scanned[size] += 1
                continue
            first[number] = first[number] or size
            if action == Action.WRITE:
                self.written[size] += 1
                last[number] = size
            elif action == Action.DELETE:
                last[number] = _ABSENT
        if not any(first):
            raise Refusal(f"{name} {'gives no value a size' if first else 'has no requests'}.")
        is_loaded[0] |= not any(is_loaded)  # a load cannot be empty
        usual = round(sum(first) / (len(first) - first.count(0)))
        sizes = zip(first, is_loaded, strict=True)
        self.at_first = array("i", ((size or usual) if held else _ABSENT for size, held in sizes))
        ends = zip(self.at_first, last, strict=True)
        self.at_last = array("i", (start if end == _UNKNOWN else end for start, end in ends))

    def loaded(self) -> Iterator[tuple[str, int]]:
        return ((key, n) for key, n in zip(self.numbers, self.at_first, strict=True) if n >= 0)


def _write_keys(keys: _Keys, folder: Path) -> None:
    entry = struct.Struct(f">i{max(len(key) for key, _ in keys.loaded()) + 1}p")
    with (folder / "keys").open("wb") as file:
        file.write(struct.pack(">i", entry.size))
        file.writelines(entry.pack(size, key.encode()) for key, size in keys.loaded())


def _write_requests(rows: Iterable[Row], keys: _Keys, folder: Path) -> Counter[str]:
    operations: Counter[str] = Counter()
    now, again = keys.at_first[:], keys.at_last[:]
    popular: deque[int] = deque(maxlen=_POPULAR_ROWS)
    names = [action.name.lower() for action in Action]
    with (folder / "requests").open("wb") as file:
        for action, key, size in rows:
            number, name = keys.numbers[key], names[action]
            file.write(_REQUEST.pack(action, len(key), size, now[number], again[number]))
            file.write(key.encode())
            if action == Action.WRITE:
                name = "insert" if now[number] == _ABSENT else "update"
                now[number] = again[number] = size
            elif action == Action.DELETE:
                now[number] = again[number] = _ABSENT
            operations[name] += 1
            if keys.at_first[number] >= 0:
                popular.append(number)
    loaded_before = array("i", itertools.accumulate((n >= 0 for n in keys.at_first), initial=0))
    numbers = [loaded_before[number] for number in popular]
    (folder / "popular").write_bytes(struct.pack(f">{len(numbers)}i", *numbers))
    return operations


def _write(rows: Rows, folder: Path, name: str) -> TraceSummary:
    keys = _Keys(rows(), name)
    folder.mkdir()
    _write_keys(keys, folder)
    operations = _write_requests(rows(), keys, folder)
    loaded, final = (Counter(n for n in each if n >= 0) for each in (keys.at_first, keys.at_last))
    hottest = heapq.nlargest(math.ceil(len(keys.requests) / 100), keys.requests)
    return TraceSummary(
        rows=operations.total(),
        operations=dict(operations),
        loaded_records=loaded.total(),
        loaded_bytes=sum(size * n for size, n in loaded.items()),
        final_records=final.total(),
        final_bytes=sum(size * n for size, n in final.items()),
        longest_key=max(map(len, keys.numbers)),
        field_bytes=counted_law(loaded + keys.written).summary(),
        scan_records=counted_law(keys.scanned).summary() if keys.scanned else None,
        hottest_percent_share=sum(hottest) / operations.total(),
    )


def _in_small(summary: TraceSummary) -> Iterator[Row]:
    """Each kind of request that the trace makes, on a few keys."""
    actions, size = [Action.READ], summary.field_bytes["median"] or 1
    actions += [Action.WRITE] * bool({"insert", "update"} & summary.operations.keys())
    deleting = [Action.WRITE, Action.DELETE, Action.READ] * ("delete" in summary.operations)
    for number in range(_REHEARSED_KEYS):
        yield from (Row(action, f"rehearsal{number}", size) for action in actions)
        # RespStandIn.java takes a key that ends so for a missing one.
        yield from (Row(action, f"deleted{number}.", size) for action in deleting)
        if "scan" in summary.operations:
            yield Row(Action.SCAN, f"rehearsal{number}", 1 + number % 10)
        if "insert" in summary.operations:
            yield Row(Action.WRITE, f"new{number}", size)


def write_trace(rows: Rows, folder: Path, name: str) -> TraceSummary:
    """It goes through the rows twice, and makes the folder."""
    summary = _write(rows, folder, name)
    _write(lambda: _in_small(summary), folder / "rehearsal", name)
    return summary
