"""Reads the HdrHistogram interval logs that YCSB writes.

A long run logs hundreds of thousands of intervals, so they are decoded in batches with numpy.
"""

import binascii
import math
import re
import struct
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ycsb_testbed.model.errors import Failure

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

COLUMNS = ("start", "length_s", "count", "mean_us", "p50_us", "p99_us", "max_us")
# Small enough for a batch's arrays to stay in the processor's cache.
BATCH_BYTES = 1 << 17

# YCSB keeps three significant digits: 2048 slots of 1 µs, then 1024 slots for each doubling.
SLOTS = 32 * 1024
_SHIFT = np.maximum(np.arange(SLOTS) // 1024 - 1, 0)
_LOWEST = (np.arange(SLOTS) - 1024 * _SHIFT) << _SHIFT
_HIGHEST = _LOWEST + (1 << _SHIFT) - 1
_MIDDLE = _LOWEST + (1 << _SHIFT) // 2

_HEADER_BYTES = 40
_MAX_PAYLOAD = 9 * SLOTS
_COOKIE = struct.pack(">i", 0x1C849313)
_LAYOUT = struct.pack(">iiq", 0, 3, 1)  # index offset, significant digits, lowest value


@dataclass(frozen=True, eq=False)
class Histogram:
    """Latencies in microseconds, merged over intervals and clients. If empty, it has no figures."""

    counts: Integers
    intervals: pd.DataFrame
    truncated: bool

    @property
    def count(self) -> int:
        return int(self.counts.sum())

    @property
    def min_us(self) -> int | None:
        return self.percentile(0) if self.count else None

    @property
    def max_us(self) -> int | None:
        return self.percentile(100) if self.count else None

    @property
    def mean_us(self) -> float | None:
        total_us = (self.counts * _MIDDLE.astype(float)).sum()
        return float(total_us / self.count) if self.count else None

    def percentile(self, percentile: float) -> int:
        if not self.count:
            raise ValueError("An empty histogram has no percentiles.")
        slot = np.searchsorted(self.counts.cumsum(), _rank(percentile, np.array([self.count]))[0])
        return int((_HIGHEST if percentile else _LOWEST)[slot])

    def tail(self) -> list[tuple[float, int]]:
        """Points even in log(1 / (1 - p)), ten to each further nine, as far as the sample goes."""
        steps = range(math.floor(10 * math.log10(self.count)) + 1) if self.count else ()
        percentiles = [round(100 - 100 * 10 ** (-step / 10), 12) for step in steps]
        return [(percentile, self.percentile(percentile)) for percentile in percentiles]


def read_histogram_logs(
    paths: Sequence[Path],
    offsets_s: Sequence[float] | None = None,
    skip_s: float = 0,
) -> Histogram:
    """Merges one log from each client. A client's offset is added to its timestamps.

    The intervals that begin in the first `skip_s` of a log are left out.
    """
    counts = np.zeros(SLOTS, np.int64)
    tables, clients = [np.empty((len(COLUMNS), 0))], [np.empty(0, np.int64)]
    # Fresh arrays for each batch would cost more in page faults than the arithmetic does.
    scratch = np.empty((3, BATCH_BYTES + _MAX_PAYLOAD), np.int64)
    truncated = False
    offsets_s = offsets_s or [0.0] * len(paths)
    for client, (path, offset) in enumerate(zip(paths, offsets_s, strict=True)):
        log = _Log(path)
        for times, payloads in log.batches(skip_s):
            starts_and_lengths = np.array(times).reshape(-1, 2).T
            table = np.vstack([starts_and_lengths, _summarise(payloads, counts, scratch, path)])
            # Old versions log the time of day, and newer ones the time since the start.
            table[0] += offset + np.where(table[0] < log.start / 2, log.start, 0)
            tables.append(table)
            clients.append(np.full(len(payloads), client))
        truncated |= log.truncated
    columns = dict(zip(COLUMNS, np.hstack(tables), strict=True))
    columns["count"] = columns["count"].astype(np.int64)
    intervals = pd.DataFrame({"client": np.concatenate(clients), **columns}, copy=False)
    return Histogram(counts, intervals, truncated)


def _rank(percentile: float, counts: Integers) -> Integers:
    """Which sample is at the percentile, rounded as HdrHistogram 2.1.12 does."""
    nudged = min(max(math.nextafter(percentile, -math.inf), 0), 100)
    return np.maximum(np.ceil(nudged * counts / 100), 1).astype(np.int64)


class _Log:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.start = 0.0
        self.truncated = False

    def batches(self, skip_s: float) -> Iterator[tuple[list[float], list[bytes]]]:
        """Each interval's start and length, and its encoded counts."""
        times: list[float] = []
        payloads: list[bytes] = []
        size, first_start = 0, math.inf
        try:
            with self.path.open("rb", buffering=1 << 20) as file:
                for number, line in enumerate(file, 1):
                    try:
                        start, length, _, text = line.split(b",")
                        data = zlib.decompress(binascii.a2b_base64(text)[8:], bufsize=4096)
                        times += float(start), float(length)
                    except (ValueError, zlib.error) as error:
                        if self._is_header(line):
                            continue
                        if file.read(1):
                            raise self._bad_line(number, "is not a histogram interval") from error
                        self.truncated = True
                        break
                    if data[:4] != _COOKIE or data[8:24] != _LAYOUT or len(data) > _MAX_PAYLOAD:
                        raise self._bad_line(number, "is not from YCSB with HdrHistogram 2.1.12")
                    first_start = min(first_start, times[-2])
                    if times[-2] < first_start + skip_s:
                        del times[-2:]
                        continue
                    payloads.append(data[_HEADER_BYTES:] or b"\0")
                    size += len(data)
                    if size >= BATCH_BYTES:
                        yield times, payloads
                        times, payloads, size = [], [], 0
        except OSError as error:
            raise Failure(f"Cannot read {self.path}: {error.strerror}.") from error
        if payloads:
            yield times, payloads

    def _bad_line(self, number: int, problem: str) -> Failure:
        return Failure(f"{self.path}, line {number} {problem}.")

    def _is_header(self, line: bytes) -> bool:
        if stamp := re.match(rb"#\[(?:Start|Base)Time: (\d+\.\d+) ", line):
            self.start = float(stamp[1])
        return line.endswith(b"\n") and (line.startswith((b"#", b'"')) or line.isspace())


def _decode(data: NDArray[np.uint8], counts: Integers, steps: Integers) -> None:
    """Fills in, for each byte, the count that it holds and the number of slots that it moves on.

    The bytes are ZigZag LEB128 numbers: a positive one is a slot's count, a negative one a run of
    empty slots. Nearly all take one byte, so every byte is first read that way, and the few longer
    numbers are then corrected.
    """
    half = data >> 1
    skipped = half * (data & 1)
    counts[:], steps[:] = half - skipped, skipped + 1
    continued = np.flatnonzero(data >= 128)
    if len(continued):
        first = continued[np.concatenate(([True], np.diff(continued) > 1))]
        values = (data[first] & 127).astype(np.int64)
        going = np.arange(len(first))
        for extra in range(1, 8):
            following = data[first[going] + extra]
            values[going] |= (following & 127).astype(np.int64) << 7 * extra
            going = going[following >= 128]
            if not len(going):
                break
        counts[continued + 1] = steps[continued + 1] = 0
        long_skipped = (values >> 1) * (values & 1)
        counts[first], steps[first] = (values >> 1) - long_skipped, long_skipped + 1


def _summarise(payloads: list[bytes], merged: Integers, scratch: Integers, path: Path) -> Floats:
    """Adds the intervals to `merged`, and returns the count, mean, p50, p99 and maximum of each."""
    data = np.frombuffer(b"".join(payloads), np.uint8)
    ends = np.fromiter(map(len, payloads), np.int64).cumsum()
    starts = np.concatenate(([0], ends[:-1]))
    if data[ends - 1].max() >= 128:
        raise Failure(f"{path} holds a damaged histogram.")
    counts, steps, spare = scratch[:, : len(data)]
    _decode(data, counts, steps)
    widths = np.add.reduceat(steps, starts)
    if widths.max() > SLOTS:
        raise Failure(f"{path} holds a latency far beyond what YCSB can record.")
    # One running sum gives every slot number, once each interval's first step undoes the last.
    steps[starts] -= np.concatenate(([1], widths[:-1]))
    slots = steps.cumsum(out=steps)
    np.add.at(merged, slots, counts)
    weighted = _MIDDLE.take(slots, out=spare, mode="clip")
    weighted *= counts
    running = counts.cumsum(out=counts)
    before = np.concatenate(([0], running[ends[:-1] - 1]))
    totals = running[ends - 1] - before
    ranks = before + np.array([_rank(50, totals), _rank(99, totals), totals])
    values = _HIGHEST[slots.take(running.searchsorted(ranks), mode="clip")]
    means = np.add.reduceat(weighted, starts) / np.maximum(totals, 1)
    table: Floats = np.vstack([totals, means, values])
    table[1:, totals == 0] = np.nan
    return table
