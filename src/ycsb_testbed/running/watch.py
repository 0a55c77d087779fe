"""Shows a phase's progress, and holds the hosts' locks, while playbooks run."""

import contextlib
import threading
import time
from typing import Any

from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from ycsb_testbed.cli import console
from ycsb_testbed.hosts.remote import Node
from ycsb_testbed.model.errors import Failure
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.quantities import format_duration

_LINE_EVERY_S = 10


def progress_of(jobs: list[dict[str, Any]]) -> dict[str, Any]:
    """One phase's progress, from its job on each host."""
    clients = [job for job in jobs if job["operations"]]
    stage = next((job["stage"] for job in jobs if job["running"]), jobs[0]["stage"])
    total = sum(job["operations"] for job in clients)
    done = (
        sum(job["done"] for job in clients)
        if clients and stage not in ("starting", "checking the load", "warming up")
        else None
    )
    rates = [job["rate"] for job in clients if job["rate"] is not None]
    rate = sum(rates) if rates and stage == "measuring" else None
    left_s = (total - done) / rate if rate and done is not None else None
    limits = [job["time_left_s"] for job in clients if job["time_left_s"] is not None and stage == "measuring"]
    timed = bool(limits) and (left_s is None or max(limits) < left_s)
    return {
        "stage": stage,
        "done": done,
        "operations": total or None,
        "rate_ops_s": rate,
        "left_s": max(limits) if timed else left_s,
        "ends_at_time_limit": timed,
    }


def in_words(progress: dict[str, Any]) -> str:
    if progress["stage"] != "measuring" or progress["done"] is None:
        return str(progress["stage"])
    words = f"{progress['done']:,} " + ("done" if progress["ends_at_time_limit"] else f"of {progress['operations']:,}")
    words += f", {progress['rate_ops_s']:,.0f} ops/s" if progress["rate_ops_s"] is not None else ""
    return words + (f", {format_duration(progress['left_s'])} left" if progress["left_s"] is not None else "")


class Watch:
    def __init__(self, manifest: Manifest, nodes: list[Node]) -> None:
        self.manifest, self.nodes = manifest, nodes
        self.phase: Phase | None = None
        self.under_way = threading.Event()  # the phase is running on every host
        self._over = threading.Event()
        self._live = Live(console=console.errors(), transient=True, auto_refresh=False)
        self._thread = threading.Thread(target=self._loop, daemon=True)
        self._said = ("", "", 0.0)

    def __enter__(self) -> "Watch":
        if self._live.console.is_terminal:
            self._live.start()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._thread.join(2)  # it may be waiting for a silent host
        self._live.stop()

    def _loop(self) -> None:
        while not self._over.wait(1):
            phase, jobs = self.phase, []
            for host, node in zip(self.manifest.hosts, self.nodes, strict=True):
                if self._over.is_set():
                    return
                with contextlib.suppress(Failure):  # the playbook reports a host that stays away
                    node.call("claim", experiment=self.manifest.lock)
                    listed = node.call("status", cache=host.cache, host=host.name)["jobs"] if phase else []
                    jobs += [
                        job
                        for job in listed
                        if phase and job["id"] == self.manifest.job_id(phase.id) and job["host"] == host.name
                    ]
            if phase and len(jobs) == len(self.nodes):
                self.under_way.set()
                with contextlib.suppress(OSError):  # a terminal that has gone, or a full disk, must not end the plan
                    self._show(phase, progress_of(jobs))
            else:
                self._live.update("", refresh=self._live.is_started)

    def _show(self, phase: Phase, progress: dict[str, Any]) -> None:
        if self._live.is_started:
            row = Table.grid(padding=(0, 2))
            total, done = progress["operations"], progress["done"] or 0
            if progress["ends_at_time_limit"]:
                total, done = phase.time_limit_s, phase.time_limit_s - progress["left_s"]
            bar = ProgressBar(total=total, completed=done, width=24)
            row.add_row(Text(phase.title), bar, Text(in_words(progress)))
            self._live.update(row, refresh=True)
        elif self._said[:2] != (phase.id, progress["stage"]) or time.monotonic() - self._said[2] > _LINE_EVERY_S:
            self._said = (phase.id, progress["stage"], time.monotonic())
            console.say(f"  {phase.title}: {in_words(progress)}")
