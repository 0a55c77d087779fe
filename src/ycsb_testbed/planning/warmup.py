"""What comes before YCSB's clock starts: a rehearsal, and a run's untimed reads."""

import math

from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.planning import estimates

_MOST_READS = 100_000
_PLANNED_S = 120  # at the disk's typical rate
_LEAST_TIMEOUT_S, _SLOWEST = 600, 5
_PAGE_BYTES, _TURNOVERS = 4096, 2  # more reads than fill a cache twice no longer change it


def warms_binding(manifest: Manifest, phase: Phase) -> bool:
    """Whether a rehearsal is sure to cover the binding too. See StandIn.java."""
    system = manifest.description_of(phase)
    is_ours = system.binding.startswith("testbed.") and system.placement.can_rehearse
    return bool(phase.settings.warm_client) and is_ours


def _for_a_cut_run(run: Phase, memory: int) -> int:
    """A miniature that is cut short stands for the middle of its run, not for the cold start."""
    left_out = run.full_operations // run.scale - (run.operations or 0)
    return min(left_out // 2, _TURNOVERS * memory // _PAGE_BYTES)


def plan_warmup(run: Phase, payload_bytes: int, memory: int, hard_disk: bool) -> None:
    """Depends on nothing but the workload, memory and disk, so that every system gets the same."""
    disk_rate = estimates.typical_rate(run, fits_in_memory=False, hard_disk=hard_disk)
    rate = disk_rate
    run.warmup_keys = run.properties.get("requestdistribution", "uniform")
    if run.settings.warmup:
        run.warmup_reads = run.settings.warmup
    elif payload_bytes < memory / 2:
        # Left partly cold, data that fits would favour whichever engine reads further ahead.
        run.warmup_reads, run.warmup_keys = run.records or 0, "sequential"
        rate = estimates.typical_rate(run, fits_in_memory=True)
    else:
        run_rate = estimates.typical_rate(run, payload_bytes < memory, hard_disk)
        in_the_run = estimates.operations_at(run, run_rate)
        most = min(disk_rate * _PLANNED_S, _MOST_READS)
        run.warmup_reads = min(in_the_run, most)
        if run.is_true_to_scale:
            run.warmup_reads = min(in_the_run, most // run.scale) + _for_a_cut_run(run, memory)
    # The count keeps the systems alike. The time-out is for a disk that is slower than it looked.
    generous_s = max(_LEAST_TIMEOUT_S, _SLOWEST * run.warmup_reads / rate)
    run.settings.warmup_timeout_s = run.settings.warmup_timeout_s or generous_s


def warmup_properties(run: Phase, walks: list[range]) -> dict[str, str]:
    """For WarmUp.java. `walks` has each client's share of the keys."""
    properties = {"warmup.reads": str(run.warmup_reads)}
    if run.settings.warmup_timeout_s:
        properties["warmup.seconds"] = str(run.settings.warmup_timeout_s)
    if run.warmup_keys != "sequential":
        return properties
    # A walk that had been going round would have just read its last keys, and not its next.
    each = math.ceil(run.warmup_reads / len(walks))
    ends = [walk[-each:] for walk in walks]
    ranges = ",".join(f"{end.start}-{end.stop}" for end in ends if end)
    return properties | {"warmup.ranges": ranges}
