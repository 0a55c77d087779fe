"""A phase that is known only from someone's YCSB log."""

import dataclasses
import functools
import json

import pandas as pd

from ycsb_testbed.analysis.figures.measure import Measurement, Summarizer
from ycsb_testbed.analysis.figures.phase_summary import WHY, Json, Latency, PhaseSummary
from ycsb_testbed.analysis.read.imported import ImportedRun
from ycsb_testbed.analysis.read.mdb_stat import used_bytes
from ycsb_testbed.analysis.read.throughput import INTENDED
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Phase, phase_folder
from ycsb_testbed.ycsb.checks import uncounted_failures, workload_operations
from ycsb_testbed.ycsb.records import Operation, YcsbRun

# An imported phase's JSON and CSV give what a log can tell first, and end with these.
_WRITTEN_LAST = (
    *("via", "version", "experiment", "memory_limit_bytes", "read_ahead_kb", "load", "warmup_s"),
    *("idle_before_s", "settled", "settle_s", "settle_cpu_s", "flush_s", "quiet_window_s"),
    *("steadiness", "provenance", "mdb_stat", "server_cpu_s", "cpu_includes_client"),
    *("client_cpu_s", "cpu_us_per_op", "earlier_runs", "read_bytes", "write_bytes"),
    *("settle_write_bytes", "disk_bytes", "disk_reads_per_op", "read_bytes_per_op"),
    *("payload_written_bytes", "payload_stored_bytes", "write_amplification"),
    *("space_amplification", "verdict", "reasons", "warnings", "findings", "disk_model"),
    *WHY,
)


def _latency(entry: Operation) -> Latency:
    ranks = {
        50: entry.get("p50_us"),
        95: entry.get("p95_us"),
        99: entry.get("p99_us"),
        99.9: entry.get("p999_us"),
    }
    least, mean, most = entry["min_us"], entry["avg_us"], entry["max_us"]
    return dataclasses.replace(
        Latency.from_percentiles(entry["latency_samples"], least, mean, most, ranks.get),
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

    def __init__(self, results: Summarizer, phase: Phase) -> None:
        super().__init__(results, phase)
        path = phase_folder(results.folder, phase) / "run.json"
        try:
            self.run: ImportedRun = json.loads(path.read_bytes())
        except ValueError as error:
            raise Refusal(f"{path} is damaged: {error}") from error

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

    def summary_json(self) -> Json:
        fields = super().summary_json()
        last = {name: fields.pop(name) for name in _WRITTEN_LAST}
        return fields | last
