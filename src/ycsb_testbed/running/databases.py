"""The databases on the nodes: which of them a command would remove, and telling the user first."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

from ycsb_testbed.cli import console
from ycsb_testbed.hosts.remote import Node
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.units import format_bytes

_LONG_LOAD_S = 600


@dataclass(frozen=True)
class Database:
    """What its marker says. An interrupted load, or one of an earlier release, leaves less there."""

    host: str
    path: str
    bytes: int
    load: str | None
    results: str | None
    records: int | None
    load_s: float | None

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

    def __str__(self) -> str:
        facts = [format_bytes(self.bytes)]
        facts += [f"{self.records:,} records"] if self.records else []
        facts += [f"loaded in {format_duration(self.load_s)}"] if self.load_s else []
        facts += [f"results in {self.results}"] if self.results else []
        return f"{self.path} on {self.host} ({', '.join(facts)})"


def databases_on(node: Node, workdir: str) -> list[Database]:
    return [Database(node.host.name, **home) for home in node.call("homes", workdir=workdir)]


def replaced_by(manifest: Manifest, nodes: list[Node]) -> list[Database]:
    """Those that the rest of the plan will load over, less the ones that it is still working on."""
    left = manifest.in_state("planned", "started")
    systems = {phase.system for phase in left if phase.kind == "load"}
    in_use = {manifest.job_id(phase.load) for phase in left}
    found = []
    for host, node in zip(manifest.hosts, nodes, strict=True):
        homes = {host.home_of(system) for system in systems}
        found += [db for db in databases_on(node, host.workdir) if db.path in homes and db.load not in in_use]
    return found


def announce(verb: str, databases: list[Database], dry_run: bool, agreed: bool) -> None:
    """Says what is about to go, and at a terminal asks first if it took long to load."""
    for database in databases:
        if dry_run:
            console.show(f"Would {verb} {database}.")
        else:
            console.say(f"This will {verb} {database}.", "yellow")
    if dry_run or agreed or not any(database.costly for database in databases):
        return
    if not console.confirm(f"Loading again may take long. {verb.capitalize()}?", default=False):
        raise Refusal("Nothing was removed. Another --workdir keeps both, and --yes goes ahead without asking.")
