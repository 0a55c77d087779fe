"""Names the cause of each stall, fall and spike, or says that the evidence singles out none."""

import bisect
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ycsb_testbed.analysis.figures.accounts import Cause, Episode
from ycsb_testbed.analysis.figures.client import TIMED
from ycsb_testbed.analysis.figures.engine import held_back
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.figures.signals import Signal
from ycsb_testbed.analysis.figures.steadiness import worst_each_second
from ycsb_testbed.analysis.figures.symptoms import Trouble, find_trouble
from ycsb_testbed.analysis.figures.target import target_of
from ycsb_testbed.analysis.judge.bottleneck import SATURATED
from ycsb_testbed.analysis.read.engines import hyperdex
from ycsb_testbed.analysis.read.engines.events import Span
from ycsb_testbed.analysis.read.spans import merged, total_s
from ycsb_testbed.model.units import format_bytes, format_latency
from ycsb_testbed.model.wording import listed

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

_ACCOUNTS_FOR = 0.5  # of the time that was lost
_RISE = 0.25  # of a share, over the calm seconds before
_LEAST_RISE_NEAR_ALL = 0.05
_TICK_WITHIN_S, _COSTLIER = 3, 3


class _Found(NamedTuple):
    cause: Cause
    words: str
    interference: bool = False


class _Phase:
    """What the rules need of the whole phase, worked out once."""

    def __init__(self, measured: "Measurement") -> None:
        self.measured = measured
        self.rates = measured.throughput.to_numpy(float)
        self.write_stops = merged(held_back(measured.engine_events, stops_only=True) or [])
        self.jvm_pauses = merged(measured.jvm_pauses or [])
        self.collector_ticks_s = hyperdex.collector_ticks_s(measured) or []


class _Scene:
    """One episode's seconds, beside the calm ones before it."""

    def __init__(self, phase: _Phase, trouble: Trouble) -> None:
        self.phase, self.trouble, self.measured = phase, trouble, phase.measured
        self.span = Span(float(trouble.during[0]), float(trouble.during[-1]) + 1)

    def now(self, signal: Signal) -> float:
        return self.measured.signals.mean(signal, self.trouble.during) or 0

    def before(self, signal: Signal) -> float | None:
        return self.measured.signals.mean(signal, self.trouble.before)

    def rose(self, signal: Signal, by: float = _RISE) -> bool:
        before = self.before(signal)
        return before is not None and self.now(signal) - before >= by

    def change(self, signal: Signal, words: Callable[[float], str] = "{:.0%}".format) -> str:
        return f"from {words(self.before(signal) or 0)} to {words(self.now(signal))}"

    def accounts_for(self, seconds: float) -> bool:
        return seconds >= _ACCOUNTS_FOR * self.trouble.lost_s

    def explained_by(self, signal: Signal, rise: float = _RISE) -> bool:
        """Whether a share of the time rose, and is enough to account for what was lost."""
        seconds = self.now(signal) * len(self.trouble.during)
        return self.rose(signal, rise) and self.accounts_for(seconds)

    def held_s(self, spans: list[Span]) -> float:
        """One slow operation was held by one of the spans, and a rate by all of them."""
        first = bisect.bisect(spans, self.span.start_s, key=lambda span: span.end_s)
        near = spans[first : bisect.bisect(spans, self.span.end_s, key=lambda span: span.start_s)]
        if self.trouble.kind == "spike":
            return max((span.end_s - span.start_s for span in near), default=0)
        return total_s(near, self.span)


def _length(seconds: float) -> str:
    return format_latency(seconds * 1e6)


def _interruption(scene: _Scene) -> _Found | None:
    for each in scene.measured.interruptions:
        if scene.accounts_for(total_s([Span(each.start_s, each.end_s)], scene.span)):
            return _Found(each.cause, f"{each.what} for about {each.length_s:.1f} s", True)
    return None


def _garbage_collection(scene: _Scene) -> _Found | None:
    if not scene.accounts_for(held_s := scene.held_s(scene.phase.jvm_pauses)):
        return None
    cause: Cause = "server-paused" if scene.measured.placement.shares_ycsbs_jvm else "client-paused"
    words = f"the JVM stood still for {_length(held_s)} to collect garbage"
    return _Found(cause, words, interference=cause == "client-paused")


