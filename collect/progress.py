"""How far a running job has got, from the ends of its files."""

from __future__ import annotations

import os
import re
from itertools import takewhile
from pathlib import Path


def count_and_rate(out: Path) -> tuple[int, float | None]:
    """The count in the newest sample, and the rate over the last few."""
    try:
        with (out / "samples.csv").open("rb") as file:
            column = file.readline().split(b",").index(b"operations")
            file.seek(max(file.tell(), os.fstat(file.fileno()).st_size - 1024))
            rows = [line.split(b",") for line in file.read().split(b"\n")[1:-1]]
        newest_first = [(float(row[0]), int(row[column])) for row in reversed(rows)]
        time, done = newest_first[0]
        since_the_warm_up = list(takewhile(lambda sample: sample[1], newest_first))
        if len(since_the_warm_up) < 2:
            return done, None
        earlier_time, earlier_done = since_the_warm_up[-1]
        return done, (done - earlier_done) / (time - earlier_time)
    except (OSError, ValueError, IndexError, ZeroDivisionError):
        return 0, None


def time_left_s(out: Path, limit_s: int | None) -> int | None:
    """By the clock of YCSB's last status line."""
    log = out / "ycsb.err"
    if not (limit_s and log.exists()):
        return limit_s or None
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - 4096, 0))
        elapsed = re.findall(rb" (\d+) sec: \d+ operations;", file.read())
    return max(limit_s - int(elapsed[-1]), 0) if elapsed else limit_s
