"""Names the cause of each stall, fall and spike, or says that the evidence singles out none."""

import bisect
from typing import NamedTuple

import numpy as np

from ycsb_testbed.analysis.facts import Fact, fact
from ycsb_testbed.analysis.figures.accounts import Cause, Episode
from ycsb_testbed.analysis.figures.engine import collector_ticks_s
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.figures.signals import Signal
from ycsb_testbed.analysis.figures.steadiness import worst_each_second
from ycsb_testbed.analysis.figures.symptoms import Symptom, find_symptoms
from ycsb_testbed.analysis.figures.target import target_of
from ycsb_testbed.analysis.judge.bottleneck import HARDLY_READ, SATURATED
from ycsb_testbed.analysis.read.engines.logs import held_back
from ycsb_testbed.analysis.read.spans import Span, merged, total_s
from ycsb_testbed.analysis.read.throughput import TIMED

_ACCOUNTS_FOR = 0.5  # of the time that was lost
_RISE = 0.25  # of a share, over the calm seconds before
_LEAST_RISE_NEAR_ALL = 0.05
_LEAST_EXTRA_S = 0.05  # the kernel's counts of waiting vary by less than this from second to second
_TICK_WITHIN_S, _COSTLIER = 3, 3
_PAUSED: dict[str, Cause] = {"client-paused": "client-paused", "server-frozen": "server-paused"}


class _Found(NamedTuple):
    cause: Cause
    evidence: Fact
    interference: bool = False


class _Phase:
    """What the rules need of the whole phase, worked out once."""

    def __init__(self, measured: Measurement) -> None:
        self.measured = measured
        self.rates = measured.throughput.to_numpy(float)
        self.write_stops = merged(held_back(measured.engine_events, stops_only=True) or [])
        self.jvm_pauses = merged(measured.jvm_pauses or [])
        self.collector_ticks_s = collector_ticks_s(measured) or []


class _Scene:
    """One episode's seconds, beside the calm ones before it."""

    def __init__(self, phase: _Phase, symptom: Symptom) -> None:
        self.phase, self.symptom, self.measured = phase, symptom, phase.measured
        self.span = Span(float(symptom.during[0]), float(symptom.during[-1]) + 1)

    def now(self, signal: Signal) -> float:
        return self.measured.signals.mean(signal, self.symptom.during) or 0

    def before(self, signal: Signal) -> float | None:
        return self.measured.signals.mean(signal, self.symptom.before)

    def rose(self, signal: Signal, by: float = _RISE) -> bool:
        before = self.before(signal)
        return before is not None and self.now(signal) - before >= by

    def change(self, signal: Signal) -> dict[str, float]:
        return {"before": self.before(signal) or 0, "now": self.now(signal)}

    def accounts_for(self, seconds: float) -> bool:
        return seconds >= _ACCOUNTS_FOR * self.symptom.lost_s

    def explained_by(self, signal: Signal, rise: float = _RISE) -> bool:
        """Whether a share of the time rose, and is enough to account for what was lost."""
        seconds = self.now(signal) * len(self.symptom.during)
        return self.rose(signal, rise) and self.accounts_for(seconds)

    def extra_s(self, signal: Signal) -> float:
        """The time beyond the usual, if that is at least as much again and accounts for a spike."""
        if self.symptom.kind != "spike" or (before := self.before(signal)) is None:
            return 0
        extra_s = (self.now(signal) - before) * len(self.symptom.during)
        return extra_s * (extra_s >= max(before, _LEAST_EXTRA_S) and self.accounts_for(extra_s))

    def held_s(self, spans: list[Span]) -> float:
        """One slow operation was held by one of the spans, and a rate by all of them."""
        first = bisect.bisect(spans, self.span.start_s, key=lambda span: span.end_s)
        near = spans[first : bisect.bisect(spans, self.span.end_s, key=lambda span: span.start_s)]
        if self.symptom.kind == "spike":
            return max((span.end_s - span.start_s for span in near), default=0)
        return total_s(near, self.span)


def _interruption(scene: _Scene) -> _Found | None:
    for each in scene.measured.interruptions:
        if scene.accounts_for(total_s([Span(each.start_s, each.end_s)], scene.span)):
            what = fact("interrupted", what=each.as_fact, length_s=each.length_s)
            return _Found(_PAUSED.get(each.what, "unknown"), what, True)
    return None


