"""How far a running job has got, from the ends of its files."""

from __future__ import annotations

import contextlib
import os
import re
import time
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from .protocol import SettleProgress, WarmUpProgress
from .storage import read_unflushed, write_json

_SETTLING = ".settling.json"  # hidden, so that it is never collected
_WARMING = re.compile(rb"testbed: warming up, (\d+) of (\d+) reads in (\d+) s")  # WarmUp.java's


def _end_of(log: Path) -> bytes:
    if not log.exists():
        return b""
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - 4096, 0))
        return file.read()


def _last_samples(out: Path) -> list[dict[str, float]]:
    """The last few, newest first."""
    try:
        with (out / "samples.csv").open("rb") as file:
            names = file.readline().decode().strip().split(",")
            file.seek(max(file.tell(), os.fstat(file.fileno()).st_size - 1024))
            rows = [line.split(b",") for line in file.read().split(b"\n")[1:-1]]
        return [dict(zip(names, map(float, row))) for row in reversed(rows)]
    except (OSError, ValueError):
        return []


def _rate(newest_first: list[dict[str, float]], *counters: str) -> float | None:
    if len(newest_first) < 2:
        return None
    late, early = newest_first[0], newest_first[-1]
    seconds = late["time"] - early["time"]
    return sum(late[name] - early[name] for name in counters) / seconds if seconds else None


def count_and_rate(out: Path) -> tuple[int, float | None]:
    """The count in the newest sample, and the rate over the last few."""
    since_the_warm_up = list(takewhile(lambda sample: sample["operations"], _last_samples(out)))
    done = int(since_the_warm_up[0]["operations"]) if since_the_warm_up else 0
    return done, _rate(since_the_warm_up, "operations")


def _elapsed_s_and_count(out: Path) -> tuple[int, int]:
    """From YCSB's last status line."""
    lines = re.findall(rb" (\d+) sec: (\d+) operations;", _end_of(out / "ycsb.err"))
    elapsed_s, count = lines[-1] if lines else (0, 0)
    return int(elapsed_s), int(count)


def mean_rate(out: Path) -> float | None:
    elapsed_s, count = _elapsed_s_and_count(out)
    return count / elapsed_s if elapsed_s else None


def time_left_s(out: Path, limit_s: int | None) -> int | None:
    return max(limit_s - _elapsed_s_and_count(out)[0], 0) if limit_s else None


def of_warm_up(out: Path) -> WarmUpProgress | None:
    lines = _WARMING.findall(_end_of(out / "ycsb.err"))
    if not lines:
        return None
    done, reads, elapsed_s = map(int, lines[-1])
    return WarmUpProgress(done=done, reads=reads, elapsed_s=elapsed_s)


@contextlib.contextmanager
def settling(out: Path, timeout_s: float) -> Iterator[None]:
    """Within this, `of_settling` answers."""
    with contextlib.suppress(OSError):  # a full disk has its own alarm
        write_json(out / _SETTLING, {"began": time.time(), "timeout_s": timeout_s}, durable=False)
    try:
        yield
    finally:
        (out / _SETTLING).unlink(missing_ok=True)


def of_settling(out: Path) -> SettleProgress | None:
    wait = read_unflushed(out / _SETTLING)
    if not wait:
        return None
    samples = [sample for sample in _last_samples(out) if sample["time"] >= wait["began"]]
    return SettleProgress(
        elapsed_s=time.time() - wait["began"],
        timeout_s=wait["timeout_s"],
        cpu_cores=_rate(samples, "server_cpu_s"),
        disk_bytes_s=_rate(samples, "disk_read_bytes", "disk_write_bytes"),
    )
