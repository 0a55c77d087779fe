"""Turns a planned phase into the job that one host's agent carries out."""

import shlex
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ycsb_testbed.model.manifest import Manifest, Phase, PlannedHost
from ycsb_testbed.model.systems import Step, System, render
from ycsb_testbed.planning import sources
from ycsb_testbed.planning.shape import template_values, writes
from ycsb_testbed.planning.warmup import warmup_properties
from ycsb_testbed.ycsb.workload import dump_properties

# The analysis depends on these, so a workload cannot change them.
MEASUREMENT = {
    "measurementtype": "hdrhistogram",
    "hdrhistogram.fileoutput": "true",
    "hdrhistogram.output.path": "./",
    "hdrhistogram.percentiles": "50,95,99,99.9",
    "status.interval": "1",
    "exporter": "site.ycsb.measurements.exporter.TextMeasurementsExporter",
}
_PACED_WORKLOAD = "testbed.PacedWorkload"


def job_folder(manifest: Manifest, phase: Phase, host: PlannedHost) -> str:
    return f"{host.cache}/jobs/{manifest.id}{phase.branch}.{phase.id}.{host.name}"


def ycsb_hosts(manifest: Manifest, system: System) -> list[PlannedHost]:
    in_process = system.via == "in-process"
    return [host for host in manifest.hosts if (host.holds_data if in_process else host.is_client)]


