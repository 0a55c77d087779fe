"""A phase that is known only from someone's YCSB log."""

import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NotRequired

import pandas as pd

from ycsb_testbed.analysis.figures.mdb_stat import MdbStat, used_bytes
from ycsb_testbed.analysis.figures.measure import PERCENTILES, Measurement
from ycsb_testbed.analysis.figures.statistics import supported
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, Phase, phase_folder
from ycsb_testbed.ycsb.checks import workload_operations
from ycsb_testbed.ycsb.records import Operation, YcsbRun

_UNKNOWN = (
    *("via", "version", "experiment", "memory_limit_bytes", "read_ahead_kb", "load", "warmup_s"),
    *("idle_before_s", "settled", "settle_s", "settle_cpu_s", "flush_s", "quiet_window_s"),
    *("steadiness", "provenance", "mdb_stat", "server_cpu_s", "cpu_includes_client"),
    *("client_cpu_s", "cpu_us_per_op", "earlier_runs", "read_bytes", "write_bytes"),
    *("settle_write_bytes", "disk_bytes", "disk_reads_per_op", "read_bytes_per_op"),
    *("payload_written_bytes", "payload_stored_bytes", "write_amplification"),
    "space_amplification",
)
_RESOLUTION = ("percentile_resolution_us", "latency_resolution_us", "percentiles_rounded_up")


class ImportedRun(YcsbRun):
    """An imported phase's run.json."""

    workload_file: str | None
    mdb_stat: NotRequired[MdbStat]


def _latency(entry: Operation) -> dict[str, object]:
    count = entry["latency_samples"]
    ranks = PERCENTILES.items()
    percentiles = {key: entry.get(key) if supported(rank, count) else None for key, rank in ranks}
    return {
        "count": count,
        "min_us": entry["min_us"],
        "avg_us": entry["avg_us"],
        **percentiles,
        "max_us": entry["max_us"],
        **{key: entry.get(key) for key in _RESOLUTION if entry.get(key)},
    }


class Imported(Measurement):
    """Its manifest has no hosts, so it has no histograms and no samples."""

    def __init__(
        self,
        results: Path,
        manifest: Manifest,
        phase: Phase,
        sibling: Callable[[Phase], Measurement],
    ) -> None:
        super().__init__(results, manifest, phase, sibling)
        path = phase_folder(results, phase) / "run.json"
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

    @functools.cached_property
    def summary(self) -> dict[str, Any]:
        phase, run = self.phase, self.run
        attempts, runtime_s = workload_operations(run), (run["runtime_ms"] or 0) / 1000
        failed = min(sum(entry["failed"] for entry in run["operations"].values()), attempts)
        auxiliary, entries = run["auxiliary"], dict(run["operations"])
        if "READ-MODIFY-WRITE" in auxiliary:
            entries["READ-MODIFY-WRITE"] = auxiliary["READ-MODIFY-WRITE"]
        latency = {name: _latency(e) for name, e in entries.items() if e["latency_samples"]}
        intended = {n: _latency(e) for n in entries if (e := auxiliary.get(f"Intended-{n}"))}
        throughput = run["throughput_ops_s"]
        stat = run.get("mdb_stat")
        return {
            "id": phase.id,
            "system": phase.system,
            "title": self.system.title,
            "phase": phase.kind,
            "sweep": {},
            "turn": phase.turn,
            "repeat": phase.repeat,
            "records": phase.records,
            "threads": run["threads"],
            "operations": attempts,
            "failed": failed,
            "runtime_s": runtime_s,
            "throughput_ops_s": run["throughput_ops_s"],
            "goodput_ops_s": throughput and throughput * (1 - failed / (attempts or 1)),
            "latency": latency,
            "intended_latency": intended or None,
            "latency_corrected": bool(intended),
            **dict.fromkeys(_UNKNOWN),
            "mdb_stat": stat,
            "disk_bytes": used_bytes(stat) if stat else None,
            "verdict": "valid" if run["outcome"] == "ok" else "suspect",
            "reasons": [run["message"]] if run["message"] else [],
            "warnings": [],
        }
