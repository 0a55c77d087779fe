"""`testbed list`, and the shell's completion of the same names."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import typer

from ycsb_testbed import ASSETS
from ycsb_testbed.cli import console

app = typer.Typer()

Row = dict[str, str | list[str] | None]
_WORKLOADS = ASSETS / "workloads"


def _names(folder: Path, suffix: str) -> list[str]:
    return sorted(
        path.stem for path in folder.iterdir() if path.is_file() and path.suffix == suffix
    )


def study_names() -> list[str]:
    return _names(_WORKLOADS, ".yml")


def workload_names() -> list[str]:
    return _names(_WORKLOADS, "")


def complete_systems(incomplete: str) -> list[str]:
    """The last of several that have commas between."""
    earlier, comma, _ = incomplete.rpartition(",")
    return [earlier + comma + name for name in _names(ASSETS / "systems", ".yml")]


def setting_names() -> list[str]:
    return [str(row["name"]) for row in _settings()]


def _systems() -> list[Row]:
    from ycsb_testbed.model.systems import describe, locate, shipped_names

    described = {name: describe(locate(name)) for name in shipped_names()}
    return [
        {
            "name": name,
            "title": system.title,
            "needs": "--prefix" if system.prefix_files else None,
            "release": system.releases.default if system.releases else None,
            "settings": list(system.settable),
        }
        for name, system in described.items()
    ]


def _settings() -> list[Row]:
    """The test-bed's own, then the engines'. One has a row for each of its defaults."""
    from ycsb_testbed.model.settings import Settings
    from ycsb_testbed.model.systems import all_settings

    rows: list[Row] = []
    for name, field in Settings.model_fields.items():
        default = None if field.default in (None, "") else str(field.default).lower()
        default = "true" if name == "check_contents" else default  # once a load has settled it
        rows.append({"name": name, "default": default, "systems": ["all"]})
    owners: dict[tuple[str, str], list[str]] = {}
    for system, settings in all_settings([]).items():
        for name, setting in settings.items():
            default = "from the plan" if "{" in setting.default else setting.default
            owners.setdefault((name, default), []).append(system)
    for (name, default), systems in sorted(owners.items()):
        rows.append({"name": name, "default": default or None, "systems": systems})
    return rows


def _workloads() -> list[Row]:
    """Each file's first line is a comment that describes it."""
    texts = {name: (_WORKLOADS / name).read_text("utf-8") for name in workload_names()}
    return [{"name": name, "about": text.splitlines()[0][2:]} for name, text in texts.items()]


def _studies() -> list[Row]:
    from ycsb_testbed.planning.study import read_study

    studies = {name: read_study(str(_WORKLOADS / f"{name}.yml")) for name in study_names()}
    return [
        {"name": name, "title": study.title, "experiments": [one.name for one in study.experiments]}
        for name, study in studies.items()
    ]


_LISTS: dict[str, Callable[[], list[Row]]] = {
    "systems": _systems,
    "settings": _settings,
    "workloads": _workloads,
    "studies": _studies,
}


def _cell(value: str | list[str] | None) -> str:
    return ", ".join(value) if isinstance(value, list) else value or ""


@app.command("list", epilog="Example: testbed list settings")
def list_(
    what: Literal["systems", "settings", "workloads", "studies"],
    output: Annotated[Literal["table", "json"], typer.Option("--format")] = "table",
) -> None:
    """List the systems, settings, workloads or studies."""
    rows = _LISTS[what]()
    if output == "json":
        print(json.dumps({what: rows}, indent=1))
    else:
        headings = [key.capitalize() for key in rows[0]]
        console.show(console.table(headings, [list(map(_cell, row.values())) for row in rows]))
