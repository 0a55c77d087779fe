"""The options that the commands which reach hosts share."""

import functools
import getpass
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ycsb_testbed.cli import catalogue, detach
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.quantities import split_names
from ycsb_testbed.planning.request import MemoryLimit, Options

Work = Callable[..., int | None]

Systems = Annotated[
    str | None,
    typer.Option(
        metavar="A,B",
        help="Names, or paths of descriptions. LABEL=NAME is a variant, NAME@VERSION a release.",
        autocompletion=catalogue.complete_systems,
    ),
]
Inventory = Annotated[
    Path | None, typer.Option("--inventory", "-i", metavar="FILE", help="An Ansible inventory.")
]
Results = Annotated[Path | None, typer.Option(metavar="DIR", help="This experiment's folder.")]
Workdir = Annotated[
    str | None, typer.Option(metavar="DIR", help="Where the databases go, on the nodes.")
]
Files = Annotated[
    list[Path] | None,
    typer.Option("-P", metavar="FILE", help="A YCSB workload: a shipped one, or a file."),
]
Properties = Annotated[
    list[str] | None, typer.Option("-p", metavar="KEY=VALUE", help="A YCSB property.")
]
Threads = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="YCSB threads on each client host.")
]
Memory = Annotated[
    str | None, typer.Option(metavar="SIZE", help="Limit the server, page cache included: 256M.")
]
Prefixes = Annotated[
    list[str] | None, typer.Option(metavar="SYSTEM=DIR", help="An install of your own.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="A setting: see `testbed list settings`.",
        autocompletion=catalogue.setting_names,
    ),
]
Profile = Annotated[bool, typer.Option("--profile", help="Draw flame graphs of the server.")]
AskPassword = Annotated[
    bool, typer.Option("--ask-become-pass", "-K", help="Ask for sudo's password.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the plan and change nothing.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Answer yes to every question.")]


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


def argument(metavar: str, **more: Any) -> Any:
    """The command's own text says what it is, since typer would list it with its Python type."""
    return typer.Argument(metavar=metavar, hidden=True, **more)


def with_options(*used: str) -> Callable[[Work], Callable[..., None]]:
    """For a command whose first argument is the shared options, and whose result is its status.

    If it names some of them, it takes only those.
    """
    every = inspect.signature(_shared).parameters
    shared = [each for name, each in every.items() if name in (used or every)]

    def decorate(work: Work) -> Callable[..., None]:
        @functools.wraps(work)
        def command(**given: Any) -> None:
            options = _shared(**{each.name: given.pop(each.name) for each in shared})
            if given.get("detached"):
                detach.begin()
            raise typer.Exit(work(options, **given) or 0)

        parameters = list(inspect.signature(work).parameters.values())[1:] + shared
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return decorate
