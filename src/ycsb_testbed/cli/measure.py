"""The commands that measure: `load`, `run`, `study`, `rerun` and `resume`."""

import dataclasses
import importlib
import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from ycsb_testbed.cli.catalogue import study_names
from ycsb_testbed.cli.options import argument, with_options
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.quantities import LARGEST_COUNT, parse_count, parse_duration, split_names
from ycsb_testbed.model.until import DEFAULT_BUDGET_S, Until, parse_precision
from ycsb_testbed.planning.request import (
    NO_GOAL,
    Goal,
    LoadRequest,
    Options,
    Request,
    RerunRequest,
    RunRequest,
    StudyRequest,
)

if TYPE_CHECKING:
    from ycsb_testbed.running.admit import Admitted

app = typer.Typer()

_ALL = "all"  # of a trace
Value = TypeVar("Value")
Detach = Annotated[
    bool, typer.Option("--detach", help="Go on unattended once the first phase has begun.")
]
Scale = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Divide records, operations and memory by this."),
]
Miniature = Annotated[
    bool,
    typer.Option("--miniature", help="Take each experiment's scale and disk from the study file."),
]
Duration = Annotated[
    str | None, typer.Option(metavar="TIME", help="End each run after 30s, 10m or 2h.")
]
Repeats = Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="Run this many times.")]
Restore = Annotated[bool, typer.Option("--restore", help="Start each run from a copy of the load.")]
Precision = Annotated[
    str | None,
    typer.Option(metavar="PERCENT", help="Measure in rounds until each ratio is this precise: 2%."),
]
Budget = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="The most time for all rounds, at first 30m."),
]
Baseline = Annotated[
    str | None,
    typer.Option(metavar="LABEL", help="The system that ratios are to. The default is the first."),
]


def parsed(parse: Callable[[str], Value], text: str) -> Value:
    try:
        return parse(text)
    except ValueError as error:
        raise Refusal(str(error)) from error


def _carry_out(
    admission: AbstractContextManager["Admitted | None"], original: Path | None = None
) -> int:
    """Returns the exit status."""
    from ycsb_testbed.analysis.for_plans import (
        RoundsReader,
        faults_of,
        state_of_load,
        step_outcomes,
    )
    from ycsb_testbed.cli.progress import ProgressDisplay
    from ycsb_testbed.cli.terminal import Terminal
    from ycsb_testbed.running.carry_out import Execution

    with admission as admitted:
        if not admitted:
            return 0
        execution = Execution(
            admitted, Terminal(), state_of_load, step_outcomes, faults_of, RoundsReader()
        )
        # pandas takes as long to start as Ansible, and a refusal need not wait for either.
        finished = execution.run(
            ProgressDisplay(), lambda: importlib.import_module("ycsb_testbed.cli.outcome")
        )
        for node in admitted.nodes:
            node.close()  # the report does not need the hosts
        from ycsb_testbed.cli.outcome import tell

        phase_ids = [execution.manifest.last_attempt(phase.id) for phase in admitted.phases]
        return tell(admitted.results, phase_ids, original) or int(not finished)


def measure(request: Request) -> int:
    from ycsb_testbed.analysis.for_plans import state_of_load
    from ycsb_testbed.cli.terminal import Terminal
    from ycsb_testbed.running.admit import admit

    original = request.folder if isinstance(request, RerunRequest) else None
    return _carry_out(admit(request, Terminal(), state_of_load), original)


def _count(text: str) -> int:
    return LARGEST_COUNT if text == _ALL else parsed(parse_count, text)


def _goal(until: str | None, budget: str | None, baseline: str | None, repeats: int | None) -> Goal:
    if until is not None and (repeats or 1) > 1:
        raise Refusal("--until decides how often to measure. Leave --repeats out.")
    return Goal(
        None if until is None else parsed(parse_precision, until),
        None if budget is None else parsed(parse_duration, budget),
        baseline,
    )


def _run_request(
    options: Options,
    count: str | None,
    duration: str | None,
    repeats: int,
    restore: bool,
    goal: Goal,
) -> RunRequest:
    if count and not duration and re.search(r"(?i)\d ?(s|sec|min|h|d)$", count):
        count, duration = None, count
    if count is None and duration is None:
        raise Refusal("Say how much to run: a COUNT such as 100k, or --duration 30s.")
    operations = None if count is None else _count(count)
    duration_s = None if duration is None else parsed(parse_duration, duration)
    until = None
    if goal.precision:
        until = Until(precision=goal.precision, budget_s=goal.budget_s or DEFAULT_BUDGET_S)
    elif goal.budget_s:
        raise Refusal("--budget is for rounds, so it needs --until, as in --until 2%.")
    return RunRequest(
        options, operations, duration_s, repeats, restore, until=until, baseline=goal.baseline
    )