def _garbage_collection(scene: _Scene) -> _Found | None:
    if not scene.accounts_for(held_s := scene.held_s(scene.phase.jvm_pauses)):
        return None
    paused = fact("garbage-collection", length_s=held_s)
    if scene.measured.placement.shares_ycsbs_jvm:
        return _Found("server-paused", paused)
    return _Found("client-paused", paused, interference=True)


def _held_back_more(scene: _Scene) -> bool:
    """Writers get their work done in the time that is left, so from 85% to 99% is a collapse."""
    left_before = 1 - (scene.before("write_stalled") or 0)
    rise = min(_RISE, max(left_before / 2, _LEAST_RISE_NEAR_ALL))
    return scene.explained_by("write_stalled", rise)


def _write_stall(scene: _Scene) -> _Found | None:
    stopped_s = scene.held_s(scene.phase.write_stops)
    is_fall = scene.symptom.kind == "fall"  # then the stops must be more than before
    if scene.accounts_for(stopped_s) and (not is_fall or scene.rose("write_stopped")):
        held = fact("writes-stopped", length_s=stopped_s)
    elif scene.symptom.kind != "spike" and _held_back_more(scene):
        held = fact("held-back-more", **scene.change("write_stalled"))
    else:
        return None
    if scene.now("compacting") >= _ACCOUNTS_FOR:
        held = fact("and-compacted", held=held, share=scene.now("compacting"))
    return _Found("write-stall", held)


def _cpu_taken(scene: _Scene) -> _Found | None:
    if scene.explained_by("throttled"):
        return _Found("cpu-taken", fact("throttling-rose", **scene.change("throttled")), True)
    is_full = max(scene.now("node_cpu"), scene.now("client_cpu")) >= SATURATED
    if not (is_full and scene.explained_by("taken_cpu")):
        return None
    return _Found("cpu-taken", fact("others-took-more", **scene.change("taken_cpu")), True)


def _memory(scene: _Scene) -> _Found | None:
    if scene.explained_by("memory_pressure"):
        return _Found("memory", fact("memory-wait-rose", **scene.change("memory_pressure")))
    met_limit = scene.before("memory_limit_hits") == 0 and scene.now("memory_limit_hits") >= 1
    was_on_disk = (scene.before("threads_waiting_for_disk") or 0) >= 1  # then little has changed
    if not met_limit or was_on_disk or scene.symptom.kind == "spike":
        return None
    hits = scene.now("memory_limit_hits")
    return _Found("memory", fact("met-memory-limit", hits=hits, **scene.change("read_bytes")))


def _disk_wait(scene: _Scene) -> _Found | None:
    if scene.before("threads_waiting_for_disk") is None:
        if not (scene.rose("iowait_cores", 2 * _RISE) and scene.explained_by("iowait_cores")):
            return None
        return _Found("disk-wait", fact("io-wait-rose", **scene.change("iowait_cores")))
    waiting = scene.now("threads_waiting_for_disk")
    if waiting < _ACCOUNTS_FOR:  # then it is another process that waits
        return None
    how = _how_the_disk_slowed(scene, waiting)
    return _Found("disk-wait", fact("waited-for-disk", threads=waiting, how=how)) if how else None


def _how_the_disk_slowed(scene: _Scene, waiting: float) -> Fact | None:
    if scene.explained_by("io_pressure"):
        return fact("io-pressure-rose", **scene.change("io_pressure"))
    if scene.explained_by("disk_busy"):
        return fact("utilisation-rose", **scene.change("disk_busy"))
    # A disk that is always busy can still grow slower.
    is_full = scene.now("disk_busy") >= SATURATED and scene.symptom.kind != "spike"
    if is_full and scene.rose("writes_queued", max(scene.before("writes_queued") or 0, 2 * _RISE)):
        return fact("write-queue-rose", **scene.change("writes_queued"))
    if scene.symptom.kind == "stall" and scene.now("server_cores") < 0.1 and waiting >= 1:
        return fact("queued", reads=scene.now("reads_queued"), writes=scene.now("writes_queued"))
    return _slower_reads(scene) if scene.symptom.kind == "fall" else None


def _slower_reads(scene: _Scene) -> Fact | None:
    """For a server that waited all the time before, too, as under a limit on its reads."""
    waited_before = scene.before("threads_waiting_for_disk") or 0
    waits_as_much = scene.now("threads_waiting_for_disk") >= max(1, SATURATED * waited_before)
    if not waits_as_much or scene.now("read_bytes") >= (scene.before("read_bytes") or 0) / 2:
        return None
    return fact("reads-fell", **scene.change("read_bytes"))


