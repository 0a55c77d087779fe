"""The figures that YCSB itself gives: operations, rates and latencies."""

from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import Latency, PhaseSummary
from ycsb_testbed.analysis.read.throughput import INTENDED
from ycsb_testbed.analysis.unknowns import over


def add_counts(measured: Measurement, summary: PhaseSummary) -> None:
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


def add_latencies(measured: Measurement, summary: PhaseSummary) -> None:
    intended: dict[str, Latency] = {}
    for name, times in measured.histograms.items():
        latencies = intended if name.startswith(INTENDED) else summary.latency
        figures = times.count, times.min_us, times.mean_us, times.max_us, times.percentile
        latencies[name.removeprefix(INTENDED)] = Latency.from_percentiles(*figures)
    summary.intended_latency = intended or None
    summary.latency_corrected = bool(intended)
