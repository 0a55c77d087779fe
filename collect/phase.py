"""One host's part in a phase, from an empty or loaded directory to the exit record.

Every host walks the same stages and meets the others at each barrier. Its spec says which of the work is its own.
"""

from __future__ import annotations

import contextlib
import re
import resource
import shlex
import shutil
import signal
import threading
import traceback
from pathlib import Path
from typing import Any

from . import facts, limits, oomd, presence, procfs, storage
from .alarm import Alarm, describe, now
from .child import Child
from .errors import STOPPED, Problem
from .jobs import Job
from .link import Link
from .masking import mask_text
from .neighbours import Neighbours
from .orphans import Orphans
from .sampler import NEARLY_FULL_BYTES, Sampler
from .settle import settle
from .trial import try_load

_SHORT_WINDOW_S = 1.0
_GRACE_AFTER_FAULT_S = 5.0


class Phase:
    sampler: Sampler

    def __init__(self, job: Job) -> None:
        self.job, self.spec = job, job.spec()
        self.settings: dict[str, Any] = self.spec["settings"]
        self.home = Path(self.spec["home"])
        self.data = self.home / "db"
        self.engine_log = self.data / self.spec["engine_log"] if self.spec["engine_log"] else None
        self.holds_data: bool = self.spec["holds_data"]
        self.alarm = Alarm()
        self.link = Link(self.spec, self.alarm)
        self.children: list[Child] = []
        self.services: dict[str, Child] = {}
        self.confined: list[str] = []
        self.record: dict[str, Any] = {"began": now(), "marks": {}, "notes": []}
        self.stage = "starting"
        self.opened = False
        self.memory_kills = procfs.memory_kills()
        self.orphans = Orphans(self._publish)
        self._publishing = threading.Lock()

    def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self.alarm.thread(lambda: self.alarm.ring(STOPPED)))
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        try:
            self._stages()
        except Exception as error:
            self.alarm.ring(describe(error))
            if not isinstance(error, Problem):
                with contextlib.suppress(OSError):
                    traceback.print_exc()
        self.record.update(cause=self.alarm.cause, stage=self.stage)
        self.job.release_reserve()
        for child in reversed(self.children):
            child.stop(_GRACE_AFTER_FAULT_S)
        self.orphans.end_all(_GRACE_AFTER_FAULT_S)
        for last_step in (self._gather, self._close_home):
            try:
                last_step()
            except (Problem, OSError) as error:  # the measurement itself is over, and stands
                self.record["notes"].append(describe(error))
        self.record.update(clock_offset_s=self.link.offset_s, round_trip_s=self.link.round_trip_s)
        self.job.finish({**self.record, "silences": self.link.silences})

    def _stages(self) -> None:
        presence.claim(self.spec["lock"])
        self._enter("starting")
        self.link.join()
        if self.spec["trial"]:
            self._try_before_replacing()
        self._prepare()
        self.link.barrier()
        for step in self.spec["start"]:
            if step:
                self._start_step(step)
            self.link.barrier()
        self.sampler.scan()  # for daemons that a server has forked off
        if self.spec["checks_load"]:
            self._check_load()
        if self.spec["kind"] == "run":
            self._even_out()
        self._measure()
        if self.spec["kind"] == "load":
            self._enter("verifying")
            if self.spec["verify"]:
                self._complete(self.spec["verify"], self.settings["stall_limit_s"])
            self.link.barrier()
        self._enter("stopping")
        for step in reversed(self.spec["start"]):
            service = step and self.services.get(step["name"])
            if service and not service.stop(self.settings["ready_timeout_s"]):
                self.record["notes"].append(f"{step['title']} ignored SIGTERM and was killed")
            self.link.barrier()
        self.link.leave()

    def _enter(self, stage: str) -> None:
        self.stage = stage
        self._publish()

    def _publish(self) -> None:
        with self._publishing:
            self.job.set_state(self.stage, [process for child in self.children for process in child.listing()])

    def _try_before_replacing(self) -> None:
        replaces = self.spec["has_home"] and storage.holds_data(self.home)
        if replaces:
            self.record["kept"] = (storage.read_json(self.home / storage.MARKER) or {}).get("results")
        if self.link.anyone(replaces):
            try_load(self.job, self.alarm)
            self.link.barrier()
        self.record.pop("kept", None)

    def _check_load(self) -> None:
        """Does what an interrupted load left undone."""
        self._enter("checking the load")
        if self.holds_data and not self._settle(self.settings["quiet_window_s"])["quiet"]:
            raise Problem("the database did not settle (settle_timeout_s)")
        self.link.barrier()
        if self.spec["verify"]:
            read_back = self._complete(self.spec["verify"], self.settings["stall_limit_s"])
            if read_back.status:
                raise Problem("the database is not whole: it failed the read-back")
        self.link.barrier()
        self.record["checked_load"] = True

    def _prepare(self) -> None:
        spec = self.spec
        if spec["has_home"]:
            if spec["kind"] == "load":
                storage.begin_load(self.home, spec["load"], spec["results"], spec["records"])
            else:
                self.record.update(storage.begin_run(self.home, spec["load"], spec["id"], spec["results"]))
            self.opened = True
        if self.holds_data:
            if spec["own_disk_bytes"]:
                storage.mount_own_disk(self.home, spec["own_disk_bytes"], self.job.changes)
            if self.settings["read_ahead_kb"] is not None:
                storage.set_read_ahead(self.data, self.settings["read_ahead_kb"], self.job.changes)
            self.confined = limits.confine(spec["memory"], self.settings["read_iops"], self.data, self.job.changes)
            storage.evict(self.data)  # pages cached outside the cgroup would escape its limit
        setup = {**facts.host_facts(self.data), "binaries": facts.binary_hashes(spec["binaries"])}
        setup.update(build=storage.read_json(Path(spec["prefix"], "testbed-build.json")), labels=spec["labels"])
        storage.write_json(self.job.out / "setup.json", setup)
        watched = self.data if self.holds_data else None
        self.sampler = Sampler(self.job.out / "samples.csv", watched, self.settings["stall_limit_s"], self.alarm)

    def _launch(self, task: dict[str, Any]) -> Child:
        words = [*(f"{name}={value}" for name, value in task["environment"].items()), *task["command"]]
        (self.job.out / f"{task['name']}.command").write_text(mask_text(shlex.join(words), self.spec["secrets"]) + "\n")
        if task.get("measured") or task.get("confined"):
            task = {**task, "command": [*self.confined, *task["command"]]}
        child = Child(task, self.job.out, self.spec["secrets"], self.alarm, self._exited, self.orphans)
        self.children = [*(other for other in self.children if other.status is None), child]
        self._publish()
        return child

    def _exited(self, child: Child) -> None:
        failed = child.status and (child.task["kind"] == "client" or child.detached)
        if not child.stopping and (child.task.get("serves") or failed):
            self.alarm.ring(self._why_it_ended(child))

    def _why_it_ended(self, child: Child) -> str:
        if child.status == -signal.SIGKILL and procfs.memory_kills() > self.memory_kills:
            limit = f" under the limit of {self.spec['memory'] >> 20} MiB" if self.spec["memory"] else ""
            return f"{child.task['title']} was killed for want of memory{limit}"
        if child.status == -signal.SIGKILL and (why := oomd.explanation(child.cgroup, self.record["began"])):
            return f"{child.task['title']} was killed by SIGKILL{why}"
        return child.ending()

    def _complete(self, task: dict[str, Any], timeout_s: float | None = None) -> Child:
        child = self._launch(task)
        self._await_exit(child, timeout_s)
        return child

    def _await_exit(self, child: Child, timeout_s: float | None = None) -> None:
        if not self.alarm.wait(lambda: child.status is not None, timeout_s):
            raise Problem(f"{child.task['title']} did not finish within {timeout_s:g} s")
        if child.task["kind"] == "client" and child.status:
            raise Problem(self._why_it_ended(child))

    def _start_step(self, step: dict[str, Any]) -> None:
        timeout_s = self.settings["ready_timeout_s"]
        Path(step["cwd"]).mkdir(parents=True, exist_ok=True)
        if step["serves"]:
            self._serve(self._launch({**step, "may_detach": True}), step["measured"])
        elif step["command"]:
            self._run_step(step, timeout_s)
        deadline, ready = now() + timeout_s, step["ready"]
        while ready:
            seen = self._readiness(step).strip()
            if len(re.findall(ready["shows"], seen, re.MULTILINE)) >= ready["times"]:
                return
            if now() > deadline:
                said = f'; the last line was "{seen.splitlines()[-1][:300]}"' if seen else ""
                if step["name"] in self.services and self.services[step["name"]].detached:
                    said += ". It went into the background: keep it in the foreground, or give `ready` a `command`"
                raise Problem(f"{step['title']} was not ready within {timeout_s:g} s (ready_timeout_s){said}")
            self.alarm.sleep(0.25 if ready["command"] else 0.02)

    def _serve(self, child: Child, measured: bool) -> None:
        self.services[child.name] = child
        if measured:
            self.sampler.servers.append(child)
            self.record["served_from"] = now()

    def _run_step(self, step: dict[str, Any], timeout_s: float) -> None:
        """What it leaves running is a server. Limits cannot be added later, so it gets them if no step serves."""
        on_data = Path(step["cwd"]) == self.home
        confined = on_data and not any(other and other["measured"] for other in self.spec["start"])
        child = self._launch({**step, "may_detach": True, "confined": confined})
        if not self.alarm.wait(lambda: child.status is not None or child.detached, timeout_s):
            raise Problem(f"{step['title']} did not finish within {timeout_s:g} s")
        if child.detached:
            if on_data and self.confined and not confined:
                raise Problem(f"{step['title']} left a process running outside the limits. Start it with `serve`")
            child.task["kind"] = "server" if on_data else "coordinator"
            self._serve(child, on_data)
            self._publish()
        elif child.status:
            raise Problem(child.ending())

    def _readiness(self, step: dict[str, Any]) -> str:
        ready = step["ready"]
        if not ready["command"]:
            return self.services[ready["log"] or step["name"]].output()
        task = {"name": f"{step['name']}-ready", "kind": "helper", "command": ready["command"]}
        for earlier in self.job.out.glob(f"{task['name']}.*"):
            earlier.unlink()
        probe = self._launch({**task, "environment": step["environment"]})
        self.alarm.wait(lambda: probe.status is not None, 5)
        probe.stop(0)
        return probe.output()

    def _settle(self, window_s: float, at_least_s: float = 0) -> dict[str, Any]:
        window_s, timeout_s = window_s if self.services else 0, self.settings["settle_timeout_s"]
        return settle(self.sampler, self.alarm, self.data, self.engine_log, window_s, at_least_s, timeout_s)

    def _even_out(self) -> None:
        """Every system meets its run alike: restarted, done recovering, evicted from the cache, then warmed up."""
        self._enter("warming up")
        short_window_s = min(_SHORT_WINDOW_S, self.settings["quiet_window_s"])
        if self.holds_data:
            self.record["restless"] = not self._settle(short_window_s)["quiet"]
            storage.evict(self.data)
        self.link.barrier()
        if not self.spec["warms_up"]:
            return
        began = now()
        if self.spec["warmup"]:
            self._await_exit(self._launch_ycsb(self.spec["warmup"]))
            self.sampler.client = None
        elif self.spec["ycsb"] and self.spec["ycsb"].get("warms_itself"):
            ycsb = self._launch_ycsb(self.spec["ycsb"])
            self.sampler.servers.append(ycsb)  # before the start mark, which then takes off what the warm-up used
            self.alarm.wait(lambda: ycsb.warm or ycsb.status is not None)
        self.link.barrier()
        self.record["warmup_s"] = now() - began
        if self.holds_data:
            self.record["restless"] = not self._settle(short_window_s)["quiet"]
        self.link.barrier()

    def _launch_ycsb(self, task: dict[str, Any]) -> Child:
        self.sampler.client = child = self._launch(task)
        return child

    def _measure(self) -> None:
        marks = self.record["marks"]
        self._enter("measuring")
        self.sampler.neighbours = neighbours = Neighbours()
        marks["start"] = self.sampler.mark()
        self.link.barrier()
        if self.spec["ycsb"]:
            if ycsb := self.sampler.client:
                ycsb.release()
            else:
                ycsb = self._launch_ycsb(self.spec["ycsb"])
                if self.spec["ycsb"]["measured"]:
                    self.sampler.servers.append(ycsb)
            try:
                self._await_exit(ycsb)
            finally:
                self.record["ycsb_began"] = ycsb.first_status_at
        self.link.barrier()
        marks["end"] = self.sampler.mark()
        self.record["neighbours"] = [dict(neighbour) for neighbour in neighbours.found()]
        self.record["visible_cpu_s"] = neighbours.visible_cpu_s
        self._enter("settling")
        if self.holds_data:
            self.record["settle"] = self._settle(self.settings["quiet_window_s"], self.spec["settle_at_least_s"])
        marks["settled"] = self.sampler.mark()
        self.sampler.neighbours = None
        self.record["neighbours_until_settled"] = neighbours.found()
        if self.holds_data:  # now, because the read-back can start a compaction that the stop then cuts short
            self.record["disk_bytes"] = storage.allocated(self.data)
        self.link.barrier()

    def _gather(self) -> None:
        """Takes the engine's own account of itself, after a fault too."""
        if hasattr(self, "sampler"):
            self.sampler.close()
        if not (self.opened and self.holds_data):
            return
        if self.record["cause"] and storage.free_bytes(self.data) < NEARLY_FULL_BYTES + self.job.RESERVE_BYTES:
            self.record["cause"] = f"the disk under {self.data} is full ({self.record['cause']})"
        if self.engine_log and self.engine_log.exists():
            shutil.copyfile(self.engine_log, self.job.out / "engine.log")
        self.alarm = Alarm()
        for task in self.spec["statistics"]:
            child = self._launch(task)
            try:
                self._await_exit(child, self.settings["ready_timeout_s"])
            finally:
                child.stop(0)

    def _close_home(self) -> None:
        if self.opened:
            wrote = self.spec["writes"] and "start" in self.record["marks"]
            storage.end_phase(self.home, now() - self.record["began"], wrote)