def share(total: int, parts: int, index: int) -> range:
    return range(total * index // parts, total * (index + 1) // parts)


class JobSpec:
    def __init__(self, manifest: Manifest, phase: Phase, host: PlannedHost, trial: bool = False) -> None:
        self.trial = trial
        self.manifest, self.phase, self.host = manifest, phase, host
        self.system = manifest.systems[phase.system].description
        self.folder = job_folder(manifest, phase, host)
        self.clients = ycsb_hosts(manifest, self.system)
        self.coordinator = next(other for other in manifest.hosts if other.is_client)
        self.home = host.home_of(phase.system) + ".trial" * trial
        self.steps = [step for step in self.system.start if step.only in (None, phase.kind)]
        self.values = {
            **template_values(manifest, phase),
            "home": self.home,
            "dir": f"{self.home}/db",
            "address": host.address if host.holds_data else manifest.hosts[0].address,
            "coordinator": self.coordinator.address,
            "port": phase.settings.port,
            "prefix": sources.prefix_link(host.cache, phase.system),
            "kvnode": sources.kvnode_build(host.cache, phase.system),
            "tools": sources.tools(host.cache, phase.system),
        }
        self.environment = {name: render(value, self.values) for name, value in self.system.environment.items()}

    def _words(self, templates: list[str], **more: object) -> list[str]:
        """A word that comes out empty is dropped. `""` stands for one that is meant to be empty."""
        words = ((template, render(template, {**self.values, **more})) for template in templates)
        return ["" if template == '""' else word for template, word in words if word]

    def _is_here(self, step: Step) -> bool:
        return self.host.holds_data if step.host == "data" else self.host == self.coordinator

    def ports(self) -> list[int]:
        ports = [int(port) for step in self.steps if self._is_here(step) for port in self._words(step.ports)]
        is_hub = self.host == self.manifest.hosts[0] and len(self.manifest.hosts) > 1
        return [*ports, self.phase.settings.control_port] if is_hub else ports

    def _task(self, name: str, title: str, kind: str, command: list[str], **more: Any) -> dict[str, Any]:
        return {"name": name, "title": title, "kind": kind, "command": command, "environment": self.environment, **more}

    def _step(self, step: Step) -> dict[str, Any]:
        command = self._words(step.serve or step.run)
        for name, value in self.phase.engine.items():
            command += self._words(
                step.per_setting, name=name, value=str(value).lower() if isinstance(value, bool) else value
            )
        ready = step.ready and {
            "shows": step.ready.shows,
            "times": int(render(step.ready.times, self.values)),
            "log": step.ready.log,
            "command": self._words(step.ready.command),
        }
        measured = bool(step.serve) and step.host == "data"
        return self._task(
            step.name,
            f"the {step.name}" if step.serve else f"step '{step.name}'",
            "server" if measured else "coordinator" if step.serve else "helper",
            command,
            serves=bool(step.serve),
            measured=measured,
            ready=ready,
            fatal=self.system.fatal,
            input=render(step.input, self.values),
            cwd=self.home if step.host == "data" else f"{self.home}/coordinator",
        )

    def _java(self, name: str, title: str, *program: str, kind: str = "client") -> dict[str, Any]:
        build = sources.ycsb_build(self.host.cache, self.system.maven_profile)
        measured = self.system.via == "in-process" and kind == "client"
        command = [
            *("java", f"@{build}/jvm.args", "-Duser.language=en", "-Duser.country=US", "-XX:-UsePerfData"),
            # The heap gets a quarter of this. A JVM that fails to find its cgroup would go by the host's memory.
            *([f"-XX:MaxRAM={self.phase.memory}"] if measured and self.phase.memory else []),
            *self._words(self.system.java_options),
            *shlex.split(self.phase.settings.java_options),
            *("-cp", ":".join([f"{build}/lib/*", *self._words(self.system.classpath)]), *program),
        ]
        return self._task(name, title, kind, command, measured=measured)

    def _java_tasks(self, programs: Collection[str]) -> dict[str, dict[str, Any] | None]:
        def given(name: str) -> list[str]:
            return ["-db", self.system.binding, "-P", f"{name}.properties", "-P", "../private/secret.properties"]

        timed = [*given("ycsb"), "-s", "-load" if self.phase.kind == "load" else "-t"]
        warmup = ["testbed.WarmUp", *given("warmup")]
        tasks = {
            "ycsb": self._java("ycsb", "YCSB", "site.ycsb.Client", *timed),
            "warmup": self._java("warmup", "the warm-up's YCSB", *warmup),
            "verify": self._java("verify", "the read-back", "testbed.Verify", *given("verify"), kind="helper"),
        }
        if "warmup" in programs and self.system.via == "in-process":  # the store's caches end with its JVM
            tasks["ycsb"] = self._java("ycsb", "YCSB", *warmup, "--then", *timed) | {"warms_itself": True}
            programs = ["ycsb"]
        return {name: task if name in programs else None for name, task in tasks.items()}

    def _properties(self) -> dict[str, dict[str, str]]:
        """The workload of each Java program that this host runs."""
        phase, parts, index = self.phase, len(self.clients), self.clients.index(self.host)
        binding = {key: render(value, self.values) for key, value in self.system.properties.items()}
        whole, own = {**phase.properties, **binding}, share(phase.operations or 0, parts, index)
        timed = {**whole, **MEASUREMENT, "measurement.interval": "op", "operationcount": str(len(own))}
        if phase.kind == "load":
            timed.update(insertstart=str(own.start), insertcount=str(len(own)), maxexecutiontime="0")
        walks = [share(phase.records or 0, parts, client) for client in range(parts)]
        if phase.kind == "run" and whole.get("requestdistribution") == "sequential":
            # Otherwise every client would read what another has just brought into the cache.
            timed.update(insertstart=str(walks[index].start), insertcount=str(len(walks[index])))
        if target := int(whole.get("target", 0)):
            timed.update({"target": str(len(share(target, parts, index))), "measurement.interval": "both"})
            timed["workload"] = _PACED_WORKLOAD
        programs = {"ycsb": timed}
        if index == 0 and (phase.kind == "load" or phase.checks_load):
            programs["verify"] = {**whole, "verify.count": str(phase.settings.verify_count)}
        if index == 0 and phase.warmup_keys:
            programs["warmup"] = timed | warmup_properties(phase, walks)
        return programs

    def _trial(self, results: Path, secrets: dict[str, str]) -> dict[str, Any]:
        """The same load, cut to one record for each thread, without the waiting and the changes to the disk."""
        records = int(self.phase.properties["threadcount"]) * len(self.clients)
        brief = {"quiet_window_s": 0, "own_disk": False, "read_ahead_kb": None, "read_iops": None}
        short = self.phase.model_copy(
            update={
                "operations": records,
                "properties": self.phase.properties | {"target": "0"},
                "settings": self.phase.settings.model_copy(update=brief),
            }
        )
        job = JobSpec(self.manifest, short, self.host, trial=True).arguments(results, secrets)
        job["spec"].update(verify=None, settle_at_least_s=0, statistics=[], binaries=[])
        return {"spec": job["spec"], "files": job["files"]}

    def arguments(self, results: Path, secrets: dict[str, str]) -> dict[str, Any]:
        """Those of the agent's `start` call."""
        manifest, phase, host, system = self.manifest, self.phase, self.host, self.system
        programs = self._properties() if host in self.clients else {}
        binaries = [[render(folder, self.values), pattern] for folder, pattern in system.binaries]
        spec = {
            "id": manifest.job_id(phase.id) + "-trial" * self.trial,
            "load": manifest.job_id(phase.load),
            "lock": manifest.lock,
            "experiment": manifest.id,
            "results": str(results),
            "phase": phase.id,
            "system": phase.system,
            "kind": phase.kind,
            "operations": int(programs["ycsb"]["operationcount"]) if programs else 0,
            "time_limit_s": phase.time_limit_s,
            "records": phase.records,
            "writes": phase.kind == "load" or writes(phase.properties),
            "checks_load": phase.checks_load,
            "trial": self._trial(results, secrets) if phase.kind == "load" and not self.trial else None,
            "host": host.name,
            "hosts": [other.name for other in manifest.hosts],
            "hub_address": manifest.hosts[0].address,
            "labels": host.labels,
            "holds_data": host.holds_data,
            "has_home": host.holds_data or any(map(self._is_here, self.steps)),
            "home": self.home,
            "prefix": self.values["prefix"],
            "settings": phase.settings.model_dump(),
            "memory": phase.memory,
            "own_disk_bytes": phase.disk_bytes if phase.settings.own_disk else None,
            "secrets": list(secrets.values()),
            "start": [self._step(step) if self._is_here(step) else None for step in self.steps],
            "warms_up": bool(phase.warmup_reads),
            **self._java_tasks(programs),
            "engine_log": system.engine_log,
            "settle_at_least_s": system.background_period_s and system.background_period_s + 2,
            "statistics": [
                self._task(name, name, "helper", self._words(words)) for name, words in system.statistics.items()
            ],
            "binaries": [*binaries, [sources.ycsb_build(host.cache, system.maven_profile), "lib/*.jar"]],
        }
        files = {f"out/{name}.properties": dump_properties(properties) for name, properties in programs.items()}
        files["private/secret.properties"] = dump_properties(secrets)
        return {"cache": host.cache, "folder": self.folder, "spec": spec, "files": files}
