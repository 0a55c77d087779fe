"""The databases on the nodes: which of them a command would remove, and saying so first."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

from ycsb_testbed.collect.protocol import Calls
from ycsb_testbed.hosts.remote import Node
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.units import format_bytes
from ycsb_testbed.model.wording import listed
from ycsb_testbed.planning.request import LATEST, Options
from ycsb_testbed.planning.variants import full_path
from ycsb_testbed.running.user import User

_LONG_LOAD_S = 600


@dataclass(frozen=True)
class Database:
    """A `protocol.Database`, on a host."""

    host: str
    path: str
    bytes: int
    load: str | None
    results: str | None
    records: int | None
    load_s: float | None
    cut_short: bool
    set_aside: bool
    others: list[str]

    @property
    def system(self) -> str:
        return PurePosixPath(self.path).name.partition(".")[0]

    @property
    def experiment(self) -> str:
        return (self.load or "").partition("/")[0]

    @property
    def costly(self) -> bool:
        return self.load_s is None or self.load_s > _LONG_LOAD_S

    def belongs_to(self, systems: Collection[str] | None, experiment: str | None) -> bool:
        """None stands for any."""
        return (systems is None or self.system in systems) and experiment in (None, self.experiment)

    def _about_its_load(self) -> list[str]:
        if not self.records:  # a trial's, or an earlier release's
            return []
        records = f"{self.records:,} records"
        if self.load_s is None:
            return [f"a load of {records} that did not finish"]
        took = format_duration(self.load_s)
        if self.cut_short:
            return [f"a load of {records} that failed or was stopped after {took}"]
        return [records, f"loaded in {took}"]

    def __str__(self) -> str:
        facts = [format_bytes(self.bytes), *self._about_its_load()]
        facts += [f"results in {self.results}"] if self.results else []
        return f"{self.path} on {self.host} ({', '.join(facts)})"


def databases_on(host: str, agent: Calls, workdir: str, set_aside: bool = False) -> list[Database]:
    """Those that are the test-bed's to remove, or else those that somebody has set aside."""
    found = (Database(host, **each) for each in agent.databases(workdir=workdir))
    return [database for database in found if database.set_aside == set_aside]


def refuse_other_workdir(manifest: Manifest, options: Options, nodes: list[Node]) -> None:
    if not (workdir := options.workdir):
        return
    for host, node in zip(manifest.hosts, nodes, strict=True):
        asked = node.agent.absolute(path=full_path(workdir) if node.host.is_local else workdir)
        if asked != host.workdir:
            elsewhere = f"that of {options.results or LATEST} is in {host.workdir}"
            raise Refusal(f"There is no load in {asked}: {elsewhere}.")


def replaced_by(manifest: Manifest, nodes: list[Node]) -> list[Database]:
    """Those that the rest of the plan will load over, less those that it is still working on."""
    left = manifest.in_state("planned", "started")
    systems = {phase.system for phase in left if phase.creates_database}
    # A load into a running server removes nothing from the nodes.
    systems = {name for name in systems if manifest.systems[name].description.placement.is_managed}
    in_use = {manifest.job_id(phase.load) for phase in left}
    found = []
    for host, node in zip(manifest.hosts, nodes, strict=True):
        homes = {host.home_of(system) for system in systems}
        there = databases_on(host.name, node.agent, host.workdir)
        found += [each for each in there if each.path in homes and each.load not in in_use]
    return found


def announce(verb: str, databases: list[Database], options: Options, user: User) -> None:
    """Says what is about to go, and at a terminal asks first if it took long to load."""
    for database in databases:
        if options.dry_run:
            user.show(f"Would {verb} {database}.")
        else:
            user.say(f"This will {verb} {database}.", "yellow")
        if database.others:
            user.say(f"What the test-bed did not make there stays: {listed(database.others)}.")
    if options.dry_run or options.yes or not any(database.costly for database in databases):
        return
    if not user.confirm(f"Loading again may take long. {verb.capitalize()}?", default=False):
        raise Refusal(
            "Nothing was removed. Another --workdir keeps both, and --yes goes ahead without "
            "asking."
        )
