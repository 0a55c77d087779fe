"""The rules for claims: about a figure or a ratio, and about stalls, compaction and pages."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from ycsb_testbed.analysis.compare.groups import Repeats, in_rounds, side_by_side, values
from ycsb_testbed.analysis.facts import Fact, fact, in_turn
from ycsb_testbed.analysis.figures.catalog import (
    RATE_KEPT,
    READ_BYTES_PER_OP,
    RUNTIME,
    SERVER_CPU,
    SETTLE_CPU,
    SETTLE_TIME,
    SHORTEST_GROWTH_S,
    of_steadiness,
    per_operation,
)
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.page_model import explain_pages
from ycsb_testbed.analysis.figures.statistics import Ratio, Samples, interval_of_mean
from ycsb_testbed.analysis.read.kinds import KINDS
from ycsb_testbed.analysis.unknowns import all_known, over
from ycsb_testbed.model.stored_study import Measure, StoredClaim
from ycsb_testbed.planning.shape import flat_record_bytes, template_values

ClaimVerdict = Literal["agrees", "same-direction", "contradicted", "inconclusive", "not-tested"]

CLOSE = 1.25


@dataclass(frozen=True)
class Ruling:
    verdict: ClaimVerdict
    why: Fact
    measured: float | None = None
    interval: tuple[float, float] | None = None


_LEAST_READS_PER_OP = 0.05
_TOO_SHORT = fact("too-short-for-growth", needed_s=SHORTEST_GROWTH_S)


def _overhead(measured: Measurement) -> float | None:
    if not (record_bytes := flat_record_bytes(measured.phase.properties)):
        return None
    times = over(measured.summary.disk_bytes, measured.records_after * record_bytes)
    return None if times is None else times - 1


# Each with what to say if a phase lacks it.
_FIGURES: dict[Measure, tuple[Callable[[Measurement], float | None], Fact]] = {
    "speed": (lambda measured: measured.summary.goodput_ops_s, fact("rate-unknown")),
    "cpu": (lambda measured: per_operation(SERVER_CPU)(measured.summary), fact("cpu-unknown")),
    "space": (lambda measured: measured.summary.disk_bytes, fact("size-unknown")),
    "overhead": (_overhead, fact("overhead-unknown")),
    "rate-kept": (lambda measured: RATE_KEPT(measured.summary), _TOO_SHORT),
}


def ratio_verdict(ratio: Ratio, published: float, at_least: bool) -> tuple[ClaimVerdict, Fact]:
    if ratio.clear is None:
        return "inconclusive", fact("one-run")
    if not (ratio.clear and ratio.interval):
        return "inconclusive", fact("no-clear-difference")
    if (ratio.value > 1) != (published > 1 or (published == 1 and at_least)):
        return "contradicted", fact("other-way")
    if at_least and ratio.interval[0] >= published:
        return "agrees", fact("at-least-the-factor")
    if at_least and ratio.interval[1] < published:
        return "same-direction", fact("less-than-the-factor")
    if 1 / CLOSE <= ratio.value / published <= CLOSE:
        return "agrees", fact("like-factor")
    return "same-direction", fact("another-factor")


def _level_verdict(
    interval: tuple[float, float] | None, published: float, claim: StoredClaim
) -> tuple[ClaimVerdict, Fact]:
    if interval is None:
        return "inconclusive", fact("one-run")
    if claim["at_least"]:
        least, most, what = published, math.inf, fact("above")
    elif claim.get("at_most"):
        least, most, what = -math.inf, published, fact("below")
    else:
        least, most, what = published / CLOSE, published * CLOSE, fact("near", factor=CLOSE)
    if least <= interval[0] and interval[1] <= most:
        return "agrees", fact("whole-interval", where=what)
    if interval[1] < least or interval[0] > most:
        return "contradicted", fact("none-of-interval", where=what)
    return "inconclusive", fact("part-of-interval", where=what)


def _regime_fault(measured: Measurement) -> Fact | None:
    """Why a run says nothing of data that is as the original's was: in memory, or larger."""
    summary, read_bytes = measured.summary, READ_BYTES_PER_OP(measured.summary) or 0
    read_the_disk = min(summary.disk_reads_per_op or 1, read_bytes / 4096) >= _LEAST_READS_PER_OP
    if (study := measured.manifest.study) and study.get("in_memory"):
        return fact("read-the-disk", system=summary.system) if read_the_disk else None
    if summary.space_amplification and (summary.disk_bytes or 0) < (measured.memory_bytes or 0):
        return fact("fitted-in-memory", system=summary.system)
    if not read_the_disk:
        return fact("disk-unread", system=summary.system)
    # A lookup needs at most a record and two pages of index. Beyond twice that is read-ahead.
    record_bytes = max(template_values(measured.manifest, measured.phase)["record_bytes"], 4096)
    uncontrolled = measured.phase.settings.read_ahead_kb is None and summary.read_ahead_kb != 0
    if uncontrolled and read_bytes > 2 * (record_bytes + 8192):
        return fact("read-ahead-uncontrolled")
    return None


