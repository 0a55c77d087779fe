"""Reads a trace: Twitter's cache-trace format, or a CSV file with a header."""

import csv
import itertools
import re
from collections.abc import Iterator
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from ycsb_testbed.model.errors import Refusal, did_you_mean
from ycsb_testbed.ycsb.textfile import MIB, read_lines


class Action(IntEnum):
    """As Trace.java numbers them."""

    READ, WRITE, DELETE, SCAN = range(4)


class Row(NamedTuple):
    action: Action
    key: str
    size: int  # of the value, or the records of a scan. 0 in a read that does not say


_WRITES = "set put write update insert add replace cas append prepend incr decr"
_ACTIONS = {
    **dict.fromkeys(("get", "gets", "read"), Action.READ),
    **dict.fromkeys(_WRITES.split(), Action.WRITE),
    **dict.fromkeys(("delete", "del"), Action.DELETE),
    **dict.fromkeys(("scan", "seek"), Action.SCAN),
}
_COLUMNS = (  # the names of each, the likeliest first
    ("operation", "op", "command"),
    ("key", "anonymizedkey"),
    ("valuesize", "valuebytes", "valuelength", "size", "bytes", "length"),
)
_TWITTERS = re.compile(r"[0-9]+,.+,[0-9]+,[0-9]+,[^,]*,[A-Za-z]+,[0-9]+\s*")
_TWITTERS_COLUMNS = "time, key, key size, value size, client, operation and TTL"
_LONGEST_KEY, _LARGEST_VALUE, _LONGEST_SCAN = 250, 32 * MIB, 1_000_000
_ANY_SIZE_MIB = 1 << 40
Cells = Iterator[tuple[int, str, str, str]]  # the line's number, the operation, key and size


def _of_twitter(lines: Iterator[str], first: int, path: Path) -> Cells:
    for number, line in enumerate(lines, first):
        if line.strip():
            cells = line.partition(",")[2].rsplit(",", 5)  # a key may hold commas
            if len(cells) < 6:
                wanted = f"Twitter's format has 7 columns: {_TWITTERS_COLUMNS}"
                raise Refusal(f"{path}, line {number} is too short. {wanted}.")
            yield number, cells[4], cells[0], cells[2]


def _under_a_header(header: str, lines: Iterator[str], first: int, path: Path) -> Cells:
    delimiter = max(",;\t", key=header.count)
    names = [re.sub("[^a-z]", "", name.lower()) for name in header.split(delimiter)]
    places = [next((names.index(n) for n in known if n in names), -1) for known in _COLUMNS]
    if -1 in places:
        raise Refusal(
            f"{path}, line {first} is neither a header with the columns operation, key and size, "
            f"nor a row of Twitter's format: {_TWITTERS_COLUMNS}."
        )
    for place in places:
        if names.count(names[place]) > 1:
            raise Refusal(f"{path}, line {first} has the column {names[place]} twice.")
    action, key, size = places
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in rows:
            if len(cells) != len(names):
                if any(cell.strip() for cell in cells[len(names) :]):
                    raise csv.Error("it has more columns than the header")
                cells += [""] * len(names)
            if cells[action] or any(cell.strip() for cell in cells):
                yield first + rows.line_num, cells[action], cells[key].strip(), cells[size]
    except csv.Error as error:
        raise Refusal(f"{path}, line {first + rows.line_num} cannot be read: {error}.") from error


def _row(word: str, key: str, size: str) -> Row:
    # pandas writes 100.0 in a column that has gaps.
    word, size = word.strip().lower(), size.strip().removesuffix(".0")
    if (action := _ACTIONS.get(word)) is None:
        hint = did_you_mean(word[:40], _ACTIONS) or " Use get, set, delete or scan."
        raise ValueError(f"'{word[:40]}' is not an operation.{hint}")
    if not (0 < len(key) <= _LONGEST_KEY and key.isascii() and key.isprintable()):
        raise ValueError(f"the key must be 1 to {_LONGEST_KEY} printable ASCII characters.")
    if not size and action in (Action.READ, Action.DELETE):
        return Row(action, key, 0)
    is_scan = action == Action.SCAN
    least, most = (1, _LONGEST_SCAN) if is_scan else (0, _LARGEST_VALUE)
    if not (size.isascii() and size.isdigit() and len(size) < 20 and least <= int(size) <= most):
        wanted = f"{'records' if is_scan else 'bytes'} in digits, from {least} to {most}"
        raise ValueError(f"the size is '{size[:40]}'. Give the {wanted}.")
    return Row(action, key, int(size))


def read_rows(path: Path) -> Iterator[Row]:
    """It streams the file, and refuses a bad row when it comes to it."""
    lines = read_lines(path, _ANY_SIZE_MIB)
    said = ((n, line) for n, line in enumerate(lines, 1) if line.strip(",; \t\r\n"))
    number, first = next(((n, line) for n, line in said if not line.startswith("#")), (0, ""))
    if not first:
        return
    if _TWITTERS.fullmatch(first):
        cells = _of_twitter(itertools.chain([first], lines), number, path)
    else:
        cells = _under_a_header(first, lines, number, path)
    for number, word, key, size in cells:
        try:
            yield _row(word, key, size)
        except ValueError as error:
            raise Refusal(f"{path}, line {number}: {error}") from error
