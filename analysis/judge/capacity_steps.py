"""Judges one step of a capacity search: whether it held its rate, and if not, why not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ycsb_testbed.analysis.facts import Fact, fact
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.read.throughput import INTENDED
from ycsb_testbed.model.capacity_and_crash import Capacity
from ycsb_testbed.model.limits import Limit
from ycsb_testbed.planning.capacity import step_of
from ycsb_testbed.planning.capacity_search import StepOutcome

_ACHIEVED = 0.98
_EARLY_S = 0.25  # a log's intervals begin a little before its whole seconds


@dataclass(frozen=True)
class JudgedStep:
    measured: Measurement
    outcome: StepOutcome  # its misses are the codes of those below
    latencies_us: dict[Limit, int]  # intended, so an unlimited step has none
    misses: Sequence[Fact] = ()


def _latencies_us(measured: Measurement, capacity: Capacity) -> dict[Limit, int]:
    found, skipped_s = {}, capacity.forgiven_s + _EARLY_S
    for limit in capacity.parsed:
        if histogram := measured.read_histogram(INTENDED + limit.operation, skipped_s):
            found[limit] = histogram.percentile(float(limit.percentile))
    return found


def _latency_misses(limits: list[Limit], latencies_us: dict[Limit, int]) -> Iterator[Fact]:
    for limit in limits:
        if limit not in latencies_us:
            yield fact("none-finished", operation=limit.operation)
        elif latencies_us[limit] > limit.most_us:
            yield fact("too-slow", figure=limit.figure, latency_us=latencies_us[limit])


def judge_step(measured: Measurement, is_first: bool) -> JudgedStep:
    phase, summary, step = measured.phase, measured.summary, step_of(measured.phase)
    assert phase.capacity
    rates = measured.throughput.iloc[phase.capacity.lead_in_s : phase.time_limit_s]
    # A step of a second or two may have no whole second after its lead-in.
    achieved = float(rates.mean()) if len(rates) else summary.goodput_ops_s or 0.0
    latencies_us, misses = {}, []
    if summary.verdict == "invalid":
        misses.append(fact("step-invalid", failed=summary.failed))
        # Failures are how some servers shed load, or refuse more threads.
        is_a_miss = bool(summary.failed) or not (is_first or step.target_ops_s)
        fate = {"is_broken": not is_a_miss}
    else:
        if step.target_ops_s:
            # Each thread may have had one request on either side of the ends.
            slack_ops_s = (summary.threads or 0) / max(len(rates), 1)
            if achieved + slack_ops_s < _ACHIEVED * step.target_ops_s:
                misses.append(fact("rate-missed", rate=achieved))
            latencies_us = _latencies_us(measured, phase.capacity)
            misses += _latency_misses(phase.capacity.parsed, latencies_us)
        is_cpu_bound = summary.bottleneck and summary.bottleneck.resource.endswith("-cpu")
        fate = {"has_spare_cpu": not is_cpu_bound}
    codes = [miss.code for miss in misses]
    outcome = StepOutcome(step=step, achieved_ops_s=achieved, misses=codes, **fate)
    return JudgedStep(measured, outcome, latencies_us, misses)


def judge_steps(steps: list[Measurement]) -> list[JudgedStep]:
    """Less those that were stopped, which the search repeats."""
    whole = [measured for measured in steps if not measured.was_stopped]
    return [judge_step(measured, measured is whole[0]) for measured in whole]
