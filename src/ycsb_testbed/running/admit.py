"""The one way in for a request: it is planned, checked against the hosts, and given their locks."""

import contextlib
import functools
import shlex
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ycsb_testbed.collect.masking import mask_text
from ycsb_testbed.hosts import releases, transfer
from ycsb_testbed.hosts.find_bindings import find_bindings
from ycsb_testbed.hosts.inventory import Host, hosts_for, in_order_of, inventory_of, read_inventory
from ycsb_testbed.hosts.preflight import HostCheck, check_hosts, refuse_problems
from ycsb_testbed.hosts.remote import Node, holding, nodes_of, on_each
from ycsb_testbed.hosts.run_playbook import Ansible
from ycsb_testbed.model.errors import Refusal, refusing
from ycsb_testbed.model.manifest import AGAIN, Manifest, Phase, PlannedHost, read_manifest
from ycsb_testbed.planning import rounds
from ycsb_testbed.planning.durations import forecast, total_s
from ycsb_testbed.planning.estimates import is_hard_disk
from ycsb_testbed.planning.new_experiment import new_manifest
from ycsb_testbed.planning.plan import Planner
from ycsb_testbed.planning.request import (
    LATEST,
    NO_GOAL,
    Goal,
    LoadRequest,
    Options,
    Request,
    RerunRequest,
    RunRequest,
    StudyRequest,
)
from ycsb_testbed.planning.study import read_study
from ycsb_testbed.planning.study_plan import plan_study
from ycsb_testbed.planning.then_run import plan_then_run
from ycsb_testbed.planning.uneven_settings import uneven_settings
from ycsb_testbed.running import controller_state
from ycsb_testbed.running.databases import announce, replaced_by
from ycsb_testbed.running.earlier_results import EarlierResults
from ycsb_testbed.running.inputs import INPUTS, keep_inputs
from ycsb_testbed.running.more_runs import plan_runs
from ycsb_testbed.running.option_check import phases_with_options, refuse_bad_options
from ycsb_testbed.running.outlook import estimate_in_words, rest_in_words
from ycsb_testbed.running.provide import provide, to_provide
from ycsb_testbed.running.rerun import host_differences, plan_rerun
from ycsb_testbed.running.results_folder import driving, new_folder, refuse_overwriting
from ycsb_testbed.running.room import fit_to_disk
from ycsb_testbed.running.user import Judge, User

_LONG_PLAN_S = 600  # a shorter one is begun without a word on its duration
_MOST_UNEVEN = 2  # and with more warnings of uneven settings than this, they are only counted


@dataclass
class Admitted:
    """An experiment that this process may drive, on hosts that it holds."""

    results: Path
    manifest: Manifest
    nodes: list[Node]
    phases: list[Phase]  # those that the request answers for
    become_password: str | None


@contextlib.contextmanager
def admit(
    request: Request, user: User, judge: Judge, hosts: list[Host] | None = None
) -> Iterator[Admitted | None]:
    """Gives None after a dry run. A playbook brings its `hosts`; others use the inventory's."""
    options = request.options
    with contextlib.ExitStack() as held, contextlib.ExitStack() as connections:
        results: Path | None = None
        if isinstance(request, RunRequest):
            results = _folder_of_the_load(options)
            manifest = _reopen(results, options, user if request.queues else None, held)
            nodes = connections.enter_context(_nodes_of(manifest, hosts))
            with refusing():
                for ended in manifest.in_state("started") if request.collects else []:
                    transfer.collect(results, manifest, ended, nodes)
                planner = plan_runs(request, results, manifest, nodes, user, judge)
        else:
            if options.results:
                refuse_overwriting(options.results.absolute())
            nodes = connections.enter_context(nodes_of(hosts or hosts_for(options)))
            with refusing():
                planner = _plan_new(request, nodes, user)
                releases.pin(planner.manifest.systems, nodes[0].agent)
        with refusing():
            original = request.original if isinstance(request, RerunRequest) else None
            password = _check(planner, nodes, user, original)
        if phases_with_options(planner.manifest):
            _try_options(planner, nodes, user, password, provisions=hosts is None)
        if options.dry_run:
            user.show("Nothing was changed.")
            yield None
            return
        manifest = planner.manifest
        if not results:
            results = new_folder(manifest, options.results)
            held.enter_context(driving(results))
        if isinstance(request, RerunRequest) and (request.folder / INPUTS).is_dir():
            shutil.copytree(request.folder / INPUTS, results / INPUTS)
        _commit(planner, results)
        yield Admitted(results, manifest, nodes, manifest.in_state("planned"), password)


