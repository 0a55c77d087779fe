"""The limits that `testbed compare` holds the second folder to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ycsb_testbed.analysis.comparisons.comparison import Change, Pair
from ycsb_testbed.analysis.figures.client import TIMED
from ycsb_testbed.analysis.figures.phase_summary import LatencyName
from ycsb_testbed.model.errors import Refusal, unknown

THROUGHPUT, CPU = "goodput_ops_s", "cpu_us_per_op"
LATENCIES: dict[str, LatencyName] = {
    "mean": "avg_us",
    "p50": "p50_us",
    "p95": "p95_us",
    "p99": "p99_us",
    "p99.9": "p999_us",
}
_PERCENT = re.compile(r"\s*(\d{1,9}(?:\.\d+)?)\s*%?\s*")


@dataclass(frozen=True)
class Limit:
    """By how much a figure may be worse in B."""

    name: str  # as users write it
    figure: str  # as in a `Change`
    percent: float
    operation: str | None = None

    def applies_to(self, operations: set[str]) -> bool:
        return self.operation is None or self.operation in operations


def parse_limit(text: str) -> Limit:
    """Such as `cpu=5`, `READ.p99=10` or `READ.intended.p99=10`."""
    name, _, amount = text.partition("=")
    if not (percent := _PERCENT.fullmatch(amount)):
        raise Refusal(f"--fail-if-worse takes FIGURE=PERCENT, such as READ.p99=10, not '{text}'.")
    name = name.strip().lower()
    if name in ("cpu", "throughput"):
        return Limit(name, CPU if name == "cpu" else THROUGHPUT, float(percent[1]))
    operation, _, latency = name.partition(".")
    operation, rank = operation.upper(), latency.removeprefix("intended.")
    if operation not in TIMED:
        choices = ["cpu", "throughput", *(f"{each}.p99" for each in TIMED)]
        raise Refusal(f"--fail-if-worse: {unknown('figure', name, choices)}")
    if rank not in LATENCIES:
        raise Refusal(f"--fail-if-worse {text}: {unknown('latency', rank, LATENCIES)}")
    figure = f"{'intended_' * (rank != latency)}{operation}_{LATENCIES[rank]}"
    return Limit(f"{operation}.{latency}", figure, float(percent[1]), operation)


def _breach(limit: Limit, change: Change | None, only_if_clear: bool) -> str | None:
    if not change or change.ratio is None:
        return f"one side has no valid {limit.name}."
    worse = 1 - change.ratio if limit.figure == THROUGHPUT else change.ratio - 1
    if round(100 * worse, 9) <= limit.percent or (only_if_clear and change.clear is False):
        return None
    if limit.figure == THROUGHPUT:
        words = f"B is {worse:.1%} slower."
    else:
        words = f"B's {change.label} is {worse:.1%} higher."
    undecided = only_if_clear and change.clear is None
    return words + " With one run on a side, that cannot be put down to noise." * undecided


def objections(pair: Pair, limits: list[Limit], only_if_clear: bool) -> Iterator[str]:
    """`limits` are those that apply to the pair."""
    changes = {change.figure: change for change in pair.changes}
    for limit in limits:
        if breach := _breach(limit, changes.get(limit.figure), only_if_clear):
            yield f"{pair.title}: {breach}"
    if changed := [difference.what for difference in pair.workload_differences]:
        yield f"{pair.title}: the workloads differ in {', '.join(changed)}."
