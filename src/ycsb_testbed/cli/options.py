"""The options that the commands which reach hosts share."""

import functools
import getpass
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ycsb_testbed.cli import detach
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.quantities import split_names
from ycsb_testbed.planning.request import MemoryLimit, Options

Work = Callable[..., int | None]

Systems = Annotated[
    str | None, typer.Option(help="Names, or paths of descriptions, with commas between.")
]
Inventory = Annotated[Path | None, typer.Option("--inventory", "-i", help="An Ansible inventory.")]
Results = Annotated[Path | None, typer.Option(help="This experiment's folder.")]
Workdir = Annotated[str | None, typer.Option(help="Where the databases go, on the nodes.")]
Files = Annotated[list[Path] | None, typer.Option("-P", help="A YCSB workload file.")]
Properties = Annotated[list[str] | None, typer.Option("-p", help="A YCSB property, as key=value.")]
Threads = Annotated[int | None, typer.Option(min=1, help="YCSB threads on each client host.")]
Memory = Annotated[str | None, typer.Option(help="Limit the server, page cache included: 256M.")]
Prefixes = Annotated[list[str] | None, typer.Option(help="An install of your own, as SYSTEM=DIR.")]
Settings = Annotated[list[str] | None, typer.Option("--set", help="A setting, as key=value.")]
Profile = Annotated[bool, typer.Option("--profile", help="Draw flame graphs of the server.")]
AskPassword = Annotated[
    bool, typer.Option("--ask-become-pass", "-K", help="Ask for sudo's password.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the plan and change nothing.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before a database is removed.")]


def _pairs(flag: str, words: list[str] | None) -> dict[str, str]:
    pairs = [word.partition("=") for word in words or []]
    for key, equals, _ in pairs:
        if not (key.strip() and equals):
            raise Refusal(f"{flag} takes key=value, not '{key}'.")
    return {key.strip(): value.strip() for key, _, value in pairs}


def _shared(
    systems: Systems = None,
    inventory: Inventory = None,
    results: Results = None,
    workdir: Workdir = None,
    files: Files = None,
    properties: Properties = None,
    threads: Threads = None,
    memory: Memory = None,
    prefix: Prefixes = None,
    settings: Settings = None,
    profile: Profile = False,
    ask_become_pass: AskPassword = False,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> Options:
    narrowing = {"--systems": systems, "--workdir": workdir}
    blank = [flag for flag, text in narrowing.items() if text is not None and not split_names(text)]
    return Options(
        inventory=inventory,
        results=results,
        workdir=workdir,
        systems=split_names(systems or ""),
        files=files or [],
        properties=_pairs("-p", properties) | ({"threadcount": str(threads)} if threads else {}),
        settings=_pairs("--set", settings) | ({"profile": "true"} if profile else {}),
        prefixes=_pairs("--prefix", prefix),
        memory=None if memory is None else MemoryLimit.parse(memory),
        become_password=getpass.getpass("Password for sudo: ") if ask_become_pass else None,
        dry_run=dry_run,
        yes=yes,
        blank=blank,
    )


def with_options(work: Work) -> Callable[..., None]:
    """For a command whose first argument is the shared options, and whose result is its status."""
    shared = inspect.signature(_shared).parameters

    @functools.wraps(work)
    def command(**given: Any) -> None:
        options = _shared(**{name: given.pop(name) for name in shared})
        if given.get("detached"):
            detach.begin()
        raise typer.Exit(work(options, **given) or 0)

    own = list(inspect.signature(work).parameters.values())[1:]
    parameters = [*own, *shared.values()]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command
