"""Finds when a silent link, a paused client or a signal kept the system from being measured."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pandas as pd

from ycsb_testbed.analysis.figures.accounts import Cause
from ycsb_testbed.analysis.figures.raw import HostFiles
from ycsb_testbed.analysis.figures.steadiness import LOGGED_EVERY_S, paused

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

_GC_TIME = re.compile(r"^\[TOTAL_GC_TIME\], Time\(ms\), (\d+)$", re.MULTILINE)


@dataclass(frozen=True)
class Interruption:
    """Times are seconds since the phase began."""

    what: str
    start_s: float
    end_s: float
    cause: Cause = "unknown"

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s


def _silences(measured: "Measurement", began: float) -> Iterator[Interruption]:
    for files in measured.hosts:
        marks, shift = files.record["marks"], files.offset_s - began
        for silence in files.record.get("silences", []) if "end" in marks else []:
            if silence["to"] + shift > 0 and silence["from"] < marks["end"]["time"]:
                one, other = sorted([files.host.name, silence["peer"]])
                what = f"the link between {one} and {other} was silent"
                yield Interruption(what, max(silence["from"] + shift, 0), silence["to"] + shift)


def _signals(files: HostFiles, began: float) -> Iterator[Interruption]:
    samples = files.samples_until("end")
    if len(samples):
        what = f"the server on {files.host.name} was frozen by a signal"
        for at in samples["time"][samples["server_stopped"] > 0] + files.offset_s - began:
            yield Interruption(what, max(at - 0.5, 0), at + 0.5, "server-paused")


def _host_stood_still(files: HostFiles, start: float, end: float) -> bool:
    """Whether the agent, which samples every second, missed this stretch too."""
    if files.samples.empty:
        return False
    times = files.samples["time"] + files.offset_s
    late = times.diff() > LOGGED_EVERY_S + (end - start) / 2
    return bool((late & (times > start) & (times.shift() < end)).any())


def _collecting_s(files: HostFiles) -> float:
    found = _GC_TIME.search(files.head("ycsb.out"))
    return int(found[1]) / 1000 if found else 0


def _pauses(measured: "Measurement", began: float) -> Iterator[Interruption]:
    if not measured.histograms:
        return
    name = max(measured.histograms, key=lambda name: measured.histograms[name].count)
    loggers = [files for files in measured.clients if files.histogram_log(name).exists()]
    intervals = measured.histograms[name].intervals
    for client, files in enumerate(loggers):
        log = intervals[intervals["client"] == client]
        for start, length_s in log.loc[paused(log), ["start", "length_s"]].to_numpy().tolist():
            due, end = start + LOGGED_EVERY_S, start + length_s
            cause: Cause = "client-paused"
            if _host_stood_still(files, due, end):
                what, cause = f"the whole of {files.host.name} stood still", "unknown"
            elif measured.in_process:
                continue  # the JVM is the system, and so are its pauses
            elif _collecting_s(files) >= end - due:
                what = f"YCSB itself on {files.host.name} paused, probably to collect garbage,"
            else:
                what = f"YCSB itself on {files.host.name} paused"
            yield Interruption(what, due - began, end - began, cause)


def _merged(found: list[Interruption]) -> list[Interruption]:
    """Both ends of a link tell of one silence, and each sample of one freeze."""
    merged: list[Interruption] = []
    for new in sorted(found, key=lambda each: (each.what, each.start_s)):
        if merged and merged[-1].what == new.what and new.start_s <= merged[-1].end_s + 0.1:
            last = merged.pop()
            merged.append(replace(last, end_s=max(last.end_s, new.end_s)))
        else:
            merged.append(new)
    return sorted(merged, key=lambda each: each.start_s)


def find(measured: "Measurement") -> list[Interruption]:
    if (began := measured.began) is None:
        return []
    found = [*_silences(measured, began), *_pauses(measured, began)]
    for files in measured.servers:
        found += _signals(files, began)
    return _merged([each for each in found if each.start_s < (measured.runtime_s or math.inf)])


def touched(seconds: "pd.Index[float]", found: list[Interruption]) -> "pd.Series[bool]":
    """Which seconds, each known by its end, were within a second of an interruption."""
    reached = pd.Series(False, index=seconds)
    for each in found:
        reached |= (seconds > each.start_s - 1) & (seconds - 1 < each.end_s + 1)
    return reached


def doubts(found: list[Interruption]) -> Iterator[str]:
    for what in dict.fromkeys(each.what for each in found):
        alike = [each for each in found if each.what == what]
        longest = max(alike, key=lambda each: each.length_s)
        total_s = sum(each.length_s for each in alike)
        again = f" ({len(alike)} times, and {total_s:.1f} s, in all)" if alike[1:] else ""
        when = f"for about {longest.length_s:.1f} s from {longest.start_s:.0f} s on{again}"
        yield f"{what[0].upper()}{what[1:]} {when}. The rate and the latencies include that."
