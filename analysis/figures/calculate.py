"""Works out a phase's figures, and says what was measured."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ycsb_testbed.analysis.figures import client, costs, engine, machine, settling
from ycsb_testbed.analysis.figures.imported import Imported
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.figures.steadiness import steadiness
from ycsb_testbed.analysis.figures.steady_state import steady_from_s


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
        read_ahead_kb=server.read_ahead_kb,  # what the disk had, whether or not the phase set it
        disk_model=phase.settings.disk_model,
        profiled=phase.settings.profile,
        engine_options=_engine_options(measured),
    )


def figures_of(measured: Measurement) -> PhaseSummary:
    """Not yet judged."""
    if isinstance(measured, Imported):
        return measured.figures()
    summary = _described(measured)
    if not measured.kind.is_timed:
        return summary
    client.add_counts(measured, summary)
    client.add_latencies(measured, summary)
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