@app.command(epilog="Example: testbed load 1m --then-run 500k --systems lmdb,rocksdb")
@with_options()
def load(
    options: Options,
    count: Annotated[str, argument("COUNT")],
    then_run: Annotated[
        str | None,
        typer.Option(metavar="COUNT", help="Then run so many operations, or for 30s or 2h."),
    ] = None,
    duration: Duration = None,
    repeats: Repeats = 1,
    restore: Restore = False,
    until: Precision = None,
    budget: Budget = None,
    baseline: Baseline = None,
    scale: Scale = None,
    detached: Detach = False,
) -> int:
    """Load records into empty databases. COUNT is like 250000, 100k or 1b, or all of a trace."""
    if then_run is None and (duration is not None or repeats > 1 or restore or scale):
        raise Refusal("--duration, --repeats, --restore and --scale need --then-run COUNT.")
    options = dataclasses.replace(options, needs_a_trace=_ALL in (count, then_run))
    goal, then = _goal(until, budget, baseline, repeats), None
    if then_run is not None:
        then = _run_request(options, then_run, duration, repeats, restore, goal)
    elif goal != NO_GOAL:
        raise Refusal("--until, --budget and --baseline are for runs, so they need --then-run.")
    return measure(LoadRequest(options, _count(count), then, scale or 1))


@app.command(epilog="Example: testbed run 500k -P workloada --threads 16")
@with_options()
def run(
    options: Options,
    count: Annotated[str | None, argument("COUNT")] = None,
    duration: Duration = None,
    repeats: Repeats = 1,
    restore: Restore = False,
    until: Precision = None,
    budget: Budget = None,
    baseline: Baseline = None,
    detached: Detach = False,
) -> int:
    """Run a workload on the last load. Give a COUNT of operations, like 100k, or --duration."""
    options = dataclasses.replace(options, needs_a_trace=count == _ALL)
    goal = _goal(until, budget, baseline, repeats)
    request = _run_request(options, count, duration, repeats, restore, goal)
    return measure(dataclasses.replace(request, queues=detached))


@app.command(epilog="Example: testbed study symas-2013-08 --miniature --repeats 3")
@with_options()
def study(
    options: Options,
    name: Annotated[str, argument("NAME", autocompletion=study_names)],
    scale: Scale = None,
    miniature: Miniature = False,
    repeats: Annotated[
        int | None,
        typer.Option(min=1, max=1000, metavar="N", help="Measure everything this many times."),
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="EXPERIMENT", help="Just this experiment.")
    ] = None,
    until: Precision = None,
    budget: Budget = None,
    baseline: Baseline = None,
    detached: Detach = False,
) -> int:
    """Carry out a whole study. NAME is a shipped study, or a study file."""
    from ycsb_testbed.planning.study import read_study

    chosen = read_study(name)
    options = dataclasses.replace(
        options,
        systems=chosen.chosen(options.systems),
        prefixes=chosen.prefixes_for(options.systems) | options.prefixes,
    )
    experiments = split_names(",".join(only or []))
    goal = _goal(until, budget, baseline, repeats)
    return measure(StudyRequest(options, chosen, experiments, scale, repeats, miniature, goal))


@app.command(epilog="Example: testbed rerun from-a-colleague -i inventory/two-laptops")
@with_options(
    "systems",
    "inventory",
    "results",
    "workdir",
    "properties",
    "memory",
    "prefix",
    "settings",
    "ask_become_pass",
    "dry_run",
    "yes",
)
def rerun(
    options: Options,
    folder: Annotated[Path, argument("DIR")],
    detached: Detach = False,
) -> int:
    """Repeat a results folder's experiment on these hosts. It says what differs."""
    from ycsb_testbed.model.manifest import read_manifest

    # Resolved now, since results/latest is about to move.
    return measure(RerunRequest(options, folder.resolve(), read_manifest(folder)))


@app.command(epilog="Example: testbed resume --results results/big --detach")
@with_options("inventory", "results", "ask_become_pass", "dry_run", "yes")
def resume(
    options: Options, until: Precision = None, budget: Budget = None, detached: Detach = False
) -> int:
    """Rejoin an experiment and finish its plan. --until or --budget can add rounds to it."""
    from ycsb_testbed.cli.terminal import Terminal
    from ycsb_testbed.running.admit import readmit
    from ycsb_testbed.running.results_folder import current_results

    if not (results := current_results(options.results)):
        raise Refusal("There is no experiment to resume. Name its folder with --results.")
    return _carry_out(readmit(results, options, Terminal(), _goal(until, budget, None, None)))
