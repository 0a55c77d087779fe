"""The figures that YCSB itself gives: operations, rates and latencies."""

from typing import TYPE_CHECKING

from ycsb_testbed.analysis.figures.phase_summary import Latency, PhaseSummary
from ycsb_testbed.analysis.figures.statistics import supported
from ycsb_testbed.analysis.figures.unknowns import over
from ycsb_testbed.ycsb.histograms import Histogram

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

TIMED = ("INSERT", "READ", "UPDATE", "SCAN", "DELETE", "READ-MODIFY-WRITE")
INTENDED = "Intended-"  # before an operation's name, where it is timed from when it was due


def add_counts(measured: "Measurement", summary: PhaseSummary) -> None:
    summary.runtime_s = measured.runtime_s
    if not summary.runtime_s:
        return
    by_operation = measured.returns.values()
    counted_twice = sum(files.auxiliary("READ-MODIFY-WRITE") for files in measured.clients)
    failures = sum(codes.total() - codes["OK"] for codes in by_operation)
    summary.operations = sum(codes.total() for codes in by_operation) - counted_twice
    summary.failed = min(failures, summary.operations)
    summary.throughput_ops_s = over(summary.operations, summary.runtime_s)
    summary.goodput_ops_s = over(summary.succeeded, summary.runtime_s)


def _latency(histogram: Histogram) -> Latency:
    def percentile(rank: float) -> int | None:
        return histogram.percentile(rank) if supported(rank, histogram.count) else None

    return Latency(
        count=histogram.count,
        min_us=histogram.min_us,
        avg_us=histogram.mean_us,
        p50_us=percentile(50),
        p95_us=percentile(95),
        p99_us=percentile(99),
        p999_us=percentile(99.9),
        max_us=histogram.max_us,
    )


def add_latencies(measured: "Measurement", summary: PhaseSummary) -> None:
    intended: dict[str, Latency] = {}
    for name, histogram in measured.histograms.items():
        latencies = intended if name.startswith(INTENDED) else summary.latency
        latencies[name.removeprefix(INTENDED)] = _latency(histogram)
    summary.intended_latency = intended or None
    summary.latency_corrected = bool(intended)
