"""One phase's raw files, joined over its hosts."""

import functools
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from ycsb_testbed.analysis.read.engines.events import Events
from ycsb_testbed.analysis.read.engines.logs import read_logs
from ycsb_testbed.analysis.read.host_files import HostFiles
from ycsb_testbed.analysis.read.jvm_pauses import jvm_pauses
from ycsb_testbed.analysis.read.kinds import KINDS
from ycsb_testbed.analysis.read.old_formats import code_and_host
from ycsb_testbed.analysis.read.spans import Span
from ycsb_testbed.analysis.read.throughput import INTENDED, TIMED, throughput
from ycsb_testbed.collect.protocol import Setup
from ycsb_testbed.model.errors import Failure
from ycsb_testbed.model.manifest import Manifest, Phase, phase_folder
from ycsb_testbed.model.placement import Placement
from ycsb_testbed.planning.volatile import starts_empty
from ycsb_testbed.ycsb.histograms import Histogram, read_histogram_logs


class EarlyEnd(NamedTuple):
    """Why a phase was cut short, as one host's agent recorded it."""

    code: str
    host: str  # where it arose
    text: str
    told_by: HostFiles


class PhaseFiles:
    def __init__(self, results: Path, manifest: Manifest, phase: Phase) -> None:
        self.manifest, self.phase = manifest, phase
        self.kind = KINDS[phase.kind]
        self.system = manifest.description_of(phase)
        self.engine_readers = manifest.systems[phase.system].engine_readers
        self.folder = phase_folder(results, phase)
        self.hosts = [
            HostFiles(
                host,
                self.folder / host.name,
                runs_ycsb=host in manifest.ycsb_hosts(phase),
                setup=cast(Setup, phase.setup.get(host.name, {})),
                checksums=phase.checksums.get(host.name, {}),
            )
            for host in manifest.hosts
        ]
        self.servers = [files for files in self.hosts if files.host.holds_data]
        self.clients = [files for files in self.hosts if files.runs_ycsb]
        self.unreadable: list[str] = []  # why histogram logs are missing from `histograms`

    @property
    def early_ends(self) -> list[EarlyEnd]:
        found, names = [], [files.host.name for files in self.hosts]
        for files in self.hosts:
            record = cast(dict[str, Any], files.record)
            if text := record["cause"]:
                code, host = record.get("cause_code"), record.get("cause_host") or files.host.name
                if not code:
                    code, host = code_and_host(text, files.host.name, names, self.system)
                found.append(EarlyEnd(code, host, text.removeprefix(f"{host}: "), files))
        return found

    @property
    def was_stopped(self) -> bool:
        """On request."""
        return any(end.code == "stopped" for end in self.early_ends)

    # The system

    @property
    def placement(self) -> Placement:
        return self.system.placement

    @property
    def has_server(self) -> bool:
        """Whether the system had a process to measure, and not one that is out of sight."""
        planned = any(step.serve and step.host == "data" for step in self.system.start)
        daemonized = any("served_from" in files.record for files in self.servers)
        return planned or daemonized or self.placement.shares_ycsbs_jvm

    @property
    def hides_its_server(self) -> bool:
        """Somebody else runs it, and gave no pid."""
        return not (self.placement.is_managed or self.has_server)

    @property
    def memory_bytes(self) -> int | None:
        """What the first data node had for the engine and the page cache."""
        return self.phase.memory or self.servers[0].setup.get("memory_bytes")

    # What the clients counted

    def read_histogram(self, name: str, skip_s: float = 0) -> Histogram | None:
        """None if it is empty."""
        loggers = [files for files in self.clients if files.histogram_log(name).exists()]
        logs = [files.histogram_log(name) for files in loggers]
        offsets_s = [files.offset_s for files in loggers]
        histogram = read_histogram_logs(logs, offsets_s, skip_s) if logs else None
        return histogram if histogram and histogram.count else None

    @functools.cached_property
    def histograms(self) -> dict[str, Histogram]:
        """By operation, merged over the clients. `Intended-...` ones are corrected for waiting."""
        merged = {}
        for name in (*TIMED, *(INTENDED + name for name in TIMED)):
            try:
                if histogram := self.read_histogram(name):
                    merged[name] = histogram
            except Failure as failure:
                self.unreadable.append(str(failure))
        return merged

    @functools.cached_property
    def began(self) -> float | None:
        """When the first client began, on the first data node's clock: zero in every series."""
        starts = [files.ycsb_began + files.offset_s for files in self.clients if files.ycsb_began]
        logs = [each.intervals for each in self.histograms.values()]
        logged = [float(log["start"].min()) for log in logs]
        ends = [float((log["start"] + log["length_s"]).max()) for log in logs]
        from_the_end = [max(ends) - self.runtime_s] if ends and self.runtime_s else []
        # Each of these can only be late. An earlier release's `ycsb_began` often is.
        return min([*starts, *logged, *from_the_end], default=None)

    @functools.cached_property
    def runtime_s(self) -> float | None:
        """From the first client's start to the last one's end."""
        runs = [files.ycsb for files in self.clients if files.ycsb]
        if len(runs) < len(self.clients):
            return None
        runtimes = np.array([(run["runtime_ms"] or 0) / 1000 for run in runs])
        starts = np.array([(files.ycsb_began or 0) + files.offset_s for files in self.clients])
        return float((starts - starts.min() + runtimes).max())

    @property
    def length_s(self) -> float:
        """The runtime, or as much of it as was logged."""
        return self.runtime_s or len(self.throughput)

    @functools.cached_property
    def returns(self) -> dict[str, Counter[str]]:
        """By operation, how many ended with each of YCSB's return codes."""
        counted: dict[str, Counter[str]] = {}
        for run in (files.ycsb for files in self.clients if files.ycsb):
            for name, operation in run["operations"].items():
                counted.setdefault(name, Counter()).update(operation["returns"])
        return counted

    @property
    def inserts(self) -> int:
        return self.returns.get("INSERT", Counter())["OK"]

    @property
    def updates(self) -> int:
        return self.returns.get("UPDATE", Counter())["OK"]

    @property
    def writes(self) -> bool:
        return not self.histograms.keys().isdisjoint(["INSERT", "UPDATE", "DELETE"])

    # The phases before it

    @functools.cached_property
    def collected_before(self) -> list[Phase]:
        earlier = self.manifest.phases[: self.manifest.phases.index(self.phase)]
        return [phase for phase in earlier if phase.state == "collected"]

    @property
    def on_its_database_before(self) -> list[Phase]:
        """Its load, and the runs since that did not work on a copy."""
        load = self.phase.load
        if starts_empty(self.manifest, self.phase):
            return [each for each in self.collected_before if each.id == load]
        return [each for each in self.collected_before if each.load == load and not each.restores]

    # Second by second

    @functools.cached_property
    def throughput(self) -> "pd.Series[float]":
        return throughput(self.histograms, self.began or 0, self.runtime_s)

    @functools.cached_property
    def engine_logs(self) -> list[Events]:
        return read_logs(self.servers, self.engine_readers, self.began)

    @property
    def engine_events(self) -> list[Events]:
        """Of each data node, or of none unless all have a whole log."""
        return self.engine_logs if all(log.is_whole for log in self.engine_logs) else []

    @functools.cached_property
    def jvm_pauses(self) -> list[Span] | None:
        return jvm_pauses(self.clients, self.began, self.length_s)
