"""Works out a phase's figures, and says what was measured."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ycsb_testbed.analysis.figures import costs, engine, machine, settling
from ycsb_testbed.analysis.figures.imported import Imported
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import Latency, PhaseSummary
from ycsb_testbed.analysis.figures.steadiness import steadiness, steady_from_s
from ycsb_testbed.analysis.read.throughput import INTENDED
from ycsb_testbed.analysis.unknowns import over


class ProbeReader(NamedTuple):
    """It runs for every timed phase, even if skipped or old, so its files may be missing."""

    add_figures: Callable[[Measurement, PhaseSummary], None]
    files: tuple[str, ...] = ()  # a phase is invalid if one of these was lost or altered


# Each finds YCSB's figures and the totals in the summary, and those of the readers before it.
PROBE_READERS = [
    ProbeReader(machine.add_account),
    ProbeReader(engine.add_mdb_stat, (engine.MDB_STAT,)),
    ProbeReader(engine.add_latencies),
    ProbeReader(engine.add_account),
    ProbeReader(machine.add_thread_cpu),
]


def _said_at_start(measured: Measurement, pattern: str) -> list[re.Match[str]]:
    logs = [f"{step.name}.{stream}" for step in measured.system.start for stream in ("err", "out")]
    output = "\n".join(map(measured.servers[0].head, logs)) if pattern else ""
    return list(re.finditer(pattern, output, re.MULTILINE)) if output else []


def _version(measured: Measurement) -> str | None:
    found = _said_at_start(measured, measured.system.version)
    return found[0][found[0].lastindex or 0] if found else None


def _engine_options(measured: Measurement) -> dict[str, str] | None:
    found = _said_at_start(measured, measured.system.options_shown)
    return {each[1]: each[2] for each in found if each.re.groups == 2} or None


def _idle_before_s(measured: Measurement) -> float | None:
    earlier = measured.collected_before
    ended = measured.sibling(earlier[-1]).hosts[0].record.get("ended") if earlier else None
    began = measured.hosts[0].record.get("began")
    return began - ended if began and ended else None


def _described(measured: Measurement) -> PhaseSummary:
    phase, server = measured.phase, measured.servers[0]
    earlier_jobs = server.record.get("earlier_runs", [])
    return PhaseSummary(
        id=phase.id,
        system=phase.system,
        title=measured.system.title,
        via=measured.system.via,
        version=_version(measured),
        assertions=phase.has_assertions,
        phase=phase.kind,
        experiment=phase.experiment,
        sweep=phase.sweep,
        turn=phase.turn,
        repeat=phase.repeat,
        records=phase.records,
        threads=int(phase.properties["threadcount"]) * len(measured.clients),
        load=phase.load,
        earlier_runs=[job.rpartition("/")[2] for job in earlier_jobs],
        warmup_s=measured.hosts[0].record.get("warmup_s"),
        idle_before_s=_idle_before_s(measured),
        memory_limit_bytes=phase.memory,
        read_ahead_kb=server.setup.get("read_ahead_kb"),  # the disk's, whoever set it
        disk_model=phase.settings.disk_model,
        profiled=phase.settings.profile,
        engine_options=_engine_options(measured),
    )


def _add_counts(measured: Measurement, summary: PhaseSummary) -> None:
    summary.runtime_s = measured.runtime_s
    if not summary.runtime_s:
        return
    by_operation = measured.returns.values()
    counted_twice = sum(files.auxiliary("READ-MODIFY-WRITE") for files in measured.clients)
    failures = sum(codes.total() - codes["OK"] for codes in by_operation)
    summary.operations = sum(codes.total() for codes in by_operation) - counted_twice
    summary.failed = min(failures, summary.operations)
    summary.throughput_ops_s = over(summary.operations, summary.runtime_s)
    summary.goodput_ops_s = over(summary.succeeded, summary.runtime_s)


def _add_latencies(measured: Measurement, summary: PhaseSummary) -> None:
    intended: dict[str, Latency] = {}
    for name, times in measured.histograms.items():
        latencies = intended if name.startswith(INTENDED) else summary.latency
        figures = times.count, times.min_us, times.mean_us, times.max_us, times.percentile
        latencies[name.removeprefix(INTENDED)] = Latency.from_percentiles(*figures)
    summary.intended_latency = intended or None
    summary.latency_corrected = bool(intended)


def figures_of(measured: Measurement) -> PhaseSummary:
    """Not yet judged."""
    if isinstance(measured, Imported):
        return measured.figures()
    summary = _described(measured)
    if not measured.kind.is_timed:
        return summary
    _add_counts(measured, summary)
    _add_latencies(measured, summary)
    summary.steadiness = steadiness(measured.throughput, measured.interrupted)
    # The last operations end after the time is up.
    rates = np.asarray(measured.throughput, np.float64)[: measured.phase.time_limit_s or None]
    summary.steady_from_s = steady_from_s(rates)
    settling.add_figures(measured, summary)
    costs.add_totals(measured, summary)
    for reader in PROBE_READERS:
        reader.add_figures(measured, summary)
    costs.add_amplification(measured, summary)  # after the readers, which may know a total better
    return summary
