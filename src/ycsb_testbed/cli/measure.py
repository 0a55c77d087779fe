"""The `testbed` command. Each command imports its own work, so that none waits for the libraries of the others."""

import functools
import gc
import getpass
import inspect
import json
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ycsb_testbed import __version__
from ycsb_testbed.cli import cloud as cloud_cli
from ycsb_testbed.cli import console, detach
from ycsb_testbed.cli import offline as offline_cli
from ycsb_testbed.cli.offline import Format
from ycsb_testbed.hosts.inventory import split_names
from ycsb_testbed.model.errors import Failure, Refusal
from ycsb_testbed.model.quantities import parse_count
from ycsb_testbed.planning.request import Options

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

Count = Annotated[str, typer.Argument(help="Such as 250000, 100k, 10m or 1b.")]
Detach = Annotated[bool, typer.Option("--detach", help="Go on unattended once the first phase has begun.")]


def _pairs(flag: str, words: list[str] | None) -> dict[str, str]:
    pairs = [word.partition("=") for word in words or []]
    for key, equals, _ in pairs:
        if not (key.strip() and equals):
            raise Refusal(f"{flag} takes key=value, not '{key}'.")
    return {key.strip(): value.strip() for key, _, value in pairs}


def _shared(
    systems: Annotated[str | None, typer.Option(help="Names, or paths of descriptions, with commas between.")] = None,
    inventory: Annotated[Path | None, typer.Option("--inventory", "-i", help="An Ansible inventory.")] = None,
    results: Annotated[Path | None, typer.Option(help="This experiment's folder.")] = None,
    workdir: Annotated[str | None, typer.Option(help="Where the databases go, on the nodes.")] = None,
    files: Annotated[list[Path] | None, typer.Option("-P", help="A YCSB workload file.")] = None,
    properties: Annotated[list[str] | None, typer.Option("-p", help="A YCSB property, as key=value.")] = None,
    threads: Annotated[int | None, typer.Option(min=1, help="YCSB threads on each client host.")] = None,
    memory: Annotated[str | None, typer.Option(help="Limit the server, page cache included: 256M.")] = None,
    prefix: Annotated[list[str] | None, typer.Option(help="An install of your own, as SYSTEM=DIR.")] = None,
    settings: Annotated[list[str] | None, typer.Option("--set", help="A setting, as key=value.")] = None,
    ask_become_pass: Annotated[bool, typer.Option("--ask-become-pass", "-K", help="Ask for sudo's password.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the plan and change nothing.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before a database is removed.")] = False,
) -> Options:
    narrowing = {"--systems": systems, "--workdir": workdir}
    return Options(
        inventory=inventory,
        results=results,
        workdir=workdir,
        systems=split_names(systems or ""),
        blank=[name for name, text in narrowing.items() if text is not None and not split_names(text)],
        files=files or [],
        properties=_pairs("-p", properties) | ({"threadcount": str(threads)} if threads else {}),
        settings=_pairs("--set", settings),
        prefixes=_pairs("--prefix", prefix),
        memory=memory,
        become_password=getpass.getpass("Password for sudo: ") if ask_become_pass else None,
        dry_run=dry_run,
        yes=yes,
    )


def command(work: Callable[..., int | None]) -> None:
    """Registers a command whose first argument is the shared options, and whose result is the exit status."""
    shared = inspect.signature(_shared).parameters

    @functools.wraps(work)
    def with_options(**given: Any) -> None:
        options = _shared(**{name: given.pop(name) for name in shared})
        if given.get("detached"):
            detach.begin()
        raise typer.Exit(work(options, **given) or 0)

    parameters = [*list(inspect.signature(work).parameters.values())[1:], *shared.values()]
    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app.command()(with_options)


def _count(text: str) -> int:
    try:
        return parse_count(text)
    except ValueError as error:
        raise Refusal(str(error)) from error


