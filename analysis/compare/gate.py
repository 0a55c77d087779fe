"""The limits that `testbed compare` holds the second folder to. docs/reports.md gives the rules."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ycsb_testbed.analysis.compare.changes import (
    CAPACITY,
    CPU,
    LATENCIES,
    LOST,
    THROUGHPUT,
    Compared,
    in_words,
)
from ycsb_testbed.analysis.compare.comparison import Outcome
from ycsb_testbed.analysis.compare.crashes import crashed
from ycsb_testbed.analysis.compare.sides import Side
from ycsb_testbed.analysis.figures.client import TIMED
from ycsb_testbed.analysis.figures.statistics import ratio_range, rounding_range
from ycsb_testbed.model.errors import Refusal, unknown
from ycsb_testbed.planning import durability

_NAMED = {"cpu": CPU, "throughput": THROUGHPUT, "capacity": CAPACITY, "lost": LOST}
_RATES = (THROUGHPUT, CAPACITY)
_PERCENT = re.compile(r"\s*(\d{1,9}(?:\.\d+)?)\s*%?\s*")


@dataclass(frozen=True)
class Limit:
    """By how much a figure may be worse in B."""

    name: str  # as users write it
    figure: str  # as in a `Change`
    percent: float
    operation: str | None = None

    def applies_to(self, side: Side) -> bool:
        if side.kind == "capacity":
            return self.figure in _RATES
        if side.kind == "crash":
            return self.figure == LOST
        return self.figure in (THROUGHPUT, CPU) or self.operation in side.operations


class Objection(NamedTuple):
    outcome: Outcome
    why: str


def parse_limit(text: str) -> Limit:
    """Such as `cpu=5`, `READ.p99=10` or `READ.intended.p99=10`."""
    name, _, amount = text.partition("=")
    if not (percent := _PERCENT.fullmatch(amount)):
        raise Refusal(f"--fail-if-worse takes FIGURE=PERCENT, such as READ.p99=10, not '{text}'.")
    name = name.strip().lower()
    if name in _NAMED:
        return Limit(name, _NAMED[name], float(percent[1]))
    operation, _, latency = name.partition(".")
    operation, rank = operation.upper(), latency.removeprefix("intended.")
    if operation not in TIMED:
        choices = [*_NAMED, *(f"{each}.p99" for each in TIMED)]
        raise Refusal(f"--fail-if-worse: {unknown('figure', name, choices)}")
    if rank not in LATENCIES:
        raise Refusal(f"--fail-if-worse {text}: {unknown('latency', rank, LATENCIES)}")
    figure = f"{'intended_' * (rank != latency)}{operation}_{LATENCIES[rank]}"
    return Limit(f"{operation}.{latency}", figure, float(percent[1]), operation)


def _percent_worse(compared: Compared, ratios: tuple[float, float]) -> list[float]:
    """At best, and at worst."""
    sign = -1 if compared.figure in _RATES else 1
    return sorted(round(100 * sign * (ratio - 1), 9) for ratio in ratios)


def _range(compared: Compared, a: Sequence[float]) -> list[float]:
    return _percent_worse(compared, ratio_range(compared.b.values, a, compared.steps))


def _breach(compared: Compared) -> str:
    change = compared.change
    if change.ratio is None or change.is_coarse:
        a, b = in_words(change)
        return f"{change.label} went from {a} in A to {b} in B."
    if change.figure == THROUGHPUT:
        return f"B is {1 - change.ratio:.1%} slower."
    if change.figure == CAPACITY:
        return f"B's capacity is {1 - change.ratio:.1%} lower."
    return f"B's {change.label} is {change.ratio - 1:.1%} higher."


def _worse(percent: float) -> str:
    amount = f"{abs(percent):.1f}%" if math.isfinite(percent) else "any amount"
    return f"{amount} {'better' if percent < 0 else 'worse'}"


def _judge(compared: Compared, percent: float, only_if_clear: bool) -> Iterator[Objection]:
    a, b = compared.a, compared.b
    best, worst = _range(compared, a.values)
    least, most = _percent_worse(compared, rounding_range(b.values, a.values, compared.steps))
    if (best if only_if_clear else least) > percent:
        yield Objection("failed", _breach(compared))
    elif worst > percent:
        span = f"{compared.label} is from {_worse(best)} to {_worse(worst)} in B"
        is_rounding = least <= percent < most
        remedy = "The measurement is too coarse for that." if is_rounding else "Add repeats."
        yield Objection("inconclusive", f"{span}, and the limit is {percent:g}%. {remedy}")
    elif not a.valid or _range(compared, a.valid)[1] > percent:
        # Whatever slowed the baseline would hide as large a regression.
        why = f"{compared.label} passes only against suspect phases of A. Measure A again."
        yield Objection("inconclusive", why)


def _judge_harm(compared: Compared, percent: float, only_if_clear: bool) -> Iterator[Objection]:
    """Harm that A never did is no matter of degree."""
    if any(compared.a.values):
        yield from _judge(compared, percent, only_if_clear)
    elif any(compared.b.values):
        yield Objection("failed", _breach(compared))


def _percent_for(figure: str, side: Side, limits: list[Limit]) -> float:
    """Searches and crashes are judged under any gate: if need be, by the widest of its limits."""
    applying = [limit for limit in limits if limit.applies_to(side)]
    own = [limit for limit in applying if limit.figure == figure] or applying
    return min(each.percent for each in own) if own else max(each.percent for each in limits)


def _has_a_ratio(compared: Compared) -> bool:
    """A rounded figure may read 0, but an exact 0 was not measured."""
    return any(compared.steps) or compared.change.ratio is not None


def objections(
    before: Side, figures: list[Compared], limits: list[Limit], only_if_clear: bool
) -> Iterator[Objection]:
    """To one pair, of which `before` is A's side."""
    if before.kind == "crash":
        if not figures:
            yield Objection("failed", "one side has no valid crash.")
        for compared in figures:
            yield from _judge_harm(compared, _percent_for(LOST, before, limits), only_if_clear)
        return
    if before.kind == "capacity":
        limits = [Limit("capacity", CAPACITY, _percent_for(CAPACITY, before, limits))]
    by_key = {each.figure: each for each in figures if _has_a_ratio(each)}
    # An invalid phase may not even show which operations it had.
    for limit in (each for each in limits if each.applies_to(before) or not before.usable):
        if limit.figure in by_key:
            yield from _judge(by_key[limit.figure], limit.percent, only_if_clear)
        else:
            yield Objection("failed", f"one side has no valid {limit.name}.")


def broken_promises(side: Side) -> Iterator[str]:
    """These fail whatever the baseline did."""
    crashes = map(crashed, side.usable if side.kind == "crash" else [])
    if broken := next((each for each in crashes if each.broke_its_promise), None):
        promise = durability.WORDS[broken.durability]
        yield f"{side.title}: B broke its promise ({promise}), first in {broken.id}."
