"""How long phases will take: at the rates of earlier ones that were alike, or at assumed rates."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from ycsb_testbed.collect.protocol import HostFacts
from ycsb_testbed.model.manifest import Expected, Manifest, Phase
from ycsb_testbed.planning import estimates, volatile
from ycsb_testbed.planning.access import BATCH
from ycsb_testbed.planning.capacity import typical_steps
from ycsb_testbed.planning.rounds import Series
from ycsb_testbed.planning.shape import mean_record_bytes, mix

_FROM_MEMORY_IN_PROCESS = 200_000  # operations a second
_SSD_BYTES_S = 100e6
# On a hard disk. An LSM tree compacts what it has flushed, and each flush costs seeks.
_WRITTEN_BYTES_S, _COMPACTED_BYTES_S, _FLUSH_S = 12e6, 4e6, 0.1
_COPIED_BYTES_S = 30e6
_LSM_SETTLING = 0.1  # of the time that its load took
_ORCHESTRATION_S, _REHEARSAL_S = 3, 4  # of each phase
_LSM_READERS = {"leveldb", "leveldb-fork", "rocksdb"}
_OF_THE_KEYS = ("requestdistribution", "zipfianconstant", "keyranges", "hotsetperiod", "trace")
_DECIDE_THE_RATE = ("threadcount", "target", BATCH)
_OF_OUR_MACHINE = "a round figure from the test-bed's own measurements on 2 cores"
_OF_THE_MODEL = "a round figure from the test-bed's modelled 7,200 rpm disk"
_OF_SYMAS = "a round figure from the runs that Symas Corp. published in 2013"


@dataclass(frozen=True)
class Pace:
    rate_ops_s: float
    settling_share: float  # the time of the work that is left after YCSB, over YCSB's
    source: str
    records: int | None = None  # of the database for which it is known. None if it is assumed


# What a phase that was alike achieved, and whether its data fitted in memory.
Earlier = Callable[[Phase], tuple[Pace, bool] | None]


def likeness(manifest: Manifest, phase: Phase) -> object:
    """Phases that agree in this, and in `overflow`, go at about the same rate on the same hosts."""
    properties, settings = phase.properties, phase.settings
    return (
        (manifest.systems[phase.system].name, manifest.description_of(phase).placement),
        (phase.creates_database, mean_record_bytes(manifest, phase)),
        [properties.get(key, "0") for key in _DECIDE_THE_RATE],
        phase.creates_database or (mix(properties), [properties.get(key) for key in _OF_THE_KEYS]),
        (settings.disk_model, settings.read_iops, settings.durability, phase.engine.get("sync")),
    )


def overflow(manifest: Manifest, phase: Phase, survey: HostFacts) -> float:
    """Its data over its memory."""
    return estimates.payload_bytes(manifest, phase) / (phase.memory or survey["memory_bytes"])


def _is_on_hard_disk(phase: Phase, survey: HostFacts) -> bool:
    return estimates.is_hard_disk(survey) or bool(phase.settings.disk_model)


def _from_memory(manifest: Manifest, phase: Phase) -> int:
    is_direct = manifest.description_of(phase).placement.shares_ycsbs_jvm
    return _FROM_MEMORY_IN_PROCESS if is_direct else estimates.typical_rate(phase, True)


def _assumed_of_a_load(manifest: Manifest, load: Phase, survey: HostFacts) -> Pace:
    buffer_bytes = load.engine.get("write_buffer")
    has_buffer = isinstance(buffer_bytes, int) and buffer_bytes > 0
    is_lsm = has_buffer or not _LSM_READERS.isdisjoint(manifest.systems[load.system].engine_readers)
    bytes_s, disk, origin, flushing = _SSD_BYTES_S, "an SSD", _OF_OUR_MACHINE, 0.0
    if _is_on_hard_disk(load, survey):
        bytes_s = _COMPACTED_BYTES_S if is_lsm else _WRITTEN_BYTES_S
        disk, origin = "a hard disk", _OF_THE_MODEL
        flushing = _FLUSH_S / int(buffer_bytes or 1) if has_buffer else 0
    record_bytes = estimates.payload_bytes(manifest, load) / (load.records or 1)
    each_s = 1 / _from_memory(manifest, load) + record_bytes * (1 / bytes_s + flushing)
    source = f"assumed for {bytes_s / 1e6:.0f} MB/s of records onto {disk}, {origin}"
    return Pace(1 / each_s, _LSM_SETTLING * is_lsm, source)


def _assumed(manifest: Manifest, phase: Phase, survey: HostFacts) -> Pace:
    if phase.creates_database:
        return _assumed_of_a_load(manifest, phase, survey)
    if overflow(manifest, phase, survey) < 1:
        source = f"assumed for data that fits in memory, {_OF_OUR_MACHINE}"
        return Pace(_from_memory(manifest, phase), 0, source)
    hard_disk = _is_on_hard_disk(phase, survey)
    rate = estimates.typical_rate(phase, fits_in_memory=False, hard_disk=hard_disk)
    if rate == phase.settings.read_iops:
        return Pace(rate, 0, "assumed from read_iops")
    disk = "a hard disk" if hard_disk else "an SSD"
    return Pace(rate, 0, f"assumed for data larger than memory on {disk}, {_OF_SYMAS}")


def pace_of(manifest: Manifest, phase: Phase, survey: HostFacts, earlier: Earlier) -> Pace:
    pace, fits = _assumed(manifest, phase, survey), overflow(manifest, phase, survey) < 1
    if found := earlier(phase):
        measured, fitted = found
        # Outgrowing the memory makes nothing faster, and that is all that a small phase can tell.
        if fitted == fits or (measured.rate_ops_s < pace.rate_ops_s) == fitted:
            pace = measured
        else:
            unlike = "fitted in memory" if fitted else "did not fit in memory"
            pace = replace(pace, source=f"{pace.source} (earlier results {unlike}, unlike this)")
    if 0 < (target := int(phase.properties.get("target", 0))) < pace.rate_ops_s:
        return Pace(target, 0, "the target rate", phase.records)
    return pace


def expected(manifest: Manifest, phase: Phase, survey: HostFacts, pace: Pace) -> Expected:
    total, settings = Expected(), phase.settings
    window_s = max(settings.quiet_window_s, manifest.description_of(phase).background_period_s)
    copied_bytes_s = _COPIED_BYTES_S if _is_on_hard_disk(phase, survey) else _SSD_BYTES_S
    # A warm-up only reads, and is not held to the target.
    warmup_rate = max(pace.rate_ops_s, _assumed(manifest, phase, survey).rate_ops_s)
    refills = not phase.creates_database and volatile.is_volatile(manifest, phase)
    for step in typical_steps(phase):
        limit_s = step.crash.within_s if step.crash else step.time_limit_s or math.inf
        measuring_s = min((step.operations or 0) / pace.rate_ops_s, limit_s)
        total.measuring_s += measuring_s
        total.settling_s += min(
            measuring_s * pace.settling_share + window_s, settings.settle_timeout_s
        )
        total.preparing_s += (
            _ORCHESTRATION_S
            + _REHEARSAL_S * bool(settings.warm_client)
            + step.restores * estimates.payload_bytes(manifest, step) / copied_bytes_s
            + (step.warmup_reads + refills * (step.records or 0)) / warmup_rate
        )
    if phase.until and phase.stands_for_rounds:  # at worst, they use up the budget
        share_s = phase.until.budget_s / len(Series(manifest, phase).stand_ins)
        times = max(share_s / total.total_s, 1)
        return Expected(**{part: times * took_s for part, took_s in total})
    return total


def forecast(
    manifest: Manifest,
    phases: Iterable[Phase],
    survey: HostFacts,
    earlier: Earlier = lambda _: None,
) -> list[tuple[Phase, Pace]]:
    """Sets what is expected of each phase, and returns the pace that this rests on."""
    paces = [(phase, pace_of(manifest, phase, survey, earlier)) for phase in phases]
    for phase, pace in paces:
        phase.expected = expected(manifest, phase, survey, pace)
    return paces


def total_s(phases: Iterable[Phase]) -> float | None:
    """None for a plan of an earlier release, which kept no estimates."""
    each = [phase.expected for phase in phases]
    return sum(one.total_s for one in each if one) if all(each) else None