def _overpaid_flushes(phases: Repeats) -> Iterator[Fact]:
    loads = (each for each in phases if each.phase.overpays_for_flushes)
    return (fact("flushes-unscaled", system=each.system.title) for each in loads)


def _unlike_the_original(claim: StoredClaim, phases: Repeats) -> Iterator[Fact]:
    if KINDS[claim["phase"]].follows_mix:
        yield from filter(None, map(_regime_fault, phases))
    if claim["measure"] == "overhead" and phases[0].phase.scale > 1:
        yield fact("space-unscaled")
    if claim["measure"] in ("speed", "cpu"):
        yield from _overpaid_flushes(phases)
    if claim["measure"] == "cpu" and len({each.summary.cpu_includes_client for each in phases}) > 1:
        yield fact("cpu-unlike")


def _figure(claim: StoredClaim, sides: list[Repeats]) -> Ruling:
    """One side gives its mean, and two give their ratio."""
    figure, lack = _FIGURES[claim["measure"]]
    is_paired = False
    if len(sides) == 2:
        first, second, is_paired = side_by_side(*sides)
        sides = [first, second]
    found = [all_known(map(figure, side)) for side in sides]
    if not all(found):
        return Ruling("inconclusive", lack)
    if claim["measure"] == "cpu":  # so that more than 1 favours the first, as with speed
        found.reverse()
    published = claim["published"]
    if len(sides) == 1:
        value, interval = (
            sum(found[0]) / len(found[0]),
            interval_of_mean(found[0], in_rounds(sides[0])),
        )
        verdict, why = _level_verdict(interval, published or 1, claim)
    elif ratio := (samples := Samples(found[0], found[1], is_paired=is_paired)).ratio(1):
        verdict, why = ratio_verdict(ratio, published or 1, claim["at_least"])
        # To agree it must hold against every rival, but any one of them could contradict it.
        if verdict == "contradicted":
            ratio = samples.ratio(len(claim.get("against") or [None])) or ratio
            verdict, why = ratio_verdict(ratio, published or 1, claim["at_least"])
        value, interval = ratio.value, ratio.interval
    else:
        return Ruling("inconclusive", fact("divisor-too-small"))
    faults = list(_unlike_the_original(claim, [each for side in sides for each in side]))
    if published is None:
        faults = [fact("published-doubtful")]
    if faults:
        verdict, why = "inconclusive", faults[0]
    return Ruling(verdict, why, value, interval)


_LONG_STALLS, _NO_STALLS, _LONG_LOAD_S = 0.1, 0.02, 600
_COMPACTING_SHARE = 0.01


