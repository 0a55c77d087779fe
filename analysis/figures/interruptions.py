"""Finds when a silent link, a paused client or a signal kept the system from being measured."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from ycsb_testbed.analysis.facts import Fact, fact
from ycsb_testbed.analysis.read.host_files import HostFiles
from ycsb_testbed.analysis.read.phase_files import PhaseFiles
from ycsb_testbed.analysis.read.spans import Span, total_s
from ycsb_testbed.analysis.read.throughput import LEAST_PAUSE_S, LOGGED_EVERY_S, log_of, paused

_GC_TIME = re.compile(r"^\[TOTAL_GC_TIME\], Time\(ms\), (\d+)$", re.MULTILINE)
_PAUSES = "pauses.csv"
_SHORTEST_PAUSE_S = 0.1
_NOTABLE_SHARE = 0.05  # of a short phase


@dataclass(frozen=True)
class Interruption:
    """Times are seconds since the phase began."""

    what: Literal["client-paused", "link-silent", "server-frozen", "whole-host-paused"]
    hosts: tuple[str, ...]
    start_s: float
    end_s: float
    collecting: bool = False  # a paused client was probably collecting garbage

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def source(self) -> tuple[str, tuple[str, ...], bool]:
        return self.what, self.hosts, self.collecting

    @property
    def as_fact(self) -> Fact:
        return fact(self.what, hosts=list(self.hosts), collecting=self.collecting)


def _silences(measured: PhaseFiles, began: float) -> Iterator[Interruption]:
    for files in measured.hosts:
        marks, shift = files.record["marks"], files.offset_s - began
        for silence in files.record.get("silences", []) if "end" in marks else []:
            if silence["to"] + shift > 0 and silence["from"] < marks["end"]["time"]:
                ends = tuple(sorted([files.host.name, silence["peer"]]))
                start_s, end_s = max(silence["from"] + shift, 0), silence["to"] + shift
                yield Interruption("link-silent", ends, start_s, end_s)


def _signals(files: HostFiles, began: float) -> Iterator[Interruption]:
    """The agent times a freeze of its own child, and samples those of other processes."""
    timed = files.record.get("freezes", [])
    seen = files.sampled("time", "end")[files.sampled("server_stopped", "end") > 0].tolist()
    sampled = [(at - 0.5, at + 0.5) for at in seen if not any(a <= at <= b for a, b in timed)]
    shift = files.offset_s - began
    for start, end in [*timed, *sampled]:
        if end + shift > 0 and end - start >= _SHORTEST_PAUSE_S:
            when = max(start + shift, 0), end + shift
            yield Interruption("server-frozen", (files.host.name,), *when)


def _host_stood_still(files: HostFiles, start: float, end: float) -> bool:
    """Whether the agent, which samples every second, missed this stretch too."""
    if files.samples.empty:
        return False
    times = files.samples["time"] + files.offset_s
    late = times.diff() > LOGGED_EVERY_S + (end - start) / 2
    return bool((late & (times > start) & (times.shift() < end)).any())


def _was_collecting(measured: PhaseFiles, files: HostFiles, pause: Span) -> bool:
    if measured.jvm_pauses is not None:
        return total_s(measured.jvm_pauses, pause) >= (pause.end_s - pause.start_s) / 2
    found = _GC_TIME.search(files.head("ycsb.out"))
    return bool(found and int(found[1]) / 1000 >= pause.end_s - pause.start_s)


def _timed_pauses(measured: PhaseFiles, files: HostFiles) -> list[tuple[float, float]] | None:
    """As Pauses.java noted them, less those that are too short to matter."""
    if files.is_damaged(_PAUSES) or "unknown" in files.head(_PAUSES):
        return None
    rows = re.findall(r"^(\d+),(\d+)\n", (files.folder / _PAUSES).read_text(), re.MULTILINE)
    least_s = min(LEAST_PAUSE_S, _NOTABLE_SHARE * measured.length_s)
    timed = [(int(end) / 1000 + files.offset_s, int(length) / 1000) for end, length in rows]
    return [(end - length_s, end) for end, length_s in timed if length_s >= least_s]


def _inferred_pauses(measured: PhaseFiles, files: HostFiles) -> list[tuple[float, float]]:
    """From intervals of its histogram log that ended late, which shows only the longer ones."""
    name = max(measured.histograms, key=lambda name: measured.histograms[name].count)
    loggers = [each for each in measured.clients if each.histogram_log(name).exists()]
    if files not in loggers:
        return []
    log = log_of(measured.histograms[name], loggers.index(files))
    late = paused(log)
    starts, ends = (log.start[late] + LOGGED_EVERY_S).tolist(), log.end[late].tolist()
    return list(zip(starts, ends, strict=True))


def _pauses(measured: PhaseFiles, began: float) -> Iterator[Interruption]:
    for files in measured.clients if measured.histograms else []:
        timed = _timed_pauses(measured, files)
        for start, end in _inferred_pauses(measured, files) if timed is None else timed:
            pause = Span(start - began, end - began)
            where = (files.host.name,), max(pause.start_s, 0), pause.end_s
            if _host_stood_still(files, start, end):
                yield Interruption("whole-host-paused", *where)
            elif not measured.placement.shares_ycsbs_jvm:  # or its pauses are the system's
                yield Interruption("client-paused", *where, _was_collecting(measured, files, pause))


def _merged(found: list[Interruption]) -> list[Interruption]:
    """Both ends of a link tell of one silence, and each sample of one freeze."""
    merged: list[Interruption] = []
    for new in sorted(found, key=lambda each: (each.source, each.start_s)):
        if merged and merged[-1].source == new.source and new.start_s <= merged[-1].end_s + 0.1:
            last = merged.pop()
            merged.append(replace(last, end_s=max(last.end_s, new.end_s)))
        else:
            merged.append(new)
    return sorted(merged, key=lambda each: each.start_s)


def find(measured: PhaseFiles) -> list[Interruption]:
    if (began := measured.began) is None:
        return []
    found = [*_silences(measured, began), *_pauses(measured, began)]
    for files in measured.servers:
        found += _signals(files, began)
    return _merged([each for each in found if each.start_s < (measured.runtime_s or math.inf)])
