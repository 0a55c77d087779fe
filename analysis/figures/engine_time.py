"""Reads engine-time.json: how long kvnode's calls of its engine took."""

from collections import Counter

import numpy as np

from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import Latency, PhaseSummary
from ycsb_testbed.collect.probes.engine_time import FILE
from ycsb_testbed.collect.protocol import EngineTime, Mark


def _answers(measured: Measurement) -> dict[Mark, EngineTime]:
    """kvnode runs on one data node."""
    return measured.servers[0].intact_json(FILE) or {}


def counted(measured: Measurement, name: str) -> int | None:
    """The growth of one of the engine's counters while YCSB ran."""
    answers = _answers(measured)
    if not answers or name not in answers["end"]["counters"]:
        return None
    return answers["end"]["counters"][name] - answers["start"]["counters"][name]


def _latency(calls_by_ns: Counter[str]) -> Latency:
    times_ns, counts = np.array(sorted((int(ns), count) for ns, count in calls_by_ns.items())).T
    times_us, count = times_ns / 1000, int(counts.sum())

    def percentile(rank: float) -> float:
        return float(times_us[counts.cumsum().searchsorted(round(count * rank / 100, 6))])

    least, mean, most = map(
        float, (times_us[0], np.average(times_us, weights=counts), times_us[-1])
    )
    return Latency.from_percentiles(count, least, mean, most, percentile)


def add_latencies(measured: Measurement, summary: PhaseSummary) -> None:
    if not (answers := _answers(measured)):
        return
    before, after = answers["start"]["calls_by_ns"], answers["end"]["calls_by_ns"]
    calls = {name: Counter(after[name]) - Counter(before[name]) for name in after}
    latencies = {name: _latency(calls[name]) for name in summary.latency if calls.get(name)}
    # With other counts than YCSB's, they would be the times of other requests.
    if all(each.count == summary.latency[name].count for name, each in latencies.items()):
        summary.engine_latency = latencies or None