def _held_back_more(scene: _Scene) -> bool:
    """Writers get their work done in the time that is left, so from 85% to 99% is a collapse."""
    left_before = 1 - (scene.before("write_stalled") or 0)
    rise = min(_RISE, max(left_before / 2, _LEAST_RISE_NEAR_ALL))
    return scene.explained_by("write_stalled", rise)


def _write_stall(scene: _Scene) -> _Found | None:
    stopped_s = scene.held_s(scene.phase.write_stops)
    is_fall = scene.trouble.kind == "fall"  # then the stops must be more than before
    if scene.accounts_for(stopped_s) and (not is_fall or scene.rose("write_stopped")):
        words = f"the engine's log shows that it stopped writes for {_length(stopped_s)}"
    elif scene.trouble.kind != "spike" and _held_back_more(scene):
        rose = scene.change("write_stalled")
        words = f"the share of time in which the engine held writers back rose {rose}"
    else:
        return None
    if scene.now("compacting") >= _ACCOUNTS_FOR:
        words += f", and compacted for {scene.now('compacting'):.0%} of the time"
    return _Found("write-stall", words)


def _cpu_taken(scene: _Scene) -> _Found | None:
    if scene.explained_by("throttled"):
        return _Found("cpu-taken", f"thermal throttling rose {scene.change('throttled')}", True)
    is_full = max(scene.now("node_cpu"), scene.now("client_cpu")) >= SATURATED
    if not (is_full and scene.explained_by("taken_cpu")):
        return None
    share = "the share of the CPUs that other processes or the hypervisor took"
    return _Found("cpu-taken", f"{share} rose {scene.change('taken_cpu')}", True)


def _memory(scene: _Scene) -> _Found | None:
    if scene.explained_by("memory_pressure"):
        rose = scene.change("memory_pressure")
        return _Found("memory", f"the share of time spent waiting for memory rose {rose}")
    met_limit = scene.before("memory_limit_hits") == 0 and scene.now("memory_limit_hits") >= 1
    was_on_disk = (scene.before("threads_waiting_for_disk") or 0) >= 1  # then little has changed
    if not met_limit or was_on_disk or scene.trouble.kind == "spike":
        return None
    hits = f"{scene.now('memory_limit_hits'):,.0f} times a second"
    reads = f"its reads went {scene.change('read_bytes', format_bytes)} a second"
    return _Found("memory", f"the server began to meet its memory limit, {hits}, and {reads}")


def _disk_wait(scene: _Scene) -> _Found | None:
    if scene.before("threads_waiting_for_disk") is None:
        if not (scene.rose("iowait_cores", 2 * _RISE) and scene.explained_by("iowait_cores")):
            return None
        rose = scene.change("iowait_cores", "{:.2f}".format)
        return _Found("disk-wait", f"the cores that waited for I/O rose {rose}")
    waiting = scene.now("threads_waiting_for_disk")
    if waiting < _ACCOUNTS_FOR:  # then it is another process that waits
        return None
    threads = f"{waiting:.1f} of the server's threads waited for the disk"
    shares: dict[Signal, str] = {
        "io_pressure": "the share of time spent waiting for I/O",
        "disk_busy": "the disk's utilisation",
    }
    for signal, name in shares.items():
        if scene.explained_by(signal):
            return _Found("disk-wait", f"{threads}, and {name} rose {scene.change(signal)}")
    # A disk that is always busy can still grow slower.
    is_full = scene.now("disk_busy") >= SATURATED and scene.trouble.kind != "spike"
    if is_full and scene.rose("writes_queued", max(scene.before("writes_queued") or 0, 2 * _RISE)):
        rose = scene.change("writes_queued", "{:.1f}".format)
        return _Found("disk-wait", f"{threads}, where the queue of writes rose {rose}")
    if scene.trouble.kind == "stall" and scene.now("server_cores") < 0.1 and waiting >= 1:
        queue = f"{scene.now('reads_queued'):.1f} reads and {scene.now('writes_queued'):.1f} writes"
        return _Found("disk-wait", f"{threads}, which had {queue} queued")
    return _slower_reads(scene, threads) if scene.trouble.kind == "fall" else None


