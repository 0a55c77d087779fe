"""Turns a planned phase into the job that one host's agent carries out."""

from pathlib import Path
from typing import cast

from ycsb_testbed.collect.conditions import CONDITIONS
from ycsb_testbed.collect.profilers import ASYNC_PROFILER
from ycsb_testbed.collect.protocol import (
    Endpoint,
    JobFiles,
    JobOrder,
    JobSettings,
    JobSpec,
    Ready,
    Task,
    TaskKind,
)
from ycsb_testbed.model.manifest import Manifest, Phase, PlannedHost
from ycsb_testbed.model.settings import Settings
from ycsb_testbed.model.systems import StartStep
from ycsb_testbed.planning import embedded, key_changes, sources
from ycsb_testbed.planning.java_programs import SECRETS_FILE, JavaPrograms, java_programs
from ycsb_testbed.planning.kinds import kind_of
from ycsb_testbed.planning.shape import histogram_of
from ycsb_testbed.planning.templates import Templates
from ycsb_testbed.ycsb.field_lengths import HISTOGRAM
from ycsb_testbed.ycsb.workload import dump_properties


def job_folder(manifest: Manifest, phase: Phase, host: PlannedHost) -> str:
    return f"{host.cache}/jobs/{manifest.id}{phase.branch}.{phase.id}.{host.name}"


