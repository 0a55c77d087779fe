"""Claims about a figure: one system's own, or the ratio of two."""

import math
from collections.abc import Callable, Iterator

from ycsb_testbed.analysis.compare.claim_rules import CLOSE, ClaimVerdict, Ruling
from ycsb_testbed.analysis.compare.groups import Repeats
from ycsb_testbed.analysis.facts import Fact, fact
from ycsb_testbed.analysis.figures.catalog import RATE_KEPT, READ_BYTES_PER_OP, SHORTEST_GROWTH_S
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.statistics import Ratio, interval_of_mean, ratio_of
from ycsb_testbed.analysis.read.kinds import KINDS
from ycsb_testbed.analysis.unknowns import all_known, over
from ycsb_testbed.model.stored_study import Measure, StoredClaim
from ycsb_testbed.planning.shape import flat_record_bytes, template_values

_LEAST_READS_PER_OP = 0.05
_TOO_SHORT = fact("too-short-for-growth", needed_s=SHORTEST_GROWTH_S)


def _cpu_per_operation(measured: Measurement) -> float | None:
    """While YCSB ran, and so without settling."""
    return over(measured.summary.server_cpu_s, measured.summary.operations)


def _overhead(measured: Measurement) -> float | None:
    if not (record_bytes := flat_record_bytes(measured.phase.properties)):
        return None
    times = over(measured.summary.disk_bytes, measured.records_after * record_bytes)
    return None if times is None else times - 1


# Each with what to say if a phase lacks it.
_FIGURES: dict[Measure, tuple[Callable[[Measurement], float | None], Fact]] = {
    "speed": (lambda measured: measured.summary.goodput_ops_s, fact("rate-unknown")),
    "cpu": (_cpu_per_operation, fact("cpu-unknown")),
    "space": (lambda measured: measured.summary.disk_bytes, fact("size-unknown")),
    "overhead": (_overhead, fact("overhead-unknown")),
    "rate-kept": (lambda measured: RATE_KEPT(measured.summary), _TOO_SHORT),
}


def ratio_verdict(ratio: Ratio, published: float, at_least: bool) -> tuple[ClaimVerdict, Fact]:
    if ratio.interval is None:
        return "inconclusive", fact("one-run")
    if not ratio.clear:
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


def _unlike_the_original(claim: StoredClaim, phases: Repeats) -> Iterator[Fact]:
    if KINDS[claim["phase"]].follows_mix:
        yield from filter(None, map(_regime_fault, phases))
    if claim["measure"] == "overhead" and phases[0].phase.scale > 1:
        yield fact("space-unscaled")
    if claim["measure"] == "cpu" and len({each.summary.cpu_includes_client for each in phases}) > 1:
        yield fact("cpu-unlike")


def judge_figure(claim: StoredClaim, sides: list[Repeats]) -> Ruling:
    """One side gives its mean, and two give their ratio."""
    figure, lack = _FIGURES[claim["measure"]]
    values = [all_known(map(figure, side)) for side in sides]
    if not all(values):
        return Ruling("inconclusive", lack)
    if claim["measure"] == "cpu":  # so that more than 1 favours the first, as with speed
        values.reverse()
    published = claim["published"]
    if len(sides) == 1:
        value, interval = sum(values[0]) / len(values[0]), interval_of_mean(values[0])
        verdict, why = _level_verdict(interval, published or 1, claim)
    elif max(values[1]):
        ratio = ratio_of(values[0], values[1])
        value, interval = ratio.value, ratio.interval
        verdict, why = ratio_verdict(ratio, published or 1, claim["at_least"])
    else:
        return Ruling("inconclusive", fact("divisor-too-small"))
    faults = list(_unlike_the_original(claim, [each for side in sides for each in side]))
    if published is None:
        faults = [fact("published-doubtful")]
    if faults:
        verdict, why = "inconclusive", faults[0]
    return Ruling(verdict, why, value, interval)
