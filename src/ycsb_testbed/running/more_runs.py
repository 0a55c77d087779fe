"""Plans runs on the loads of an existing experiment."""

import functools
from pathlib import Path

from ycsb_testbed.hosts.remote import Node
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import LoadState, Manifest, Phase
from ycsb_testbed.model.wording import listed
from ycsb_testbed.planning import runs, sources
from ycsb_testbed.planning.plan import Planner
from ycsb_testbed.planning.request import Options, RunRequest
from ycsb_testbed.planning.variants import full_path
from ycsb_testbed.running import controller_state
from ycsb_testbed.running.databases import refuse_other_workdir
from ycsb_testbed.running.user import Judge, User


def plan_runs(
    request: RunRequest,
    results: Path,
    manifest: Manifest,
    nodes: list[Node],
    user: User,
    judge: Judge,
) -> Planner:
    options = request.options
    if manifest.is_a_study or not manifest.hosts:
        raise Refusal(f"{results} holds no load to run on. First: testbed load COUNT")
    for unfinished in manifest.in_state("started"):
        remedy = "First `testbed resume`, or `testbed stop`."
        raise Refusal(f"{unfinished.title} is unfinished. {remedy}")
    refuse_other_workdir(manifest, options, nodes)
    for label, system in manifest.systems.items():
        named = [name for name in manifest.names_of(label) if name in options.prefixes]
        if named and system.prefix != full_path(options.prefixes[named[-1]]):
            remedy = "Leave --prefix out, or load again."
            raise Refusal(f"{label} was loaded with another prefix. {remedy}")
        system.adopt_the_secret()
    planner = Planner(manifest, options)
    if waiting := [phase.system for phase in manifest.in_state("planned") if phase.displaces]:
        loss = f"This would drop the turn of {listed(dict.fromkeys(waiting))} from the plan."
        if not (options.yes or user.confirm(f"{loss} Go on?", default=False, unattended=False)):
            raise Refusal(f"{loss} `testbed resume` goes on with that, and --yes drops it.")
    for phase in manifest.in_state("planned"):
        planner.warn(f"{phase.title}, left over from a stopped command, is dropped from the plan.")
        manifest.phases.remove(phase)
    runs.plan_runs(planner, request, functools.partial(controller_state.secrets_of, manifest))
    for run in manifest.in_state("planned"):
        run.branch = f"~{sources.digest(str(results))[:6]}"
        _accept_load(run, judge(results, manifest, run), options, user)
    return planner


def _accept_load(run: Phase, load: LoadState, options: Options, user: User) -> None:
    if not load.faults:
        return
    invalid = f"The load of {run.system} is invalid: {load.faults}"
    if not load.may_be_whole:
        raise Refusal(f"{invalid} Load again, or leave it out of --systems.")
    run.checks_load = True
    offer = "Its database may be whole, so the run will first settle it and read it back."
    user.warn(f"{invalid} {offer}")
    if not (options.dry_run or options.yes or user.confirm("Go on?", default=True)):
        raise Refusal("Nothing was changed.")
