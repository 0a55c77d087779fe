"""Says where the difference lies between a faster and a slower set of phases."""

from collections.abc import Callable, Iterator
from statistics import fmean
from typing import NamedTuple

from ycsb_testbed.analysis.compare.groups import Repeats, mean
from ycsb_testbed.analysis.compare.ratios import is_faster
from ycsb_testbed.analysis.compare.sides import latency_readings
from ycsb_testbed.analysis.facts import Fact, fact
from ycsb_testbed.analysis.figures import catalog
from ycsb_testbed.analysis.figures.accounts import Resource
from ycsb_testbed.analysis.figures.catalog import FigureOf, per_operation
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.model.units import format_bytes, format_latency, format_number

_NOTABLY_MORE = 1.2
_MOST_OF_THE_GAP = 0.7


def _stalled_s(summary: PhaseSummary) -> float | None:
    """As the clients saw it."""
    if summary.episodes is None:
        return None
    return sum(each.length_s for each in summary.episodes if each.kind == "stall")


def _stalled_or_held_s(summary: PhaseSummary) -> float | None:
    """The longer of what the clients saw and what the engine logged."""
    seen_s, logged_s = _stalled_s(summary), summary.engine.write_stall_s if summary.engine else None
    return None if seen_s is None else max(seen_s, logged_s or 0)


def _holds_back_unseen(summary: PhaseSummary) -> bool:
    """LevelDB's forks log their flushes, but not when they make writers wait for one."""
    engine = summary.engine
    return bool(engine and engine.flushes and engine.write_stall_s is None)


class _Cost(NamedTuple):
    name: str
    figure: FigureOf
    words: Callable[[float], str]
    negligible: float  # a difference this small explains nothing, whatever its ratio
    resources: tuple[Resource, ...]  # the bottlenecks that it would explain


def _comparable_costs(fast: Repeats, slow: Repeats) -> Iterator[_Cost]:
    slow_us, fast_us = (1e6 / (mean(side, catalog.THROUGHPUT) or 1) for side in (slow, fast))

    def time(name: str, total_s: FigureOf, *resources: Resource) -> _Cost:
        negligible_us = (slow_us - fast_us) / 20
        return _Cost(name, per_operation(total_s, 1e6), format_latency, negligible_us, resources)

    if fast[0].summary.cpu_includes_client == slow[0].summary.cpu_includes_client:
        # Settling cannot have slowed YCSB.
        yield time("server CPU time", catalog.SERVER_CPU, "server-cpu", "shared-cpu")
    yield _Cost("disk reads", catalog.DISK_READS_PER_OP, format_number, 0.01, ("disk-read",))
    yield _Cost("bytes read", catalog.READ_BYTES_PER_OP, format_bytes, 100, ("disk-read",))
    written = per_operation(catalog.WRITE_BYTES)
    yield _Cost("bytes written", written, format_bytes, 100, ("disk-write",))
    if any(_holds_back_unseen(each.summary) for each in (*fast, *slow)):
        yield time("time stalled", _stalled_s, "waiting")
    else:
        yield time("time stalled or held back", _stalled_or_held_s, "waiting", "write-stall")


def _waited_us(repeats: Repeats, operation: str) -> float:
    """What one kind of operation adds to the mean latency of all."""

    def total_us(summary: PhaseSummary) -> float | None:
        latency = summary.latency.get(operation)
        return (latency.avg_us or 0) * latency.count if latency else None

    return mean(repeats, per_operation(total_us)) or 0


def _took_longer(fast: Repeats, slow: Repeats, operation: str) -> bool:
    """By more than the rounding of its latencies can account for."""
    before, after = (latency_readings(side, False, operation, "avg_us") for side in (fast, slow))
    if not (before.values and after.values):
        return False
    return fmean(after.values) > fmean(before.values) + before.step


def _by_operation(fast: Repeats, slow: Repeats) -> Iterator[Fact]:
    names = [name for name in slow[0].summary.latency if name != "READ-MODIFY-WRITE"]
    gaps_us = {name: _waited_us(slow, name) - _waited_us(fast, name) for name in names}
    lost_us = sum(max(gap_us, 0) for gap_us in gaps_us.values())
    for name, gap_us in gaps_us.items() if len(names) > 1 else ():
        if gap_us > _MOST_OF_THE_GAP * lost_us and _took_longer(fast, slow, name):
            yield fact("extra-latency", share=gap_us / lost_us, operation=name)


def _known_costs(fast: Repeats, slow: Repeats) -> Iterator[tuple[_Cost, float, float]]:
    for cost in _comparable_costs(fast, slow):
        of_fast, of_slow = mean(fast, cost.figure), mean(slow, cost.figure)
        if of_fast is not None and of_slow is not None:
            yield cost, of_fast, of_slow


def higher_costs(fast: Repeats, slow: Repeats) -> list[Fact]:
    """Those of each operation in which the second side is notably dearer."""
    return [
        fact(
            "cost",
            name=cost.name,
            slow=cost.words(of_slow),
            fast=cost.words(of_fast) if of_fast else None,
            resources=cost.resources,
            differs_from_table="server-cpu" in cost.resources,  # whose CPU/op includes settling
        )
        for cost, of_fast, of_slow in _known_costs(fast, slow)
        if of_slow > max(_NOTABLY_MORE * of_fast, of_fast + cost.negligible)
    ]


def where_it_lies(fast: Repeats, slow: Repeats, slow_name: str, comparisons: int) -> list[Fact]:
    """Nothing unless the second side is clearly the slower."""
    known = [cost.name for cost, _, _ in _known_costs(fast, slow)]
    if not (known and is_faster(fast, slow, comparisons)):
        return []
    said = fact("slower-unexplained", system=slow_name, costs=known)
    if more := higher_costs(fast, slow):
        said = fact("had-more", system=slow_name, costs=more)
    return [said, *_by_operation(fast, slow)]