@app.callback(invoke_without_command=True)
def _top(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """Measure what storage engines cost under YCSB."""
    if version:
        print(__version__)
        raise typer.Exit


@command
def load(options: Options, count: Count, detached: Detach = False) -> int:
    """Start clean, load COUNT records, settle and collect."""
    from ycsb_testbed.running import admit as experiment

    records = _count(count)
    return experiment.begin(options, lambda planner: planner.loads(records))


@command
def run(options: Options, count: Count, detached: Detach = False) -> int:
    """Run COUNT operations on the last load, and add them to its results."""
    from ycsb_testbed.running import admit as experiment

    return experiment.add_runs(options, _count(count), queue=detached)


@command
def study(
    options: Options,
    name: Annotated[str, typer.Argument(help="A shipped study, or a study file.")],
    scale: Annotated[int, typer.Option(min=1, help="Divide records, operations and memory by this.")] = 1,
    repeats: Annotated[int | None, typer.Option(min=1, max=1000)] = None,
    only: Annotated[list[str] | None, typer.Option(help="Just this experiment.")] = None,
    detached: Detach = False,
) -> int:
    """Carry out a whole study."""
    from ycsb_testbed.planning.study import plan_study, read_study
    from ycsb_testbed.running import admit as experiment

    chosen = read_study(name)
    options.systems = options.systems or chosen.systems
    return experiment.begin(
        options, lambda planner: plan_study(planner, chosen, split_names(",".join(only or [])), scale, repeats)
    )


@command
def resume(options: Options, detached: Detach = False) -> int:
    """Rejoin an experiment and finish its plan."""
    from ycsb_testbed.running import admit as experiment
    from ycsb_testbed.running import status as control

    if not (results := control.current_results(options.results)):
        raise Refusal("There is no experiment to resume. Name its folder with --results.")
    return experiment.resume(results, options)


@command
def status(options: Options, output: Format = "table") -> int:
    """Show what is running on the hosts."""
    from ycsb_testbed.running import status as control

    found = control.status(options.inventory, options.results)
    print(json.dumps(found, indent=1)) if output == "json" else console.show(*control.status_lines(found))
    for problem in found["unreachable"]:
        console.say(problem, "red")
    return int(bool(found["unreachable"]))


@command
def stop(options: Options) -> None:
    """End the running experiment, and keep what it measured."""
    from ycsb_testbed.running import status as control

    if options.dry_run:
        console.show(*control.status_lines(control.status(options.inventory, options.results)))
    else:
        control.stop(options.inventory, options.results)


@command
def clean(options: Options) -> None:
    """Remove the test-bed's databases from the nodes: those of --results, or all. Results stay."""
    from ycsb_testbed.running import status as control

    for flag in options.blank:
        raise Refusal(f"{flag} names nothing, and without it more would be removed. Give a value, or leave it out.")
    control.clean(options)


@command
def build(options: Options, file: Path) -> None:
    """Build a pinned stack on the hosts."""
    from ycsb_testbed.cli import build as build_command

    build_command.build(file, options)


@command
def doctor(options: Options, output: Format = "table") -> int:
    """Check that each host is fit to measure on."""
    from ycsb_testbed.hosts.doctor import Finding, examine
    from ycsb_testbed.hosts.remote import nodes_of
    from ycsb_testbed.planning.plan import choose_systems

    with nodes_of(options.hosts()) as nodes:
        first = nodes[0].host
        systems = choose_systems(options.systems or first.systems, first.prefixes | options.prefixes)
        findings = [finding for node in nodes for finding in examine(node, systems)]
    if output == "json":
        print(json.dumps({"findings": [finding._asdict() for finding in findings]}, indent=1))
    else:
        console.show(console.table([name.capitalize() for name in Finding._fields], findings))
    return int(any(finding.status == "fail" for finding in findings))


@app.command()
def init(folder: Annotated[Path, typer.Argument()] = Path()) -> None:
    """Copy inventories, workloads and a Makefile into a folder to work in."""
    from ycsb_testbed.cli import scaffold

    written, kept = scaffold.init(folder)
    console.say(f"Wrote {len(written)} files to {folder.absolute()}. Next, there: make demo")
    if kept:
        console.say(f"Left as they were: {', '.join(map(str, kept))}")


app.add_typer(offline_cli.app)
app.add_typer(cloud_cli.app, name="cloud")


def main() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it, and `stop` sends it
    try:
        app(prog_name="testbed")
    except Failure as failure:
        console.say(str(failure), "red")
        sys.exit(failure.exit_status)
    except OSError as error:
        console.say(f"{error.filename}: {error.strerror}." if error.filename else str(error), "red")
        sys.exit(Failure.exit_status)
    finally:
        gc.freeze()  # or Python spends a third of a second on collecting garbage as it exits
