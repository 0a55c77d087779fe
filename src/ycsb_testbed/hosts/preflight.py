"""Checks a plan against the hosts before anything changes."""

import os
from collections.abc import Iterator
from pathlib import Path

from ycsb_testbed.collect.installs import prefix_problems
from ycsb_testbed.collect.procfs import IN_MEMORY
from ycsb_testbed.collect.protocol import Marker
from ycsb_testbed.hosts import provisioning
from ycsb_testbed.hosts.remote import Node, on_each
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, Phase, PlannedHost
from ycsb_testbed.model.units import format_bytes
from ycsb_testbed.planning.estimates import peak_disk
from ycsb_testbed.planning.job_spec import JobPlan


def _was_written_to(marker: Marker) -> bool:
    return bool({*marker["phases"][1:]} - {*marker.get("harmless", [])})


class HostCheck:
    def __init__(
        self, manifest: Manifest, phases: list[Phase], host: PlannedHost, node: Node
    ) -> None:
        self.manifest, self.phases, self.host = manifest, phases, host
        self.node, self.agent = node, node.agent
        self.names = list(dict.fromkeys(phase.system for phase in phases))
        homes = [os.path.basename(host.home_of(name)) for name in self.names]
        spares = [home + suffix for home in homes for suffix in (".trial", ".copy")]
        self.survey = self.agent.survey(
            workdir=host.workdir, systems=homes + spares, volume=node.host.volume
        )
        systems = {name: manifest.systems[name] for name in self.names}
        settings = [phase.settings for phase in phases]
        self.needs = provisioning.needs(
            node.host, host.cache, systems, manifest.build_file, settings
        )
        self.missing_packages = self.agent.missing_packages(packages=self.needs["packages"])
        self.held = {name: self.survey["homes"][name]["bytes"] for name in homes}
        self.disk_need = peak_disk(phases, self.held)

    def disk_outlook(self) -> str:
        peak, held = peak_disk(self.phases, {}), sum(self.held.values())
        peak = max(peak, self.disk_need)
        outlook = (
            f"Peak disk need on {self.host.name}: {format_bytes(peak)} under {self.host.workdir}, "
            f"where {format_bytes(self.survey['free_bytes'])} is free."
        )
        if self.disk_need == peak:
            return outlook
        return (
            f"{outlook} These systems' databases already take {format_bytes(held)} there, "
            f"so the plan adds at most {format_bytes(self.disk_need)}."
        )

    def lacks_root(self) -> bool:
        has_password = self.node.host.text("ansible_become_password", "ansible_become_pass")
        return bool(self.missing_packages) and not has_password and not self.agent.can_be_root()

    def warnings(self) -> Iterator[str]:
        file_system = self.survey["file_system"]
        if self.host.holds_data and file_system in IN_MEMORY:
            yield (
                f"{self.host.workdir} is on {file_system}: nothing reaches a disk, "
                "so the I/O figures mean nothing. Choose a folder on a disk with --workdir."
            )

    def problems(self) -> Iterator[str]:
        yield from self._directories()
        yield from self._prefixes()
        yield from self._ports()
        if self.host.holds_data:
            yield from self._data()
            yield from self._processes()
            yield from self._conditions()

    def _job(self, phase: Phase) -> JobPlan:
        return JobPlan(self.manifest, phase, self.host)

    def _directories(self) -> Iterator[str]:
        workdir, volume = self.host.workdir, self.node.host.volume
        if volume and not Path(workdir).is_relative_to(volume["mount"]):
            yield (
                f"{workdir} is not on the data volume, so another disk would be measured. "
                f"Leave --workdir out, or name a folder under {volume['mount']}."
            )
        if not self.survey["writable"] and self.host.holds_data:
            yield f"cannot write to {workdir}. Choose another --workdir."
        yield from dict.fromkeys(each for phase in self.phases for each in self._in_the_way(phase))

    def _in_the_way(self, phase: Phase) -> Iterator[str]:
        """Of the folders that the phase makes."""
        homes, path = self.survey["homes"], self.host.home_of(phase.system)
        name = os.path.basename(path)
        made = [f"{name}.copy"] if phase.restores else [name] if phase.creates_database else []
        if phase.creates_database and homes[name]["holds_data"]:
            made.append(f"{name}.trial")
            if not self.manifest.description_of(phase).placement.is_managed:
                yield (
                    f"{path} holds a database, and the running server has the same label. Give it "
                    f"another, or first run `testbed clean --systems {phase.system}`."
                )
        yield from (f"{homes[each]['obstacle']}." for each in made if homes[each]["obstacle"])

    def _prefixes(self) -> Iterator[str]:
        for system in self.needs["systems"]:
            name, source, required = (
                system["label"],
                system["prefix_source"],
                system["prefix_files"],
            )
            if not self.manifest.systems[name].prefix or not source:
                continue  # a build file's prefix is checked once it is built
            if self.agent.exists(path=source):
                problems = self.agent.prefix_problems(prefix=source, required=required)
            elif os.path.isdir(source):
                problems = prefix_problems(source, required, libraries=False)
            else:
                problems = ["there is no such folder, on the node or on this machine"]
            if problems:
                yield f"the prefix {source} of {name} is not usable: {'; '.join(problems)}."

    def _ports(self) -> Iterator[str]:
        for port in sorted({port for phase in self.phases for port in self._job(phase).ports()}):
            problem = self.agent.port_problem(address=self.host.address, port=port)
            if problem and problem["is_busy"]:
                remedy = f"Stop what uses it, or --set {self._setting_of(port)}=NUMBER."
                yield f"{problem['sentence']}. {remedy}"
            elif problem:
                yield f"{problem['sentence']}. Check testbed_address."

    def _setting_of(self, port: int) -> str:
        settings = self.phases[0].settings.model_dump()
        for phase in self.phases:
            settings |= phase.engine
        names = (key for key, value in settings.items() if key.endswith("port") and value == port)
        return next(names, "port")

    def _data(self) -> Iterator[str]:
        free, workdir = self.survey["free_bytes"], self.host.workdir
        if self.disk_need > free:
            yield (
                f"this needs about {format_bytes(self.disk_need)} under {workdir} "
                f"for {', '.join(self.names)}, compaction headroom included, "
                f"and {format_bytes(free)} is free. Load fewer records or fewer --systems, "
                "choose a larger disk with --workdir (WORKDIR= for make), "
                "free space with `testbed clean`, or keep the study's regime at a smaller size "
                "with `testbed study symas-2013-08 --miniature`, or with its --scale."
            )
        planned = {phase.id for phase in self.phases}
        for run in (phase for phase in self.phases if phase.load not in planned):
            marker, load = (
                self.survey["homes"][run.system]["marker"],
                self.manifest.job_id(run.load),
            )
            if fault := self.agent.unusable(marker=marker, load=load):
                yield f"{workdir}/{run.system} {fault}. Run `testbed load` again."
            elif run.needs_the_load and marker and _was_written_to(marker):
                yield (
                    f"a run without --restore has written to {workdir}/{run.system}, so it is no "
                    "longer the load. Leave --restore out, or load again."
                )

    def _processes(self) -> Iterator[str]:
        external = [p for p in self.phases if not self._job(p).system.placement.is_managed]
        for pid in {int(phase.engine.get("pid", 0)) for phase in external} - {0}:
            if problem := self.agent.why_unmeasurable(pid=pid):
                yield f"{problem}. Give another --set pid=NUMBER, or 0 to measure none."

    def _conditions(self) -> Iterator[str]:
        distinct = {
            (phase.system, phase.memory, phase.crash, phase.settings.model_dump_json()): phase
            for phase in self.phases
        }
        specs = [self._job(phase).order(Path(), {})["spec"] for phase in distinct.values()]
        yield from (f"{problem}." for problem in self.agent.condition_problems(specs=specs))


def check_hosts(manifest: Manifest, phases: list[Phase], nodes: list[Node]) -> list[HostCheck]:
    return on_each(
        lambda host, node: HostCheck(manifest, phases, host, node), manifest.hosts, nodes
    )


def refuse_problems(checks: list[HostCheck]) -> None:
    problems = [f"{check.host.name}: {fault}" for check in checks for fault in check.problems()]
    several_machines = len({check.survey["boot_id"] for check in checks}) > 1
    for check in checks if several_machines else []:
        name, address = check.host.name, check.host.address
        if address.startswith("127.") and check.needs["systems"]:
            problems.append(
                f"{name}: the other hosts cannot reach it at {address}. Set its testbed_address."
            )
    if problems:
        raise Refusal("\n".join(problems))