@contextlib.contextmanager
def readmit(
    results: Path, options: Options, user: User, goal: Goal = NO_GOAL
) -> Iterator[Admitted | None]:
    """For `resume`, whose plan is already made."""
    with contextlib.ExitStack() as held:
        manifest = _reopen(results, options, None, held)
        nodes = held.enter_context(_nodes_of(manifest, None))
        rounds.drop_interrupted_round(manifest)
        added = [] if goal == NO_GOAL else rounds.change_goal(manifest, goal)
        with refusing():
            if options.dry_run:
                for phase in manifest.phases:
                    user.show(f"{phase.id}: {phase.state}")
            else:
                _claim(manifest, nodes)
            if added:  # their databases may have gone since
                refuse_problems(check_hosts(manifest, added, nodes))
            for line in rest_in_words(manifest):
                (user.show if options.dry_run else user.say)(line)
            announce("replace", replaced_by(manifest, nodes), options, user)
        if options.dry_run:
            yield None
            return
        manifest.save(results)
        if not manifest.in_state("planned", "started"):
            user.say("The plan is already finished.")
        ids = {phase.id for phase in manifest.phases}
        not_redone = [phase for phase in manifest.phases if phase.id + AGAIN not in ids]
        yield Admitted(results, manifest, nodes, not_redone, options.become_password)


def _folder_of_the_load(options: Options) -> Path:
    folder = options.results or LATEST
    if not (folder / "manifest.json").exists():
        raise Refusal(f"There is no load to run on in {folder}. First: testbed load COUNT")
    return folder.resolve()


def _reopen(
    results: Path, options: Options, queueing: User | None, held: contextlib.ExitStack
) -> Manifest:
    read_manifest(results)  # so that no lock is left in a folder that is not ours
    if not options.dry_run:
        news = "Queued behind the running command."
        on_queueing = functools.partial(queueing.release, results, news) if queueing else None
        held.enter_context(driving(results, on_queueing))
    manifest = read_manifest(results)
    if options.inventory:
        manifest.inventory = str(options.inventory.absolute())
    return manifest


def _nodes_of(
    manifest: Manifest, hosts: list[Host] | None
) -> contextlib.AbstractContextManager[list[Node]]:
    return nodes_of(in_order_of(manifest, hosts or read_inventory(inventory_of(manifest))))


def _planned_host(node: Node) -> PlannedHost:
    host, agent = node.host, node.agent
    return PlannedHost(
        name=host.name,
        holds_data=host.holds_data,
        is_client=host.is_client,
        address=agent.address(name=host.address),
        cache=agent.absolute(path=host.cache),
        workdir=agent.absolute(path=host.workdir),
        labels=host.table("testbed_labels"),
    )


def _plan_new(
    request: LoadRequest | StudyRequest | RerunRequest, nodes: list[Node], user: User
) -> Planner:
    hosts, defaults = on_each(_planned_host, nodes), nodes[0].host.defaults
    if isinstance(request, RerunRequest):
        return plan_rerun(request, hosts, defaults, user)
    manifest = new_manifest(request.options, hosts, defaults)
    planner = Planner(manifest, request.options)
    if isinstance(request, LoadRequest) and request.then:
        conditions = read_study(defaults.study) if defaults.study else None
        plan_then_run(planner, request.records, request.then, conditions, request.scale)
    elif isinstance(request, LoadRequest):
        planner.loads(request.records)
        if defaults.study:
            planner.news.append(
                f"A load alone does not have the conditions of {defaults.study}, the inventory's "
                "study. With --then-run, or as `make load-COUNT run-COUNT`, it does."
            )
    else:
        study, only, goal = request.study, request.only, request.goal
        plan_study(planner, study, only, request.scale, request.repeats, request.miniature, goal)
    return planner


def _claim(manifest: Manifest, nodes: list[Node]) -> None:
    for node in nodes:
        node.agent.claim(experiment=manifest.lock)


