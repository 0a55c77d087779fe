"""Databases that do not fit side by side take turns: planning that, and what may go when."""

from collections.abc import Callable
from typing import NamedTuple

from ycsb_testbed.hosts.inventory import Host
from ycsb_testbed.hosts.preflight import HostCheck, check_hosts
from ycsb_testbed.hosts.remote import nodes_of
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.units import format_bytes
from ycsb_testbed.model.wording import listed
from ycsb_testbed.planning.estimates import peak_disk
from ycsb_testbed.planning.plan import Planner
from ycsb_testbed.planning.then_run import own_loads, take_turns
from ycsb_testbed.running.databases import Database, databases_on


def _too_small(checks: list[HostCheck], phases: list[Phase]) -> HostCheck | None:
    data_nodes = (check for check in checks if check.host.holds_data)
    short = (c for c in data_nodes if peak_disk(phases, c.held) > c.survey["free_bytes"])
    return next(short, None)


def _shortage(check: HostCheck) -> str:
    need, free = map(format_bytes, (check.disk_need, check.survey["free_bytes"]))
    return f"about {need} under {check.host.workdir} on {check.host.name}, and {free} is free"


def fit_to_disk(planner: Planner, checks: list[HostCheck]) -> str | None:
    """Has the systems take turns if they must, and then returns the announcement."""
    manifest = planner.manifest
    if not manifest.then_run or len(own_loads(manifest)) < 2:
        return None
    if manifest.precision:  # rounds need every database at once
        return None
    if not (short := _too_small(checks, manifest.phases)):
        return None
    labels = list(manifest.systems)
    take_turns(planner, labels)
    if _too_small(checks, manifest.phases):
        # An earlier database goes only when its own system's load replaces it.
        take_turns(planner, sorted(labels, key=lambda label: -short.held.get(label, 0)))
    *removed, kept = (load.system for load in own_loads(manifest))
    gone = f"database of {removed[0]} will be removed after its runs"
    if len(removed) > 1:
        gone = f"databases of {listed(removed)} will each be removed after its runs"
    return (
        f"Keeping all the databases would need {_shortage(short)}. So each system is loaded and "
        f"run in turn. The new {gone}, and that of {kept} will be kept."
    )


class Displaced(NamedTuple):
    """What must go before a load can begin."""

    phases: list[Phase]  # this plan's load of that system, and its runs
    databases: list[Database]  # that this load made, and that are still there
    shortage: str | None = None  # why there is no room although there are none

    def failed_run(self, faults: Callable[[Phase], str]) -> Phase | None:
        """The last run, if the database was fit to run on and has still given no result."""
        tried = [run for run in self.phases[1:] if run.state == "collected"]
        return tried[-1] if tried and all(map(faults, tried)) else None


def displaced_by(manifest: Manifest, load: Phase, hosts: list[Host]) -> Displaced:
    """Over connections of its own, since the plan's are busy with its progress."""
    old = [each for each in own_loads(manifest) if each.system == load.displaces][-1]
    phases, rest = [old, *manifest.runs_on(old.id)], manifest.in_state("planned")
    with nodes_of(hosts) as nodes:
        databases = [
            database
            for host, node in zip(manifest.hosts, nodes, strict=True)
            for database in databases_on(host.name, node.agent, host.workdir)
            if database.load == manifest.job_id(old.id)
        ]
        # Without one, its room may be taken: it was moved aside, or never replaced an older one.
        if databases or not (short := _too_small(check_hosts(manifest, rest, nodes), rest)):
            return Displaced(phases, databases)
    remedy = "Free some space, then `testbed resume`."
    return Displaced(phases, [], f"The rest of the plan needs {_shortage(short)}. {remedy}")