def _slower_reads(scene: _Scene, threads: str) -> _Found | None:
    """For a server that waited all the time before, too, as under a limit on its reads."""
    waited_before = scene.before("threads_waiting_for_disk") or 0
    waits_as_much = scene.now("threads_waiting_for_disk") >= max(1, SATURATED * waited_before)
    if not waits_as_much or scene.now("read_bytes") >= (scene.before("read_bytes") or 0) / 2:
        return None
    fell = scene.change("read_bytes", format_bytes)
    return _Found("disk-wait", f"{threads}, and what it read fell {fell} a second")


def _compaction(scene: _Scene) -> _Found | None:
    """It must begin with the episode, and have something to compete for."""
    if not (scene.rose("compacting", 2 * _RISE) and scene.explained_by("compacting")):
        return None
    words = f"the share of time in which the engine compacted rose {scene.change('compacting')}"
    if scene.now("node_cpu") >= SATURATED:
        return _Found("compaction", f"{words}, with the CPUs {scene.now('node_cpu'):.0%} busy")
    if scene.now("disk_busy") >= SATURATED or _disk_wait(scene):
        moved = format_bytes(scene.now("read_bytes") + scene.now("written_bytes"))
        return _Found("compaction", f"{words}, and it kept the disk busy with {moved} a second")
    return None


def _collector(scene: _Scene) -> _Found | None:
    trouble, rates = scene.trouble, scene.phase.rates
    ticks_s = scene.phase.collector_ticks_s
    ticks_s = [at_s for at_s in ticks_s if -1 <= trouble.start - at_s <= _TICK_WITHIN_S]
    if trouble.kind == "spike" or not ticks_s or not (cores := scene.before("server_cores")):
        return None
    was_s = cores / max(rates[trouble.before].mean(), 1)
    is_s = scene.now("server_cores") / max(rates[trouble.during].mean(), 1)
    if is_s < _COSTLIER * was_s or scene.now("server_cores") < cores / 2:
        return None
    tick = f"it began as the timer of HyperDex's collector ticked, at {ticks_s[0]:.0f} s"
    cost = f"the daemon's CPU time for an operation rose from {_length(was_s)} to {_length(is_s)}"
    return _Found("compaction", f"{tick}, and {cost}")


def _unexplained(scene: _Scene) -> _Found:
    seen = []
    if scene.before("node_cpu") is not None:
        seen.append(f"the data node's CPU use went {scene.change('node_cpu')}")
    if scene.before("server_cores") is not None:
        seen.append(f"the server's {scene.change('server_cores', '{:.2f}'.format)} cores")
    if scene.before("disk_busy") is not None:
        seen.append(f"the disk's utilisation {scene.change('disk_busy')}")
    return _Found("unknown", "no cause stands out" + (f", though {listed(seen)}" if seen else ""))


def _cause(scene: _Scene) -> _Found:
    if found := _interruption(scene) or _garbage_collection(scene):
        return found
    # Each of these brings about those after it.
    own = _collector(scene) or _write_stall(scene) or _memory(scene) or _compaction(scene)
    own, taken = own or _disk_wait(scene), _cpu_taken(scene)
    if own and taken:
        both = f"two causes fit, since {own.words}, but also {taken.words}"
        return _Found("unknown", both, interference=True)
    return own or taken or _unexplained(scene)


def explained(measured: "Measurement", troubles: list[Trouble]) -> list[Episode]:
    phase, found = _Phase(measured), []
    for trouble in troubles:
        cause, words, interference = _cause(_Scene(phase, trouble))
        evidence = f"{trouble.symptom}: {words}."
        when = trouble.start, trouble.end
        found.append(Episode(trouble.kind, *when, cause, evidence, interference))
    return found


def episodes(measured: "Measurement", summary: PhaseSummary) -> list[Episode] | None:
    """None for a phase in which YCSB did nothing."""
    if not measured.histograms:
        return None
    # After a stall, a paced client catches up. The end of that burst is no fall.
    rates = np.minimum(measured.throughput.to_numpy(float), target_of(measured.phase) or np.inf)
    max_us, p99_us = (
        worst_each_second(measured, TIMED, column, len(rates) + 1)[:-1]
        for column in ("max_us", "p99_us")
    )
    fell_at_s = summary.steadiness.fell_at_s if summary.steadiness else None
    return explained(measured, find_trouble(rates, max_us, p99_us, fell_at_s))
