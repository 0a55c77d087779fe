"""A latency of several repeats, in words."""

import statistics

from ycsb_testbed.analysis.figures.phase_summary import Latency, LatencyName, PhaseSummary
from ycsb_testbed.analysis.unknowns import all_known
from ycsb_testbed.model.units import ABSENT, format_latency


def _resolution_us(entry: Latency, name: LatencyName) -> int:
    """To which its log had rounded this figure down, or 0."""
    if name == "avg_us":
        return 0
    is_percentile = name.startswith("p")
    return (entry.percentile_resolution_us if is_percentile else entry.latency_resolution_us) or 0


def latency_cell(
    repeats: list[PhaseSummary], operation: str, name: LatencyName, intended: bool
) -> str:
    """The median of the repeats, claiming no more resolution than their logs had."""
    entries = all_known(summary.latencies(intended).get(operation) for summary in repeats)
    if not (values := all_known(entry.figure(name) for entry in entries)):
        return ABSENT
    if resolution := max(_resolution_us(entry, name) for entry in entries):
        low = statistics.median_low(values) // 1000
        high = (statistics.median_high(values) + resolution) // 1000
        return f"{low:,.0f} to {high:,.0f} ms" if low else f"under {high:,.0f} ms"
    rounded_up = name.startswith("p") and any(entry.percentiles_rounded_up for entry in entries)
    return "up to " * rounded_up + format_latency(statistics.median(values))
