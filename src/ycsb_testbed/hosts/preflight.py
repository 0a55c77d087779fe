"""Checks a plan against the hosts before anything changes."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ycsb_testbed.collect.installs import prefix_problems
from ycsb_testbed.collect.procfs import IN_MEMORY
from ycsb_testbed.hosts import provisioning
from ycsb_testbed.hosts.remote import Node, on_each
from ycsb_testbed.model.errors import Failure, Refusal
from ycsb_testbed.model.manifest import Manifest, Phase, PlannedHost
from ycsb_testbed.model.units import format_bytes
from ycsb_testbed.planning.estimates import peak_disk
from ycsb_testbed.planning.job_spec import JobSpec


@contextlib.contextmanager
def refusing() -> Iterator[None]:
    """Within this, nothing has changed yet, so whatever goes wrong is a refusal."""
    try:
        yield
    except Failure as failure:
        raise Refusal(str(failure)) from failure


class HostCheck:
    def __init__(self, manifest: Manifest, phases: list[Phase], host: PlannedHost, node: Node) -> None:
        self.manifest, self.phases, self.host, self.node = manifest, phases, host, node
        self.names = list(dict.fromkeys(phase.system for phase in phases))
        homes = [name if host.holds_data else f"{name}.coordinator" for name in self.names]
        self.survey = node.call("survey", workdir=host.workdir, systems=homes, volume=node.host.volume)
        systems = {name: manifest.systems[name] for name in self.names}
        self.needs = provisioning.needs(node.host, host.cache, systems, manifest.build_file)
        self.missing_packages: list[str] = node.call("missing_packages", packages=self.needs["packages"])
        self.held = {name: home["bytes"] for name, home in self.survey["homes"].items()}
        self.disk_need = peak_disk(phases, self.held)

    def disk_outlook(self) -> str:
        peak, held = peak_disk(self.phases, {}), sum(self.held.values())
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
        return bool(self.missing_packages) and not has_password and not self.node.call("can_be_root")

    def warnings(self) -> Iterator[str]:
        if self.host.holds_data and self.survey["file_system"] in IN_MEMORY:
            yield (
                f"{self.host.workdir} is on {self.survey['file_system']}: nothing reaches a disk, so the I/O figures "
                "mean nothing. Choose a folder on a disk with --workdir."
            )

    def problems(self) -> Iterator[str]:
        yield from self._directories()
        yield from self._prefixes()
        ports = {port for phase in self.phases for port in JobSpec(self.manifest, phase, self.host).ports()}
        for port in sorted(ports):
            if problem := self.node.call("port_problem", address=self.host.address, port=port):
                settings = {
                    **self.phases[0].settings.model_dump(),
                    **{k: v for p in self.phases for k, v in p.engine.items()},
                }
                name = next((key for key, value in settings.items() if key.endswith("port") and value == port), "port")
                remedy = f"Stop what uses it, or --set {name}=NUMBER" if "busy" in problem else "Check testbed_address"
                yield f"{problem}. {remedy}."
        if self.host.holds_data:
            yield from self._data()
            yield from self._limits()

    def _directories(self) -> Iterator[str]:
        if (volume := self.node.host.volume) and not Path(self.host.workdir).is_relative_to(volume["mount"]):
            yield (
                f"{self.host.workdir} is not on the data volume, so another disk would be measured. "
                f"Leave --workdir out, or name a folder under {volume['mount']}."
            )
        if not self.survey["writable"] and self.host.holds_data:
            yield f"cannot write to {self.host.workdir}. Choose another --workdir."
        for name, home in self.survey["homes"].items():
            if home["foreign"]:
                yield (
                    f"{self.host.workdir}/{name} holds files that the test-bed did not make (it has no marker), "
                    "and will not be deleted. Move them, or choose another --workdir."
                )

    def _prefixes(self) -> Iterator[str]:
        for system in self.needs["systems"]:
            source, required = system["prefix_source"], system["prefix_files"]
            if not self.manifest.systems[system["name"]].prefix or not source:
                continue  # a build file's prefix is checked once it is built
            if self.node.call("exists", path=source):
                problems = self.node.call("prefix_problems", prefix=source, required=required)
            elif os.path.isdir(source):
                problems = prefix_problems(source, required, libraries=False)
            else:
                problems = ["there is no such folder, on the node or on this machine"]
            if problems:
                yield f"the prefix {source} of {system['name']} is not usable: {'; '.join(problems)}."

    def _data(self) -> Iterator[str]:
        free = self.survey["free_bytes"]
        if self.disk_need > free:
            yield (
                f"this needs about {format_bytes(self.disk_need)} under {self.host.workdir} "
                f"for {', '.join(self.names)}, compaction headroom included, and {format_bytes(free)} is free. "
                "Load fewer records or fewer --systems, choose a larger disk with --workdir (WORKDIR= for make), "
                "free space with `testbed clean`, or keep the study's regime at a smaller size with "
                "`testbed study symas-2013-08 --scale 32`."
            )
        planned = {phase.id for phase in self.phases}
        for run in (phase for phase in self.phases if phase.load not in planned):
            marker = self.survey["homes"][run.system]["marker"]
            if fault := self.node.call("unusable", marker=marker, load=self.manifest.job_id(run.load)):
                yield f"{self.host.workdir}/{run.system} {fault}. Run `testbed load` again."

    def _limits(self) -> Iterator[str]:
        for memory, iops, own_disk in {(p.memory, p.settings.read_iops, p.settings.own_disk) for p in self.phases}:
            try:
                # A loop device does not exist yet, so its IOPS limit is first tried when the phase starts.
                self.node.call("try_limits", memory=memory, iops=None if own_disk else iops, data=self.host.workdir)
            except Failure as failure:
                yield re.sub(r"^\S+: ", "", str(failure))
                break
        settings = [phase.settings for phase in self.phases]
        if self.survey["read_ahead_kb"] is None and any(
            s.read_ahead_kb is not None and not s.own_disk for s in settings
        ):
            yield f"{self.host.workdir} has no block device whose read-ahead could be set. Add --set own_disk=true."
        changes_disk = any(s.own_disk or s.read_ahead_kb not in (None, self.survey["read_ahead_kb"]) for s in settings)
        if changes_disk and not self.node.call("can_be_root"):
            yield "a loop device, or another read-ahead, needs root or sudo without a password on the data node."


def check_hosts(manifest: Manifest, phases: list[Phase], nodes: list[Node]) -> list[HostCheck]:
    return on_each(lambda host, node: HostCheck(manifest, phases, host, node), manifest.hosts, nodes)


def refuse_problems(checks: list[HostCheck]) -> None:
    problems = [f"{check.host.name}: {problem}" for check in checks for problem in check.problems()]
    if len({check.survey["boot_id"] for check in checks}) > 1:
        problems += [
            f"{check.host.name}: the other hosts cannot reach it at {check.host.address}. Set its testbed_address."
            for check in checks
            if check.host.address.startswith("127.") and check.needs["systems"]
        ]
    if problems:
        raise Refusal("\n".join(problems))
