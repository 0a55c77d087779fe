"""The manifest of an experiment that has its hosts and systems, and no phases yet."""

import secrets
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ycsb_testbed import __version__
from ycsb_testbed.model import systems
from ycsb_testbed.model.manifest import Manifest, PlannedHost
from ycsb_testbed.model.settings import Settings, check_names, layered
from ycsb_testbed.planning.request import Options
from ycsb_testbed.planning.variants import choose_systems, full_path


@dataclass(frozen=True)
class Defaults:
    """What the inventory chooses where the request does not."""

    systems: list[str]
    prefixes: dict[str, str]
    settings: dict[str, str]
    build_file: str
    study: str = ""  # whose conditions `load --then-run` takes


def _new_id(results: Path | None, created: datetime) -> str:
    given = results.name if results else ""
    name = "".join(c for c in given if c.isascii() and (c.isalnum() or c in "-_"))[:40]
    return f"{name or created.strftime('%Y-%m-%d_%H%M%S')}-{secrets.token_hex(3)}"


def new_manifest(options: Options, hosts: list[PlannedHost], defaults: Defaults) -> Manifest:
    created = datetime.now().astimezone()
    prefixes = defaults.prefixes | options.prefixes
    words = options.systems or defaults.systems
    build_file = full_path(defaults.build_file) if defaults.build_file else None
    chosen = choose_systems(words, prefixes, build_file)
    if defaults.settings.keys() - Settings.model_fields.keys():
        check_names(defaults.settings, systems.all_settings([*defaults.systems, *words]))
    return Manifest(
        id=_new_id(options.results, created),
        created=created.isoformat(timespec="seconds"),
        testbed_version=__version__,
        directory=str(Path.cwd()),
        inventory=str(options.inventory.absolute()) if options.inventory else "",
        build_file=build_file,
        given_settings=layered(defaults.settings, options.settings),
        hosts=hosts,
        systems=chosen,
    )