def _steadiness(claim: StoredClaim, first: Repeats, second: Repeats) -> Ruling:
    steady, stalling = (
        values(side, of_steadiness("own_stalled_share")) for side in (first, second)
    )
    if not (steady and stalling):
        return Ruling("inconclusive", fact("too-short-for-stalls"))
    share = sum(stalling) / len(stalling)
    why = fact("stalled-shares", first=sum(steady) / len(steady), second=share)
    if min(len(first), len(second)) < 2:
        return Ruling("inconclusive", in_turn(why, fact("one-run")), share)
    if min(stalling) >= _LONG_STALLS and max(steady) <= _NO_STALLS:
        return Ruling("agrees", why, share)
    if min(stalling) > max(*steady, _NO_STALLS):
        return Ruling("same-direction", why, share)
    brief = first[0].phase.scale > 1 or min(values(second, RUNTIME)) < _LONG_LOAD_S
    if brief and max(*steady, *stalling) <= _NO_STALLS:
        return Ruling("inconclusive", in_turn(why, fact("stalls-too-brief")), share)
    stalls_no_more = max(stalling) <= max(min(steady), _NO_STALLS)
    return Ruling("contradicted" if stalls_no_more else "inconclusive", why, share)


def _settle(claim: StoredClaim, first: Repeats, second: Repeats) -> Ruling:
    """Compaction is told from a slow flush by its CPU. The time is scaled up to be compared."""
    if not all(load.summary.settled for load in second):
        return Ruling("inconclusive", fact("load-unsettled"))
    if not (loading_cpus_s := values(second, SERVER_CPU)):
        return Ruling("inconclusive", fact("cpu-unknown"))
    total_s, settling_cpus_s = sum(values(second, SETTLE_TIME)), values(second, SETTLE_CPU)
    seconds, cores = total_s / len(second), sum(settling_cpus_s) / total_s
    scale = second[0].phase.scale
    scaled_s = seconds * scale
    why = fact("settled-in", seconds=seconds, cores=cores, scale=scale, scaled=scale > 1)
    compacted = {
        settling_s > _COMPACTING_SHARE * loading_s
        for settling_s, loading_s in zip(settling_cpus_s, loading_cpus_s, strict=True)
    }
    if fault := next(_overpaid_flushes(second), None):
        return Ruling("inconclusive", in_turn(why, fault), scaled_s)
    if len(second) < 2:
        return Ruling("inconclusive", in_turn(why, fact("one-run")), scaled_s)
    if len(compacted) > 1:
        return Ruling("inconclusive", in_turn(why, fact("repeats-differ")), scaled_s)
    if False in compacted:
        return Ruling("contradicted", why, scaled_s)
    times_published = over(scaled_s, claim["published"]) or 0
    alike = 1 / CLOSE <= times_published <= CLOSE and cores * CLOSE >= claim["cores"]
    return Ruling("agrees" if alike else "same-direction", why, scaled_s)


def _page_model(claim: StoredClaim, first: Repeats, second: Repeats) -> Ruling:
    """Page counts do not vary between repeats, so one load is enough."""
    load = first[0]
    stat = load.summary.mdb_stat if len(load.servers) == 1 else None
    records = load.phase.records or 1
    if not (stat and (model := explain_pages(stat, load.memory_bytes or 0, records))):
        return Ruling("inconclusive", fact("no-mdb-stat"))
    one_page_each = abs(model.overflow.pages / records - 1) < 0.01
    verdict: ClaimVerdict
    if not model.max_reads:
        verdict = "inconclusive"
    elif not (one_page_each and model.branch.fits):
        verdict = "contradicted"
    else:
        verdict = "agrees" if model.max_reads == claim["published"] else "same-direction"
    return Ruling(verdict, model.as_fact, model.max_reads)


def rule_on(claim: StoredClaim, sides: list[Repeats]) -> Ruling:
    behaviours = {"steadiness": _steadiness, "settle": _settle, "page-model": _page_model}
    rule = behaviours.get(claim["measure"])
    return rule(claim, *sides) if rule else _figure(claim, sides)
