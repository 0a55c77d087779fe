"""Follows a phase's progress, and holds the hosts' locks, while playbooks run."""

import contextlib
import threading
from collections.abc import Callable
from typing import Protocol, Self, TypedDict

from ycsb_testbed.collect.protocol import JobStatus, SettleProgress, WarmUpProgress
from ycsb_testbed.hosts.remote import Node
from ycsb_testbed.model.errors import Failure
from ycsb_testbed.model.manifest import Manifest, Phase

BEFORE_YCSB = ("starting", "refilling", "checking the load", "warming up")


class Progress(TypedDict):
    stage: str
    done: int | None
    operations: int | None
    rate_ops_s: float | None
    left_s: float | None
    ends_at_time_limit: bool
    warmup: WarmUpProgress | None
    settling: SettleProgress | None  # also before a run, and after its warm-up


class Display(Protocol):
    def start(self) -> None: ...
    def announce(self, news: str) -> None: ...
    def show(self, manifest: Manifest, phase: Phase, progress: Progress) -> None: ...
    def clear(self) -> None: ...
    def stop(self) -> None: ...


def progress_of(jobs: list[JobStatus]) -> Progress:
    """One phase's progress, from its job on each host."""
    clients = [job for job in jobs if job["operations"]]
    stage = next((job["stage"] for job in jobs if job["running"]), jobs[0]["stage"])
    total = sum(job["operations"] for job in clients)
    done = sum(job["done"] for job in clients) if clients and stage not in BEFORE_YCSB else None
    at_work = clients if stage == "measuring" else []
    rates = [job["rate"] for job in at_work if job["rate"] is not None]
    rate = sum(rates) if rates else None
    # The rate of the moment would promise years during a stall.
    pace = sum(job.get("mean_rate") or job["rate"] or 0 for job in at_work)
    left_s = (total - done) / pace if pace and done is not None else None
    limits_s = [job["time_left_s"] for job in at_work if job["time_left_s"] is not None]
    timed = bool(limits_s) and (left_s is None or max(limits_s) < left_s)
    running = [job for job in jobs if job["running"]]
    return Progress(
        stage=stage,
        done=done,
        operations=total or None,
        rate_ops_s=rate,
        left_s=max(limits_s) if timed else left_s,
        ends_at_time_limit=timed,
        warmup=next(filter(None, (job.get("warmup") for job in running)), None),
        settling=next(filter(None, (job.get("settling") for job in running)), None),
    )


class Watch:
    def __init__(
        self, manifest: Manifest, nodes: list[Node], display: Display, under_way: Callable[[], None]
    ) -> None:
        """`under_way` is called whenever `phase` is seen on every host."""
        self.manifest, self.nodes = manifest, nodes
        self.phase: Phase | None = None
        self._display, self._under_way = display, under_way
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._loop, daemon=True)

    def __enter__(self) -> Self:
        self._display.start()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._thread.join(2)  # it may be waiting for a silent host
        self._display.stop()

    def _jobs_of(self, phase: Phase | None) -> list[JobStatus]:
        """Renews the locks on the way."""
        jobs = []
        for host, node in zip(self.manifest.hosts, self.nodes, strict=True):
            if self._over.is_set():
                break
            with contextlib.suppress(Failure):  # the playbook reports a host that stays away
                node.agent.claim(experiment=self.manifest.lock)
                if phase:
                    wanted = (self.manifest.job_id(phase.id), host.name)
                    listed = node.agent.status(cache=host.cache, host=host.name)["jobs"]
                    jobs += [job for job in listed if (job["id"], job["host"]) == wanted]
        return jobs

    def _loop(self) -> None:
        while not self._over.wait(1):
            phase = self.phase
            jobs = self._jobs_of(phase)
            # A terminal that has gone, or a full disk, must not end the plan.
            with contextlib.suppress(OSError):
                if phase and len(jobs) == len(self.nodes):
                    self._under_way()
                    self._display.show(self.manifest, phase, progress_of(jobs))
                else:
                    self._display.clear()
