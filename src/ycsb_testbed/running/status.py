"""What is running on the hosts."""

import contextlib
from collections import defaultdict
from pathlib import Path
from typing import TypedDict

from ycsb_testbed.collect.protocol import JobProcess, JobStatus
from ycsb_testbed.hosts.inventory import inventory_of, read_inventory
from ycsb_testbed.hosts.remote import Unreachable, nodes_of
from ycsb_testbed.model.errors import Failure, Refusal
from ycsb_testbed.model.manifest import Manifest, Phase, read_manifest
from ycsb_testbed.planning.durations import total_s
from ycsb_testbed.planning.request import DEFAULT_INVENTORY, Options
from ycsb_testbed.planning.rounds import Series
from ycsb_testbed.running.outlook import plan_left_s
from ycsb_testbed.running.results_folder import controller_of, current_results
from ycsb_testbed.running.watch import Progress, progress_of


class _About(TypedDict):
    experiment: str
    results: str
    phase: str
    system: str


class ProcessStatus(_About):
    kind: str
    name: str
    host: str
    pid: int


class PhaseStatus(_About, Progress):
    running: bool


class RoundsStatus(TypedDict):
    round: int  # the latest to have been begun
    precision: float  # that was asked for
    reached: float | None
    spent_s: float
    budget_s: int


class PlanStatus(TypedDict):
    results: str
    phases: int
    left: list[str]  # the titles of those that are not over
    left_s: float | None
    driven: bool  # otherwise no further phase begins until it is resumed
    rounds: RoundsStatus | None  # if they are what the plan has reached


class Status(TypedDict):
    """The JSON of `testbed status`."""

    jobs: list[ProcessStatus]
    phases: list[PhaseStatus]
    experiments: list[str]
    unreachable: list[str]
    plan: PlanStatus | None  # unless it is finished, or its folder is on another machine


def _about(job: JobStatus) -> _About:
    return _About(
        experiment=job["experiment"],
        results=job["results"],
        phase=job["phase"],
        system=job["system"],
    )


def _process(job: JobStatus, process: JobProcess) -> ProcessStatus:
    kind, name, pid = process["kind"], process["name"], process["pid"]
    return {"kind": kind, "name": name, "host": job["host"], "pid": pid, **_about(job)}


def _phase(jobs: list[JobStatus]) -> PhaseStatus:
    return {**_about(jobs[0]), **progress_of(jobs), "running": any(job["running"] for job in jobs)}


def _rounds(manifest: Manifest, phase: Phase) -> RoundsStatus | None:
    if not phase.until:
        return None
    series = Series(manifest, phase)
    until = series.until
    return RoundsStatus(
        round=series.rounds,
        precision=until.precision,
        reached=until.reached,
        spent_s=series.spent_s,
        budget_s=until.budget_s,
    )


def _plan(
    inventory: Path, results: Path | None, jobs: dict[str, list[JobStatus]]
) -> PlanStatus | None:
    """That of the folder, or else of what is running, or else of this user's last experiment."""
    running = (Path(job["results"]) for each in jobs.values() for job in each if job["running"])
    if not (folder := current_results(results or next(running, None))):
        return None
    manifest = read_manifest(folder)
    left = manifest.in_state("started", "planned")
    under_way = left and jobs.get(manifest.job_id(left[0].id))
    if not (under_way or (left and inventory_of(manifest) == inventory.absolute())):
        return None
    left_s = plan_left_s(manifest, left[0], progress_of(under_way)) if under_way else total_s(left)
    return PlanStatus(
        results=str(folder),
        phases=len(manifest.phases),
        left=[phase.title for phase in left],
        left_s=left_s,
        driven=bool(controller_of(folder)),
        rounds=_rounds(manifest, left[0]),
    )


def status(inventory: Path, results: Path | None = None) -> Status:
    jobs: dict[tuple[str, str], JobStatus] = {}
    experiments, unreachable = set(), []
    with nodes_of(read_inventory(inventory)) as nodes:
        for node in nodes:
            try:
                answer = node.agent.status(cache=node.host.cache, host=node.host.name)
            except Unreachable as error:
                unreachable.append(str(error))
                continue
            experiments |= set(answer["experiments"])
            jobs |= {(job["id"], job["host"]): job for job in answer["jobs"]}
    by_phase = defaultdict(list)
    for job in jobs.values():
        by_phase[job["id"]].append(job)
    plan = None
    with contextlib.suppress(Refusal, OSError):  # a job's folder may be on another machine
        plan = _plan(inventory, results, by_phase)
    return Status(
        jobs=[_process(job, process) for job in jobs.values() for process in job["processes"]],
        phases=list(map(_phase, by_phase.values())),
        experiments=sorted(experiments),
        unreachable=unreachable,
        plan=plan,
    )


def inventory_in_use(options: Options) -> Path:
    """The one that was given, or else that of the experiment in question."""
    if not options.inventory and (folder := current_results(options.results)):
        planned = inventory_of(read_manifest(folder))
        return planned if options.results or planned.exists() else DEFAULT_INVENTORY
    return options.inventory or DEFAULT_INVENTORY


def uncollected(inventory: Path) -> list[str]:
    found = status(inventory)
    if found["unreachable"]:
        raise Failure("\n".join(found["unreachable"]))
    sentences = []
    for phase in found["phases"]:
        state = "still running" if phase["running"] else "not collected"
        sentences.append(f"{phase['phase']} of {phase['results']} is {state}.")
    return sentences or [f"Experiment {name} is between phases." for name in found["experiments"]]
