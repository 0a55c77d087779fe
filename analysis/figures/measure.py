"""One phase's figures, from its raw files. docs/method.md defines each."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ycsb_testbed.analysis.explanations.provenance import provenance
from ycsb_testbed.analysis.figures import interruptions, settling, steadiness
from ycsb_testbed.analysis.figures.mdb_stat import MdbStat, read_mdb_stat, used_bytes
from ycsb_testbed.analysis.figures.raw import HostFiles
from ycsb_testbed.analysis.figures.statistics import supported
from ycsb_testbed.analysis.verdicts import history, plausibility
from ycsb_testbed.analysis.verdicts.verdict import judge
from ycsb_testbed.collect.procfs import IN_MEMORY
from ycsb_testbed.model.errors import Failure
from ycsb_testbed.model.manifest import Manifest, Phase, phase_folder
from ycsb_testbed.planning.shape import mean_field_bytes
from ycsb_testbed.ycsb.histograms import Histogram, read_histogram_logs

PERCENTILES = {"p50_us": 50, "p95_us": 95, "p99_us": 99, "p999_us": 99.9}
_TIMED = ("INSERT", "READ", "UPDATE", "SCAN", "DELETE", "READ-MODIFY-WRITE")


def _sum(values: Iterable[float | None]) -> float | None:
    """Unknown when any part is."""
    parts = list(values)
    return None if not parts or None in parts else sum(part or 0 for part in parts)


def _over(top: float | None, bottom: float | None, unit: float = 1) -> float | None:
    return top * unit / bottom if top is not None and bottom else None


def _whole(value: float | None) -> int | None:
    return None if value is None else int(value)


def _latency(histogram: Histogram) -> dict[str, Any]:
    percentiles = {
        key: histogram.percentile(p) if supported(p, histogram.count) else None for key, p in PERCENTILES.items()
    }
    figures = {"count": histogram.count, "min_us": histogram.min_us, "avg_us": histogram.mean_us}
    return {**figures, **percentiles, "max_us": histogram.max_us}


class Measurement:
    def __init__(
        self, results: Path, manifest: Manifest, phase: Phase, sibling: Callable[[Phase], "Measurement"]
    ) -> None:
        self.manifest, self.phase, self.sibling = manifest, phase, sibling
        self.system = manifest.systems[phase.system].description
        in_process = self.system.via == "in-process"
        self.hosts = [
            HostFiles(
                host,
                phase_folder(results, phase) / host.name,
                host.holds_data if in_process else host.is_client,
                phase.setup.get(host.name, {}),
                phase.checksums.get(host.name, {}),
            )
            for host in manifest.hosts
        ]
        self.servers = [files for files in self.hosts if files.host.holds_data]
        self.clients = [files for files in self.hosts if files.runs_ycsb]
        self.unreadable: list[str] = []
        self.impossible: list[plausibility.Impossible] = []

    @functools.cached_property
    def histograms(self) -> dict[str, Histogram]:
        """By operation, merged over the clients. Those named `Intended-...` are corrected for waiting."""
        merged = {}
        for name in (*_TIMED, *(f"Intended-{name}" for name in _TIMED)):
            logs = {path: files.offset_s for files in self.clients if (path := files.folder / f"{name}.hdr").exists()}
            try:
                if logs and (histogram := read_histogram_logs(list(logs), list(logs.values()))).count:
                    merged[name] = histogram
            except Failure as failure:
                self.unreadable.append(str(failure))
        return merged

    @functools.cached_property
    def began(self) -> float | None:
        """When the first client began, on the first data node's clock. Time zero of every series."""
        starts = [
            files.record["ycsb_began"] + files.offset_s for files in self.clients if files.record.get("ycsb_began")
        ]
        logged = [float(histogram.intervals["start"].min()) for histogram in self.histograms.values()]
        return min([*starts, *logged], default=None)

    @functools.cached_property
    def runtime_s(self) -> float | None:
        """From the first client's start to the last one's end."""
        if not all(files.ycsb for files in self.clients):
            return None
        runtimes = np.array([(files.ycsb["runtime_ms"] or 0) / 1000 for files in self.clients if files.ycsb])
        starts = np.array([(files.record.get("ycsb_began") or 0) + files.offset_s for files in self.clients])
        return float((starts - starts.min() + runtimes).max())

    @functools.cached_property
    def returns(self) -> dict[str, Counter[str]]:
        """By operation, how many ended with each of YCSB's return codes."""
        counted: dict[str, Counter[str]] = {}
        for run in (files.ycsb for files in self.clients if files.ycsb):
            for name, operation in run["operations"].items():
                counted.setdefault(name, Counter()).update(operation["returns"])
        return counted

    @property
    def has_server(self) -> bool:
        """Whether there was a process of the system to measure, and not one that somebody else runs."""
        planned = any(step.serve and step.host == "data" for step in self.system.start)
        daemonized = any("served_from" in files.record for files in self.servers)
        return planned or daemonized or self.system.via == "in-process"

    @property
    def inserts(self) -> int:
        return self.returns.get("INSERT", Counter())["OK"]

    @property
    def ended_early(self) -> bool:
        """Short of its count: at a time limit, or in an imported log, or else the phase is invalid."""
        return (self.summary["operations"] or 0) < (self.phase.operations or 0)

    @functools.cached_property
    def _collected_before(self) -> list[Phase]:
        return [p for p in self.manifest.phases[: self.manifest.phases.index(self.phase)] if p.state == "collected"]

    @property
    def earlier_runs(self) -> list["Measurement"]:
        """On the same database."""
        return [self.sibling(p) for p in self._collected_before if p.load == self.phase.load != p.id]

    @property
    def earlier_inserts(self) -> int:
        """The records that earlier runs added. Each numbers its inserts from the load's last key, so they overlap."""
        return max((run.inserts for run in self.earlier_runs), default=0)

    @functools.cached_property
    def throughput(self) -> "pd.Series[float]":
        return steadiness.throughput(self.histograms, self.began or 0, self.runtime_s)

    @functools.cached_property
    def interruptions(self) -> list[interruptions.Interruption]:
        return interruptions.find(self)

    @property
    def interrupted(self) -> "pd.Series[bool]":
        """For each second of `throughput`."""
        return interruptions.touched(self.throughput.index, self.interruptions)

    @functools.cached_property
    def resources(self) -> pd.DataFrame:
        """The servers' rates in each second until they had settled, summed over the data nodes."""
        rates = {
            "server_cpu_s": "cpu_cores",
            "server_read_bytes": "read_bytes_s",
            "server_write_bytes": "write_bytes_s",
        }
        parts = [(files.offset_s, samples) for files in self.servers if len(samples := files.samples_until("settled"))]
        if not (parts and self.has_server) or (began := self.began) is None:
            return pd.DataFrame(columns=[*rates.values(), "rss_bytes"], index=pd.Index([], name="time_s"), dtype=float)
        edges = np.arange(np.ceil(max(samples["time"].iloc[-1] + offset for offset, samples in parts) - self.began) + 1)
        # A server idles until YCSB begins, so what interpolation would put before then belongs to the first second.
        edges[:1] = 0 if self.system.via == "in-process" else -np.inf

        def at_edges(counter: str) -> Any:
            return sum(
                np.interp(edges, samples["time"] + offset - began, samples[counter]) for offset, samples in parts
            )

        columns = {name: np.diff(at_edges(counter)) for counter, name in rates.items()}
        return pd.DataFrame(
            {**columns, "rss_bytes": at_edges("server_rss")[1:]}, index=pd.Index(edges[1:], name="time_s")
        )

    @property
    def memory_bytes(self) -> int | None:
        """What the first data node had for the engine and the page cache."""
        return self.phase.memory or self.servers[0].setup.get("memory_bytes")

    def _counts(self) -> dict[str, Any]:
        attempts = failed = None
        if self.runtime_s:
            twice = sum(files.auxiliary("READ-MODIFY-WRITE") for files in self.clients)
            attempts = sum(codes.total() for codes in self.returns.values()) - twice
            failed = min(sum(codes.total() - codes["OK"] for codes in self.returns.values()), attempts)
        return {
            "operations": attempts,
            "failed": failed,
            "runtime_s": self.runtime_s,
            "throughput_ops_s": _over(attempts, self.runtime_s),
            "goodput_ops_s": _over(attempts and attempts - (failed or 0), self.runtime_s),
        }

    def _settling(self) -> dict[str, Any]:
        settles = [(files.record.get("settle") or {}, files.record["marks"].get("end", {})) for files in self.servers]
        quiet = all(settle.get("quiet") for settle, _ in settles)
        ended = all(settle for settle, _ in settles)
        idle = list(map(settling.idle, self.servers))
        spans_s = (s["quiet"]["time"] - end["time"] + s["last_flush_s"] for s, end in settles)
        cpu_s = (s["quiet"]["server_cpu_s"] - end["server_cpu_s"] for s, end in settles)
        return {
            "settled": quiet if ended else None,
            "settle_s": max(span - each.seconds for span, each in zip(spans_s, idle, strict=True)) if quiet else None,
            "settle_cpu_s": sum(cpu_s) - sum(each.cpu_s for each in idle) if quiet else None,
            "flush_s": max(s["flush_s"] + (s["last_flush_s"] or 0) for s, _ in settles) if ended else None,
            "quiet_window_s": settles[0][0].get("window_s"),
        }

    def _payload(self) -> tuple[float | None, float | None]:
        """Bytes of field values written by this phase, and held in the database after it."""
        field_bytes, fields = mean_field_bytes(self.phase.properties), int(self.phase.properties["fieldcount"])
        if field_bytes is None or not self.runtime_s:
            return None, None
        inserts, updates = self.inserts, self.returns.get("UPDATE", Counter())["OK"]
        per_update = fields if self.phase.properties.get("writeallfields") == "true" else 1
        records = inserts
        if self.phase.kind == "run":
            records = (self.phase.records or 0) + max(inserts, self.earlier_inserts)
        stored = None if history.runs_from_elsewhere(self) else records * fields * field_bytes
        return (inserts * fields + updates * per_update) * field_bytes, stored

    def _mdb_stats(self) -> list[MdbStat]:
        paths = [files.folder / "mdb_stat.out" for files in self.servers]
        return [stat for path in paths if path.exists() and (stat := read_mdb_stat(path))["outcome"] != "reject"]

    def _costs(self, operations: int | None, settled: bool | None) -> dict[str, Any]:
        def total(counter: str, until: str = "end") -> float | None:
            return _sum(files.change(counter, until) for files in self.servers)

        stats = self._mdb_stats()
        disk_bytes = _sum(files.record.get("disk_bytes") for files in self.servers)
        if len(stats) == len(self.servers):  # the file may be sparse, or preallocated
            disk_bytes = _sum(map(used_bytes, stats))
        written, stored = self._payload()
        # In memory there is no disk I/O to count, and a zero would read as a result.
        on_disk = all(files.setup.get("file_system") not in IN_MEMORY for files in self.servers)
        write_bytes = _sum(files.write_bytes for files in self.servers) if on_disk else None
        late_bytes = (total("server_write_bytes", "settled") or 0) - (total("server_write_bytes") or 0)
        return {
            "server_cpu_s": total("server_cpu_s"),
            "cpu_includes_client": self.system.via == "in-process",
            "client_cpu_s": _sum(files.change("client_cpu_s") for files in self.clients),
            "read_bytes": _whole(total("server_read_bytes", "settled")) if on_disk else None,
            "write_bytes": _whole(write_bytes),
            "settle_write_bytes": None if write_bytes is None else int(min(late_bytes, write_bytes)),
            "disk_bytes": _whole(disk_bytes),
            "payload_written_bytes": _whole(written),
            "payload_stored_bytes": _whole(stored),
            "write_amplification": _over(write_bytes, written) if settled else None,
            "space_amplification": _over(disk_bytes, stored),
            "disk_reads_per_op": _over(_sum(files.read_requests for files in self.servers), operations),
            "read_bytes_per_op": _over(total("server_read_bytes"), operations) if on_disk else None,
            "mdb_stat": stats[0] if stats else None,
        }

    def _version(self) -> str | None:
        logs = (
            self.servers[0].head(f"{step.name}.{stream}") for step in self.system.start for stream in ("err", "out")
        )
        found = re.search(self.system.version, "\n".join(logs), re.MULTILINE) if self.system.version else None
        return found[found.lastindex or 0] if found else None

    def _idle_before_s(self) -> float | None:
        earlier = self._collected_before
        ended = self.sibling(earlier[-1]).hosts[0].record.get("ended") if earlier else None
        began = self.hosts[0].record.get("began")
        return began - ended if began and ended else None

    @functools.cached_property
    def summary(self) -> dict[str, Any]:
        phase, counts, settled = self.phase, self._counts(), self._settling()
        latencies = {name: _latency(histogram) for name, histogram in self.histograms.items()}
        intended = {name.removeprefix("Intended-"): value for name, value in latencies.items() if name not in _TIMED}
        costs = self._costs(counts["operations"], settled["settled"])
        summary = {
            "id": phase.id,
            "system": phase.system,
            "title": self.system.title,
            "via": self.system.via,
            "version": self._version(),
            "phase": phase.kind,
            "experiment": phase.experiment,
            "sweep": phase.sweep,
            "turn": phase.turn,
            "repeat": phase.repeat,
            "records": phase.records,
            "threads": int(phase.properties["threadcount"]) * len(self.clients),
            "memory_limit_bytes": phase.memory,
            "read_ahead_kb": self.servers[0].setup.get("read_ahead_kb"),
            "load": phase.load,
            "earlier_runs": [run.rpartition("/")[2] for run in self.servers[0].record.get("earlier_runs", [])],
            **counts,
            "latency": {name: value for name, value in latencies.items() if name in _TIMED},
            "intended_latency": intended or None,
            "latency_corrected": bool(intended),
            **settled,
            "warmup_s": self.hosts[0].record.get("warmup_s"),
            "idle_before_s": self._idle_before_s(),
            **costs,
            "cpu_us_per_op": _over(_sum([costs["server_cpu_s"], settled["settle_cpu_s"]]), counts["operations"], 1e6),
            "steadiness": steadiness.steadiness(self.throughput, self.interrupted),
            "provenance": provenance(phase.system, self.servers[0].setup.get("build")),
        }
        self.impossible = plausibility.check(self, summary)
        summary = plausibility.withhold(summary, self.impossible)
        return summary | judge(self, summary)
