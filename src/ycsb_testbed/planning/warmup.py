"""The untimed reads before a run: how many, and of which keys."""

import math

from ycsb_testbed.model.manifest import Phase
from ycsb_testbed.planning import estimates

_MOST_READS = 100_000


def plan_warmup(run: Phase, payload_bytes: int, memory: int) -> None:
    """Depends on nothing but the workload and the memory, so that every system gets the same."""
    run.warmup_keys = run.properties.get("requestdistribution", "uniform")
    if run.settings.warmup:
        run.warmup_reads = run.settings.warmup
    elif payload_bytes < memory / 2:
        # Left partly cold, data that fits would favour whichever engine reads further ahead.
        run.warmup_reads, run.warmup_keys = run.records or 0, "sequential"
    else:
        rate = estimates.typical_rate(run, fits_in_memory=payload_bytes < memory)
        run.warmup_reads = min(estimates.operations_at(run, rate), _MOST_READS)


def warmup_properties(run: Phase, walks: list[range]) -> dict[str, str]:
    """What testbed.WarmUp gets on top of the run's. `walks` has each client's share of the keys."""
    properties = {"warmup.reads": str(run.warmup_reads), "dataintegrity": "false"}
    if run.warmup_keys != "sequential":
        return properties
    # A walk that had been going round would have just read its last keys, and not its next.
    each = math.ceil(run.warmup_reads / len(walks))
    ends = [walk[-each:] for walk in walks]
    ranges = ",".join(f"{end.start}-{end.stop}" for end in ends if end)
    return properties | {"requestdistribution": "sequential", "warmup.ranges": ranges}
