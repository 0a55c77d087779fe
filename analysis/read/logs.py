"""Reads a file from elsewhere, which may be a YCSB log or the output of mdb_stat."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from ycsb_testbed.analysis.read import mdb_stat
from ycsb_testbed.analysis.read.mdb_stat import MdbStat
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.ycsb import log as ycsb_log
from ycsb_testbed.ycsb.records import YcsbLog
from ycsb_testbed.ycsb.textfile import MIB, read_lines

HEAD_LINES = 2000
_YCSB = re.compile(r"YCSB Client |OVERALL|Takes\(s\)|runtime\(sec\)| sec: \d+ operations")


def parse_file(path: Path) -> YcsbLog | MdbStat:
    lines = read_lines(path, ycsb_log.LIMIT_MIB)  # opened once, so that a pipe works
    try:
        head = list(islice(lines, HEAD_LINES))
        if is_mdb_stat(head):
            return mdb_stat.parse_mdb_stat("".join(_within_limit(chain(head, lines), path)))
    except Refusal as refusal:
        return {"outcome": "reject", "message": str(refusal), "runs": []}
    return ycsb_log.parse_ycsb_log(chain(head, lines))


def is_mdb_stat(lines: Iterable[str]) -> bool:
    head = list(islice(lines, HEAD_LINES))
    return any(map(mdb_stat.SIGNATURE.search, head)) and not any(map(_YCSB.search, head))


def _within_limit(lines: Iterable[str], path: Path) -> Iterator[str]:
    size, on_disk = 0, path.stat().st_size
    for line in lines:
        size += len(line)
        if max(size, on_disk) > mdb_stat.LIMIT_MIB * MIB:
            limit = f"the limit of {mdb_stat.LIMIT_MIB} MiB for mdb_stat output"
            raise Refusal(f"{path} is larger than {limit}.")
        yield line
