"""Claims about a figure: one system's own, or the ratio of two."""

import math
from collections.abc import Callable, Iterator

from ycsb_testbed.analysis.compare.judgement import (
    CLOSE,
    CPU_UNKNOWN,
    ONE_RUN,
    ClaimVerdict,
    Judgement,
    Side,
)
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.statistics import Ratio, interval_of_mean, ratio_of
from ycsb_testbed.analysis.figures.steadiness import SHORTEST_GROWTH_S, rate_kept
from ycsb_testbed.analysis.figures.unknowns import all_known, over
from ycsb_testbed.analysis.kinds import KINDS
from ycsb_testbed.model.stored_study import Measure, StoredClaim
from ycsb_testbed.planning.shape import flat_record_bytes, template_values

_LEAST_READS_PER_OP = 0.05


def _cpu_per_operation(measured: Measurement) -> float | None:
    """While YCSB ran, and so without settling."""
    return over(measured.summary.server_cpu_s, measured.summary.operations)


def _overhead(measured: Measurement) -> float | None:
    if not (record_bytes := flat_record_bytes(measured.phase.properties)):
        return None
    times = over(measured.summary.disk_bytes, measured.kind.records_after(measured) * record_bytes)
    return None if times is None else times - 1


# Each with what to say if a phase lacks it.
_FIGURES: dict[Measure, tuple[Callable[[Measurement], float | None], str]] = {
    "speed": (lambda measured: measured.summary.goodput_ops_s, "A rate is unknown."),
    "cpu": (_cpu_per_operation, CPU_UNKNOWN),
    "space": (lambda measured: measured.summary.disk_bytes, "A database's size is unknown."),
    "overhead": (_overhead, "It takes a size on disk, `keybytes` and fields of one length."),
    "rate-kept": (
        lambda measured: rate_kept(measured.summary),
        f"A phase of under {SHORTEST_GROWTH_S} s is too short to show it.",
    ),
}


def ratio_verdict(ratio: Ratio, published: float, at_least: bool) -> tuple[ClaimVerdict, str]:
    if ratio.interval is None:
        return "inconclusive", ONE_RUN
    if not ratio.clear:
        return "inconclusive", "No clear difference: the interval includes 1."
    if (ratio.value > 1) != (published > 1 or (published == 1 and at_least)):
        return "contradicted", "It goes the other way."
    if at_least and ratio.interval[0] >= published:
        return "agrees", "It goes the same way, by at least the published factor."
    if at_least and ratio.interval[1] < published:
        return "same-direction", "It goes the same way, by less than the published factor."
    if 1 / CLOSE <= ratio.value / published <= CLOSE:
        return "agrees", "It goes the same way, by a like factor."
    return "same-direction", "It goes the same way, by another factor."


def _level_verdict(
    interval: tuple[float, float] | None, published: float, claim: StoredClaim
) -> tuple[ClaimVerdict, str]:
    if interval is None:
        return "inconclusive", ONE_RUN
    if claim["at_least"]:
        least, most, what = published, math.inf, "above"
    elif claim.get("at_most"):
        least, most, what = -math.inf, published, "below"
    else:
        least, most, what = published / CLOSE, published * CLOSE, f"within a factor of {CLOSE} of"
    if least <= interval[0] and interval[1] <= most:
        return "agrees", f"The whole interval is {what} the published figure."
    if interval[1] < least or interval[0] > most:
        return "contradicted", f"None of the interval is {what} the published figure."
    return "inconclusive", f"Only part of the interval is {what} the published figure."


def _regime_fault(measured: Measurement) -> str | None:
    """Why a run says nothing of data that is as the original's was: in memory, or larger."""
    summary, read_bytes = measured.summary, measured.summary.read_bytes_per_op or 0
    read_the_disk = min(summary.disk_reads_per_op or 1, read_bytes / 4096) >= _LEAST_READS_PER_OP
    if (study := measured.manifest.study) and study.get("in_memory"):
        return f"The reads of {summary.system} went to the disk." if read_the_disk else None
    if summary.space_amplification and (summary.disk_bytes or 0) < (measured.memory_bytes or 0):
        return f"The data of {summary.system} fitted in memory."
    if not read_the_disk:
        return f"The reads of {summary.system} did not go to the disk."
    # A lookup needs at most a record and two pages of index. Beyond twice that is read-ahead.
    record_bytes = max(template_values(measured.manifest, measured.phase)["record_bytes"], 4096)
    uncontrolled = measured.phase.settings.read_ahead_kb is None and summary.read_ahead_kb != 0
    if uncontrolled and read_bytes > 2 * (record_bytes + 8192):
        return (
            "Read-ahead was not controlled, and makes up most of the bytes read. "
            "Use --set read_ahead_kb=N."
        )
    return None


def _unlike_the_original(claim: StoredClaim, phases: Side) -> Iterator[str]:
    if KINDS[claim["phase"]].follows_mix:
        yield from filter(None, map(_regime_fault, phases))
    if claim["measure"] == "overhead" and phases[0].phase.scale > 1:
        yield "Space that a store takes in advance does not shrink with --scale."
    if claim["measure"] == "cpu" and len({each.summary.cpu_includes_client for each in phases}) > 1:
        yield "Only one side's CPU time includes the client's."


def judge_figure(claim: StoredClaim, sides: list[Side]) -> Judgement:
    """One side gives its mean, and two give their ratio."""
    figure, lack = _FIGURES[claim["measure"]]
    values = [all_known(map(figure, side)) for side in sides]
    if not all(values):
        return Judgement("inconclusive", lack)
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
        return Judgement("inconclusive", "The divisor was too small to measure.")
    faults = list(_unlike_the_original(claim, [each for side in sides for each in side]))
    if published is None:
        faults = ["The published figure is doubtful, so there is nothing to hold this against."]
    if faults:
        verdict, why = "inconclusive", faults[0]
    return Judgement(verdict, why, value, interval)