class JobPlan:
    def __init__(
        self,
        manifest: Manifest,
        phase: Phase,
        host: PlannedHost,
        secret: str = "",
        is_trial: bool = False,
    ) -> None:
        """Only a job that is to be started needs the experiment's `secret`."""
        self.secret = secret
        self.manifest, self.phase, self.host, self.is_trial = manifest, phase, host, is_trial
        self.kind = kind_of(manifest, phase)
        self.system = self.kind.system
        self.home = host.home_of(phase.system) + ".trial" * is_trial + ".copy" * phase.restores
        self.steps = [step for step in self.system.start if step.only in (None, phase.started_as)]
        self.templates = Templates(manifest, phase, host, self.home, self._out, secret)

    @property
    def _out(self) -> str:
        return f"{job_folder(self.manifest, self.phase, self.host)}{'/trial' * self.is_trial}/out"

    def option_check(self) -> tuple[Task, dict[str, str]]:
        """A command to run in an empty folder, and the files that it needs there."""
        assert self.system.check
        templates = Templates(self.manifest, self.phase, self.host, ".", ".")
        command = templates.command(self.system.check)
        return templates.task("check", "the check", "helper", command), templates.files

    def ports(self) -> list[int]:
        own_steps = filter(self._is_here, self.steps)
        ports = [int(port) for step in own_steps for port in self.templates.words(step.ports)]
        is_hub = self.host == self.manifest.hosts[0] and len(self.manifest.hosts) > 1
        return [*ports, self.phase.settings.control_port] if is_hub else ports

    def order(self, results: Path, secrets: dict[str, str]) -> JobOrder:
        programs = self._java_programs()
        if self.system.secret_property:
            secrets = secrets | {self.system.secret_property: self.secret}
        files = {
            f"out/{name}.properties": dump_properties(workload)
            for name, workload in programs.workloads.items()
        }
        files |= {f"out/{name}": content for name, content in self.templates.files.items()}
        if histogram := histogram_of(self.manifest, self.phase):
            files[f"out/{self.phase.properties[HISTOGRAM]}"] = histogram.for_ycsb()
        return JobOrder(
            cache=self.host.cache,
            folder=job_folder(self.manifest, self.phase, self.host),
            spec=self._spec(programs, results, secrets),
            files=files | {SECRETS_FILE: dump_properties(secrets)},
        )

    def _is_here(self, step: StartStep) -> bool:
        if step.host == "data":
            return self.host.holds_data
        return self.host == self.manifest.coordinator

    def _java_programs(self) -> JavaPrograms:
        clients = self.manifest.ycsb_hosts(self.phase)
        if self.host not in clients:
            return JavaPrograms()
        return java_programs(self.kind, self.templates, clients.index(self.host))

    def _ready(self, step: StartStep) -> Ready | None:
        if not step.ready:
            return None
        return Ready(
            shows=step.ready.shows,
            times=int(self.templates.text(step.ready.times)),
            log=step.ready.log,
            command=self.templates.words(step.ready.command),
        )

    def _step(self, step: StartStep, programs: JavaPrograms) -> Task:
        command, on_data = self.templates.command(step), step.host == "data"
        if programs.with_engine and step.serve:
            command = programs.with_engine.in_place_of_kvnode(command, self.templates, self._out)
        if step.serve:
            kind: TaskKind = "server" if on_data else "coordinator"
            task = self.templates.task(step.name, f"the {step.name}", kind, command)
        else:
            task = self.templates.task(step.name, f"step '{step.name}'", "helper", command)
        return {
            **task,
            "serves": bool(step.serve),
            "measured": bool(step.serve) and on_data,
            "ready": self._ready(step),
            "fatal": self.system.fatal,
            "input": self.templates.text(step.input),
            "cwd": self.home if on_data else f"{self.home}/coordinator",
        }

    def _statistics(self) -> list[Task]:
        commands = self.system.statistics.items()
        templates = self.templates
        return [
            templates.task(name, name, "helper", templates.words(cmd)) for name, cmd in commands
        ]

    def _settle(self) -> Task | None:
        if not (command := self.templates.words(self.system.settle)):
            return None
        return {**self.templates.task("settle", "settling", "helper", command), "cwd": self.home}

    def _kvnode(self) -> Endpoint | None:
        if not (self.system.placement.has_kvnode and self.host.holds_data):
            return None
        return Endpoint(address=self.host.address, port=self.phase.settings.port)

    def _binaries(self) -> list[list[str]]:
        own = [[self.templates.text(folder), glob] for folder, glob in self.system.binaries]
        jars = map(Path, self.phase.binding.jars if self.phase.binding else [])
        own += [[str(jar.parent), jar.name] for jar in jars]
        if self.system.placement.server_runs_ycsb:
            own.append([self.templates.text("{{ kvnode }}"), embedded.LIBRARY])
        return [*own, [sources.ycsb_build(self.host.cache, self.system.maven_profile), "lib/*.jar"]]

    def _trial(self, results: Path, secrets: dict[str, str]) -> JobFiles | None:
        """The same load with one record for each thread, on the plain disk, and no waiting."""
        if self.is_trial or not self.phase.creates_database:
            return None
        of_the_disk = [condition.name for condition in CONDITIONS if condition.of_the_disk]
        brief = {name: Settings.model_fields[name].default for name in (*of_the_disk, "profile")}
        short = self.phase.model_copy()
        threads = int(short.properties["threadcount"]) * self.kind.clients
        short.operations = min(threads, short.operations or threads)
        short.properties = short.properties | {"target": "0"}
        brief |= {"quiet_window_s": 0, "warm_client": False}
        short.settings = short.settings.model_copy(update=brief)
        trial = JobPlan(self.manifest, short, self.host, self.secret, is_trial=True)
        order = trial.order(results, secrets)
        spec = order["spec"]
        spec.update({"verify": None, "settle": None, "settle_at_least_s": 0})
        spec.update({"statistics": [], "binaries": []})
        return JobFiles(spec=spec, files=order["files"])

    def _spec(self, programs: JavaPrograms, results: Path, secrets: dict[str, str]) -> JobSpec:
        manifest, phase, host = self.manifest, self.phase, self.host
        is_external = not self.system.placement.is_managed
        period_s = self.system.background_period_s
        settings = phase.settings.model_dump()
        if phase.until and phase.until.quiet_window_s:
            settings["quiet_window_s"] = phase.until.quiet_window_s
        programs_of_conditions = [each.program for each in CONDITIONS if each.program]
        return JobSpec(
            id=manifest.job_id(phase.id) + ("-trial" if self.is_trial else ""),
            load=manifest.job_id(phase.load),
            lock=manifest.lock,
            experiment=manifest.id,
            results=str(results),
            phase=phase.id,
            system=phase.system,
            kind=phase.kind,
            operations=int(programs.workloads["ycsb"]["operationcount"]) if programs.ycsb else 0,
            time_limit_s=phase.time_limit_s,
            records=phase.records or 0,
            writes=self.kind.writes,
            checks_load=phase.checks_load,
            trial=self._trial(results, secrets),
            host=host.name,
            hosts=[other.name for other in manifest.hosts],
            hub_address=manifest.hosts[0].address,
            labels=host.labels,
            holds_data=host.holds_data,
            has_home=host.holds_data or any(map(self._is_here, self.steps)),
            home=self.home,
            is_shipped=not Path(manifest.systems[phase.system].source).is_absolute(),
            prefix=sources.prefix_link(host.cache, manifest.systems[phase.system].install),
            copy_of=host.home_of(phase.system) if phase.restores else None,
            is_external=is_external,
            external_pid=int(phase.engine.get("pid", 0)) if is_external and host.holds_data else 0,
            is_embedded=self.system.placement.server_runs_ycsb,
            settings=cast(JobSettings, settings),
            memory=phase.memory,
            own_disk_bytes=phase.disk_bytes if self.kind.needs_own_disk else None,
            scale=phase.scale,
            programs={name: sources.program(host.cache, name) for name in programs_of_conditions}
            | {ASYNC_PROFILER: sources.ycsb_build(host.cache, ASYNC_PROFILER)},
            secret=self.secret,
            secrets=list(secrets.values()),
            start=[
                self._step(step, programs) if self._is_here(step) else None for step in self.steps
            ],
            warms_up=bool(phase.warmup_reads),
            ycsb=programs.ycsb,
            verify=programs.verify,
            verify_writes=programs.verify_writes,
            keys=key_changes.order(manifest, phase),
            census=programs.census,
            crash=self.kind.crash_order(),
            make_room=programs.make_room,
            refills=self.kind.refills,
            refill=programs.refill,
            settle=self._settle(),
            engine_log=self.system.engine_log,
            kvnode=self._kvnode(),
            settle_at_least_s=period_s and period_s + 2,
            statistics=self._statistics(),
            binaries=self._binaries(),
        )
