"""How much work a phase will do, how long that takes, and how much disk a plan needs."""

import math
from collections.abc import Mapping
from typing import Any

from ycsb_testbed.model.manifest import Phase

# Operations a second. The typical rates give durations; a disk must also be enough for the highest.
_FROM_MEMORY, _FROM_SSD, _FROM_HARD_DISK = 20_000, 4000, 120
_HIGHEST_FOR_A_THREAD, _HIGHEST_FOR_A_THREAD_IN_PROCESS = 100_000, 500_000
_LOADED_BYTES_S = 60e6


def _paced(phase: Phase, rate: float) -> float:
    return min(rate, int(phase.properties.get("target", 0)) or rate)


def operations_at(phase: Phase, rate: float) -> int:
    """What the phase gets done on a system that is capable of this rate."""
    return int(min(phase.operations or 0, _paced(phase, rate) * (phase.time_limit_s or math.inf)))


def most_operations(phase: Phase, clients: int, in_process: bool) -> int:
    threads = int(phase.properties["threadcount"]) * clients
    return operations_at(phase, threads * (_HIGHEST_FOR_A_THREAD_IN_PROCESS if in_process else _HIGHEST_FOR_A_THREAD))


def typical_rate(phase: Phase, fits_in_memory: bool, hard_disk: bool = False) -> int:
    if fits_in_memory:
        return _FROM_MEMORY
    return phase.settings.read_iops or (_FROM_HARD_DISK if hard_disk else _FROM_SSD)


def rough_duration_s(phases: list[Phase], survey: Mapping[str, Any]) -> float:
    """From typical rates: good to a factor of about three."""
    hard_disk = survey["rotational"] and not survey["device"].startswith("/dev/vd")
    seconds = 0.0
    for phase in phases:
        data_bytes = phase.disk_bytes / (2 if phase.disk_bytes < 8 << 30 else 1)
        operations = phase.operations or 0
        if phase.kind == "load":
            rate = _FROM_MEMORY
            unpaced_s = operations / rate + data_bytes / _LOADED_BYTES_S
        else:
            rate = typical_rate(phase, data_bytes < (phase.memory or survey["memory_bytes"]), hard_disk)
            unpaced_s = operations / rate
        measured_s = min(max(unpaced_s, operations / _paced(phase, rate)), phase.time_limit_s or math.inf)
        seconds += phase.warmup_reads / rate + measured_s + phase.settings.quiet_window_s + 6
    return seconds


def peak_disk(phases: list[Phase], held: Mapping[str, int]) -> int:
    """The most that the phases add to what each system's directory already holds."""
    sizes, peak = dict(held), 0
    for phase in phases:
        # A run does not enlarge a loop device.
        if phase.kind == "load" or not phase.settings.own_disk or phase.system not in sizes:
            sizes[phase.system] = phase.disk_bytes
        peak = max(peak, sum(sizes.values()) - sum(held.values()))
        if phase.discard:
            sizes[phase.system] = 0
    return peak
