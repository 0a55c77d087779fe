"""The limits that `testbed compare` holds B to. docs/reports.md gives the rules."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from ycsb_testbed.analysis.compare.changes import Compared, in_words
from ycsb_testbed.analysis.compare.comparison import Outcome
from ycsb_testbed.analysis.compare.sides import Side
from ycsb_testbed.analysis.facts import Fact, fact
from ycsb_testbed.analysis.figures import catalog
from ycsb_testbed.analysis.figures.catalog import figure_called
from ycsb_testbed.analysis.read.throughput import TIMED
from ycsb_testbed.model.errors import Refusal, unknown
from ycsb_testbed.ycsb.records import LATENCIES

_PERCENT = re.compile(r"\s*(\d{1,9}(?:\.\d+)?)\s*%?\s*")
_GATED_LATENCIES = list(LATENCIES)[1:-1]  # one operation sets a minimum or a maximum


@dataclass(frozen=True)
class Limit:
    """By how much a figure may be worse in B."""

    name: str  # as users write it
    figure: str  # as in a `Change`
    percent: float
    operation: str | None = None

    def applies_to(self, side: Side) -> bool:
        is_gated = any(self.figure == each.key for each in side.gated)
        return is_gated or self.operation in side.operations


@dataclass(frozen=True)
class Gate:
    limits: list[Limit]
    only_if_clear: bool  # to fail, a figure's whole interval must be beyond its limit
    only_if_different: bool  # or else at least on the worse side of no change


class Objection(NamedTuple):
    outcome: Outcome
    why: Fact


def parse_limit(text: str) -> Limit:
    """Such as `cpu=5`, `READ.p99=10` or `READ.intended.p99=10`."""
    name, _, amount = text.partition("=")
    if not (percent := _PERCENT.fullmatch(amount)):
        raise Refusal(f"--fail-if-worse takes FIGURE=PERCENT, such as READ.p99=10, not '{text}'.")
    name = name.strip().lower()
    if name in catalog.GATED:
        return Limit(name, catalog.GATED[name].key, float(percent[1]))
    operation, _, latency = name.partition(".")
    operation, rank = operation.upper(), latency.removeprefix("intended.")
    if operation not in TIMED:
        choices = [*catalog.GATED, *(f"{each}.p99" for each in TIMED)]
        raise Refusal(f"--fail-if-worse: {unknown('figure', name, choices)}")
    if rank not in _GATED_LATENCIES:
        raise Refusal(f"--fail-if-worse {text}: {unknown('latency', rank, _GATED_LATENCIES)}")
    figure = f"{'intended_' * (rank != latency)}{operation}_{LATENCIES[rank]}"
    return Limit(f"{operation}.{latency}", figure, float(percent[1]), operation)


def _percent_worse(compared: Compared, ratios: tuple[float, float]) -> list[float]:
    """At best, and at worst."""
    sign = -1 if figure_called(compared.figure).better == "higher" else 1
    return sorted(round(100 * sign * (ratio - 1), 9) for ratio in ratios)


def _breach(compared: Compared) -> Fact:
    change = compared.change
    if change.ratio is None or change.is_coarse:
        a, b = in_words(change)
        return fact("went-from", label=change.label, a=a, b=b)
    if figure_called(change.figure).better == "higher":
        is_speed = change.figure == catalog.THROUGHPUT.key
        return fact("rate-lower", is_speed=is_speed, share=1 - change.ratio)
    return fact("figure-higher", label=change.label, share=change.ratio - 1)


def _worse(percent: float) -> Fact:
    return fact("worse-by", percent=abs(percent), finite=math.isfinite(percent), better=percent < 0)


def _passes_undisturbed(compared: Compared, percent: float) -> bool:
    """Whatever slowed the baseline would hide as large a regression."""
    if not (valid := compared.a.valid):
        return False
    if compared.is_paired:  # in random order, a disturbance is as likely to fall on B
        return True
    return _percent_worse(compared, replace(compared.samples, b=valid).range(1))[1] <= percent


def _judge(compared: Compared, percent: float, gate: Gate) -> Iterator[Objection]:
    samples = compared.samples
    least, most = _percent_worse(compared, samples.rounding)
    # Any one figure can fail the gate, so that must allow for them all. To pass it takes every
    # one, so there each is held to its own interval (Berger's intersection-union test).
    best, worst = _percent_worse(compared, samples.range(compared.comparisons * len(gate.limits)))
    is_beyond = (best if gate.only_if_clear else least) > percent
    if is_beyond and (best > 0 or not gate.only_if_different):
        yield Objection("failed", _breach(compared))
    elif _percent_worse(compared, samples.range(1))[1] > percent:
        span = {"label": compared.label, "best": _worse(best), "worst": _worse(worst)}
        more = "rounds" if compared.is_paired else "repeats"
        why = fact("may-breach", **span, limit=percent, coarse=least <= percent < most, more=more)
        yield Objection("inconclusive", why)
    elif not _passes_undisturbed(compared, percent):
        yield Objection("inconclusive", fact("suspect-baseline", label=compared.label))


def _judge_harm(compared: Compared, percent: float, gate: Gate) -> Iterator[Objection]:
    """Harm that A never did is no matter of degree."""
    if any(compared.a.values):
        yield from _judge(compared, percent, gate)
    elif any(compared.b.values):
        yield Objection("failed", _breach(compared))


def _percent_for(figure: str, side: Side, limits: list[Limit]) -> float:
    """Searches and crashes are judged under any gate: if need be, by the widest of its limits."""
    applying = [limit for limit in limits if limit.applies_to(side)]
    own = [limit for limit in applying if limit.figure == figure] or applying
    return min(each.percent for each in own) if own else max(each.percent for each in limits)


def objections(before: Side, figures: list[Compared], gate: Gate) -> Iterator[Objection]:
    """To one pair, of which `before` is A's side."""
    limits = gate.limits
    if name := before.own_limit:
        key = catalog.GATED[name].key
        limits = [Limit(name, key, _percent_for(key, before, limits))]
    if before.measures_harm:
        if not figures:
            yield Objection("failed", fact("figure-lacking", name=before.kind))
        for compared in figures:
            yield from _judge_harm(compared, limits[0].percent, gate)
        return
    # A rounded figure may read 0, but an exact 0 was not measured.
    by_key = {
        one.figure: one for one in figures if any(one.samples.steps) or one.change.ratio is not None
    }
    # An invalid phase may not even show which operations it had.
    for limit in (each for each in limits if each.applies_to(before) or not before.usable):
        if limit.figure in by_key:
            yield from _judge(by_key[limit.figure], limit.percent, gate)
        else:
            yield Objection("failed", fact("figure-lacking", name=limit.name))
