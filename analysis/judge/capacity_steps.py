"""Judges one step of a capacity search: whether it held its rate, and if not, why not."""

from dataclasses import dataclass

from ycsb_testbed.analysis.figures.client import INTENDED
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.collect.errors import STOPPED
from ycsb_testbed.model.limits import Limit
from ycsb_testbed.model.questions import Capacity
from ycsb_testbed.model.units import format_latency, format_number
from ycsb_testbed.planning.capacity import step_of
from ycsb_testbed.planning.capacity_search import Trial

_ACHIEVED = 0.98
_EARLY_S = 0.25  # a log's intervals begin a little before its whole seconds


@dataclass(frozen=True)
class JudgedStep:
    measured: Measurement
    trial: Trial
    latencies_us: dict[Limit, int]  # intended, so an unlimited step has none


def was_stopped(measured: Measurement) -> bool:
    return any((files.record["cause"] or "").endswith(STOPPED) for files in measured.hosts)


def _latencies_us(measured: Measurement, capacity: Capacity) -> dict[Limit, int]:
    found, skipped_s = {}, capacity.forgiven_s + _EARLY_S
    for limit in capacity.parsed:
        if histogram := measured.read_histogram(INTENDED + limit.operation, skipped_s):
            found[limit] = histogram.percentile(float(limit.percentile))
    return found


def _latency_misses(limits: list[Limit], latencies_us: dict[Limit, int]) -> list[str]:
    return [
        f"{limit.figure} was {format_latency(latencies_us[limit])}"
        if limit in latencies_us
        else f"no {limit.operation} finished"
        for limit in limits
        if limit not in latencies_us or latencies_us[limit] > limit.most_us
    ]


def judge_step(measured: Measurement, is_first: bool) -> JudgedStep:
    phase, summary, step = measured.phase, measured.summary, step_of(measured.phase)
    assert phase.capacity
    rates = measured.throughput.iloc[phase.capacity.lead_in_s : phase.time_limit_s]
    achieved = float(rates.mean()) if len(rates) else 0.0
    if summary.verdict == "invalid":
        # Failures are how some servers shed load, or refuse more threads.
        is_a_miss = bool(summary.failed) or not (is_first or step.target_ops_s)
        why = f"{summary.failed:,} operations failed" if summary.failed else "it was invalid"
        trial = Trial(step=step, achieved_ops_s=achieved, misses=[why], is_broken=not is_a_miss)
        return JudgedStep(measured, trial, {})
    latencies_us, misses = {}, []
    if step.target_ops_s:
        # Each thread may have had one request on either side of the ends.
        slack_ops_s = (summary.threads or 0) / max(len(rates), 1)
        if achieved + slack_ops_s < _ACHIEVED * step.target_ops_s:
            misses.append(f"it reached only {format_number(achieved)} ops/s")
        latencies_us = _latencies_us(measured, phase.capacity)
        misses += _latency_misses(phase.capacity.parsed, latencies_us)
    is_cpu_bound = bool(summary.bottleneck and summary.bottleneck.resource.endswith("-cpu"))
    trial = Trial(step=step, achieved_ops_s=achieved, misses=misses, has_spare_cpu=not is_cpu_bound)
    return JudgedStep(measured, trial, latencies_us)


def judge_steps(steps: list[Measurement]) -> list[JudgedStep]:
    """Less those that were stopped, which the search repeats."""
    whole = [measured for measured in steps if not was_stopped(measured)]
    return [judge_step(measured, measured is whole[0]) for measured in whole]