def _check(
    planner: Planner, nodes: list[Node], user: User, original: Manifest | None
) -> str | None:
    """Refuses a plan that the hosts cannot carry out. Returns sudo's password, if there is one."""
    manifest, options = planner.manifest, planner.options
    phases = manifest.in_state("planned")
    find_bindings(manifest, phases, nodes)
    checks = check_hosts(manifest, phases, nodes)
    is_new = len(phases) == len(manifest.phases)
    if in_turn := is_new and fit_to_disk(planner, checks):
        phases = manifest.in_state("planned")
        checks = check_hosts(manifest, phases, nodes)
    memory = max(check.survey["memory_bytes"] for check in checks if check.host.holds_data)
    for phase in phases:
        planner.fit_to_memory(phase, memory, is_hard_disk(checks[0].survey))
    survey, tell = checks[0].survey, user.show if options.dry_run else user.say
    paces = forecast(manifest, phases, survey, EarlierResults(manifest, survey, options.results))
    is_told_in_full = options.dry_run or (total_s(phases) or 0) > _LONG_PLAN_S
    uneven = uneven_settings(manifest, phases, options.settings)
    if len(uneven) > _MOST_UNEVEN and not is_told_in_full:
        uneven = [f"The settings are uneven in {len(uneven)} ways, which --dry-run lists."]
    planner.warn(*uneven)
    of_the_hosts = [warning for check in checks for warning in check.warnings()]
    for warning in [*planner.warnings, *of_the_hosts]:
        user.warn(warning)
    for difference in host_differences(original, checks) if original else []:
        user.show(difference)
    for news in planner.news:
        tell(news)
    if options.dry_run:
        _show_plan(manifest, phases, checks, user)
    else:
        _claim(manifest, nodes)
    if is_told_in_full:
        whole, *rates = estimate_in_words(paces)
        for line in [whole, *rates * options.dry_run]:
            tell(line)
    if in_turn:
        tell(in_turn)
    refuse_problems(checks)
    announce("replace", replaced_by(manifest, nodes), options, user)
    if options.become_password or options.dry_run:
        return options.become_password
    return _password_for_packages(checks, user)


def _try_options(
    planner: Planner, nodes: list[Node], user: User, password: str | None, provisions: bool
) -> None:
    """Only the engine knows its options, so it is built first. A playbook has done that."""
    manifest = planner.manifest
    lacking = to_provide(manifest, nodes) if provisions else {}
    if lacking and planner.options.dry_run:
        user.show("The engines check their options once they are built, before the first phase.")
        return
    if lacking:
        ansible = Ansible(inventory_of(manifest), Path.cwd(), become_password=password)
        ansible.show_progress = lambda line: user.say(line, "dim")
        with holding(nodes, manifest.lock):
            provide(manifest, lacking, ansible)
    with refusing():
        refuse_bad_options(manifest, nodes[0])


def _show_plan(
    manifest: Manifest, phases: list[Phase], checks: list[HostCheck], user: User
) -> None:
    user.show_plan(phases)
    for label in dict.fromkeys(phase.system for phase in phases):
        if release := manifest.systems[label].release:
            user.show(f"{label} runs on {release}.")
    for check in checks:
        if check.host.holds_data:
            user.show(check.disk_outlook())


def _password_for_packages(checks: list[HostCheck], user: User) -> str | None:
    lacking = next((check for check in checks if check.lacks_root()), None)
    if not lacking:
        return None
    need = f"{lacking.host.name} lacks {' '.join(lacking.missing_packages)}"
    if (password := user.password(f"{need}. Password for sudo: ")) is None:
        remedy = "Add -K, or install them there with `sudo apt-get install`."
        raise Refusal(f"{need}, and installing needs root. {remedy}")
    return password


def _commit(planner: Planner, results: Path) -> None:
    manifest = planner.manifest
    secrets = [value for kept in planner.secrets.values() for value in kept.values()]
    program = Path(sys.argv[0]).name.replace("__main__.py", "testbed")
    words = [mask_text(word, secrets) for word in [program, *sys.argv[1:]]]
    manifest.commands.append(shlex.join(words))
    keep_inputs(results, manifest, planner.files, secrets)
    controller_state.keep_secrets(manifest, planner.secrets)
    manifest.save(results)