def _compaction(scene: _Scene) -> _Found | None:
    """It must begin with the episode, and have something to compete for."""
    if not (scene.rose("compacting", 2 * _RISE) and scene.explained_by("compacting")):
        return None
    rose = fact("compacting-rose", **scene.change("compacting"))
    if (busy := scene.now("node_cpu")) >= SATURATED:
        return _Found("compaction", fact("with-busy-cpus", rose=rose, share=busy))
    if scene.now("disk_busy") >= SATURATED or _disk_wait(scene):
        moved = scene.now("read_bytes") + scene.now("written_bytes")
        return _Found("compaction", fact("with-busy-disk", rose=rose, bytes_s=moved))
    return None


def _collector(scene: _Scene) -> _Found | None:
    symptom, rates = scene.symptom, scene.phase.rates
    ticks_s = scene.phase.collector_ticks_s
    ticks_s = [at_s for at_s in ticks_s if -1 <= symptom.start - at_s <= _TICK_WITHIN_S]
    if symptom.kind == "spike" or not ticks_s or not (cores := scene.before("server_cores")):
        return None
    was_s = cores / max(rates[symptom.before].mean(), 1)
    is_s = scene.now("server_cores") / max(rates[symptom.during].mean(), 1)
    if is_s < _COSTLIER * was_s or scene.now("server_cores") < cores / 2:
        return None
    return _Found("compaction", fact("collector-tick", at_s=ticks_s[0], before=was_s, now=is_s))


def _brief_wait(scene: _Scene) -> _Found | None:
    """A spike is too short for a look once a second, but the kernel adds up all waiting."""
    if extra_s := scene.extra_s("memory_pressure"):
        return _Found("memory", fact("waited-for-reclaim", extra_s=extra_s))
    read, written = scene.now("read_bytes"), scene.now("written_bytes")
    queued, dirty = scene.now("writes_queued"), scene.now("dirty_bytes")
    writes_back = read < HARDLY_READ * written and dirty >= written and queued >= _ACCOUNTS_FOR
    # Pressure is averaged over the CPUs, so one waiting reader shows better in the disk's queue.
    read_s = scene.extra_s("reads_queued") * writes_back
    extra_s = max(scene.extra_s("io_pressure"), read_s)
    if not (extra_s and (read or written)):  # without I/O of the server's, it was another's wait
        return None
    waited = fact("waited-briefly", extra_s=extra_s)
    if not writes_back:
        return _Found("disk-wait", waited)
    behind = fact("behind-write-back", waited=waited, queued=queued, dirty=dirty, read=bool(read_s))
    return _Found("write-back", behind)


def _unexplained(scene: _Scene) -> _Found:
    seen = []
    if scene.before("node_cpu") is not None:
        seen.append(fact("node-cpu-went", **scene.change("node_cpu")))
    if scene.before("server_cores") is not None:
        seen.append(fact("server-cores-went", **scene.change("server_cores")))
    if scene.before("disk_busy") is not None:
        seen.append(fact("utilisation-went", **scene.change("disk_busy")))
    return _Found("unknown", fact("no-cause", seen=seen))


def _cause(scene: _Scene) -> _Found:
    if found := _interruption(scene) or _garbage_collection(scene):
        return found
    # Each of these brings about those after it.
    own = _collector(scene) or _write_stall(scene) or _memory(scene) or _compaction(scene)
    own, taken = own or _brief_wait(scene) or _disk_wait(scene), _cpu_taken(scene)
    if own and taken:
        both = fact("two-causes", own=own.evidence, outside=taken.evidence)
        return _Found("unknown", both, interference=True)
    return own or taken or _unexplained(scene)


def explained(measured: Measurement, symptoms: list[Symptom]) -> list[Episode]:
    phase, found = _Phase(measured), []
    for symptom in symptoms:
        cause, why, interference = _cause(_Scene(phase, symptom))
        evidence = fact("episode", seen=symptom.seen, why=why)
        when = symptom.start, symptom.end
        found.append(Episode(symptom.kind, *when, cause, evidence, interference))
    return found


def episodes(measured: Measurement, summary: PhaseSummary) -> list[Episode] | None:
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
    return explained(measured, find_symptoms(rates, max_us, p99_us, fell_at_s))
