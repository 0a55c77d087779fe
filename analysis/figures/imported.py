"""A phase that is known only from someone's YCSB log."""

import dataclasses
import functools
import json

import pandas as pd

from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import Latency, PhaseSummary
from ycsb_testbed.analysis.read.imported import ImportedRun
from ycsb_testbed.analysis.read.mdb_stat import used_bytes
from ycsb_testbed.analysis.read.throughput import INTENDED
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.ycsb.checks import uncounted_failures, workload_operations
from ycsb_testbed.ycsb.records import LATENCIES, Operation, YcsbRun


def _latency(entry: Operation) -> Latency:
    def percentile(rank: float) -> float | None:
        return entry.get(LATENCIES[f"p{rank}"])

    least, mean, most = entry["min_us"], entry["avg_us"], entry["max_us"]
    return dataclasses.replace(
        Latency.from_percentiles(entry["latency_samples"], least, mean, most, percentile),
        percentile_resolution_us=entry.get("percentile_resolution_us"),
        latency_resolution_us=entry.get("latency_resolution_us"),
        percentiles_rounded_up=entry.get("percentiles_rounded_up", False),
    )


def _latencies(run: YcsbRun) -> tuple[dict[str, Latency], dict[str, Latency]]:
    """By operation: the service latencies, and the intended ones."""
    auxiliary, entries = run["auxiliary"], dict(run["operations"])
    if "READ-MODIFY-WRITE" in auxiliary:
        entries["READ-MODIFY-WRITE"] = auxiliary["READ-MODIFY-WRITE"]
    service, intended = {}, {}
    for name, entry in entries.items():
        if entry["latency_samples"]:
            service[name] = _latency(entry)
        if twin := auxiliary.get(INTENDED + name):
            intended[name] = _latency(twin)
    return service, intended


class Imported(Measurement):
    """Its manifest has no hosts, so it has no histograms and no samples."""

    @functools.cached_property
    def run(self) -> ImportedRun:
        path = self.folder / "run.json"
        try:
            run: ImportedRun = json.loads(path.read_bytes())
        except ValueError as error:
            raise Refusal(f"{path} is damaged: {error}") from error
        return run

    @property
    def memory_bytes(self) -> None:
        return None

    @functools.cached_property
    def throughput(self) -> "pd.Series[float]":
        """Attempts a second between status lines, which do not tell failures from successes."""
        counts = {seconds: count for seconds, count, _ in self.run["status"]}
        done = pd.Series(counts, dtype=float).sort_index()
        # Times are whole seconds, which is too coarse for the last and shorter interval.
        rates = (done.diff() / done.index.to_series().diff()).iloc[1:-1]
        if "total_operations" in self.run and len(rates):
            # YCSB-cpp's status lines count a read-modify-write twice.
            rates *= self.run["total_operations"] / done.max()
        return rates.rename("ops_s").rename_axis("time_s")

    def figures(self) -> PhaseSummary:
        phase, run = self.phase, self.run
        attempts, throughput = workload_operations(run), run["throughput_ops_s"]
        failed = min(sum(entry["failed"] for entry in run["operations"].values()), attempts)
        counted = attempts - uncounted_failures(run)
        latency, intended = _latencies(run)
        stat = run.get("mdb_stat")
        return PhaseSummary(
            id=phase.id,
            system=phase.system,
            title=self.system.title,
            phase=phase.kind,
            turn=phase.turn,
            repeat=phase.repeat,
            records=phase.records,
            threads=run["threads"],
            operations=attempts,
            failed=failed,
            runtime_s=(run["runtime_ms"] or 0) / 1000,
            throughput_ops_s=throughput,
            goodput_ops_s=throughput and throughput * ((attempts - failed) / (counted or 1)),
            latency=latency,
            intended_latency=intended or None,
            latency_corrected=bool(intended),
            mdb_stat=stat,
            disk_bytes=used_bytes(stat) if stat else None,
        )
