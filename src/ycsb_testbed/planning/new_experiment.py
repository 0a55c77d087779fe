"""The manifest of an experiment that has its hosts and systems, and no phases yet."""

import os
import secrets
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ycsb_testbed import __version__
from ycsb_testbed.model import systems
from ycsb_testbed.model.errors import Refusal, unknown
from ycsb_testbed.model.manifest import Manifest, PlannedHost, PlannedSystem
from ycsb_testbed.model.settings import Settings, check_names, layered
from ycsb_testbed.planning.build_file import read_build_file
from ycsb_testbed.planning.request import Options


@dataclass(frozen=True)
class Defaults:
    """What the inventory chooses where the request does not."""

    systems: list[str]
    prefixes: dict[str, str]
    settings: dict[str, str]
    build_file: str


def full_path(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def choose_systems(words: list[str], prefixes: dict[str, str]) -> dict[str, PlannedSystem]:
    chosen = {}
    for path in map(systems.locate, words):
        name = path.stem
        chosen[name] = PlannedSystem(
            source=name if path.parent == systems.SHIPPED else str(path),
            description=systems.describe(path),
            prefix=full_path(prefixes[name]) if name in prefixes else None,
        )
    for name in prefixes.keys() - {*chosen, *systems.shipped_names()}:
        raise Refusal(f"--prefix: {unknown('system', name, systems.shipped_names())}")
    return chosen


def _refuse_unused_installs(chosen: dict[str, PlannedSystem], build_file: Path | None) -> None:
    """The distribution's build must never be measured in the belief that it is the user's."""
    variants = read_build_file(build_file).variant_names if build_file else []
    for name, system in chosen.items():
        if not system.description.prefix_files and (system.prefix or name in variants):
            variant = f"its variant in {build_file}"
            install = f"the prefix {system.prefix}" if system.prefix else variant
            raise Refusal(
                f"{name} takes no install of your own, so {install} would not be measured. "
                "Remove it, or use a system whose description has prefix_files, "
                "such as hyperleveldb or basho-leveldb."
            )


def _new_id(results: Path | None, created: datetime) -> str:
    given = results.name if results else ""
    name = "".join(c for c in given if c.isascii() and (c.isalnum() or c in "-_"))[:40]
    return f"{name or created.strftime('%Y-%m-%d_%H%M%S')}-{secrets.token_hex(3)}"


def new_manifest(options: Options, hosts: list[PlannedHost], defaults: Defaults) -> Manifest:
    created = datetime.now().astimezone()
    prefixes = defaults.prefixes | options.prefixes
    chosen = choose_systems(options.systems or defaults.systems, prefixes)
    if defaults.settings.keys() - Settings.model_fields.keys():
        declared = systems.all_settings(system.source for system in chosen.values())
        check_names(defaults.settings, declared)
    build_file = Path(defaults.build_file).expanduser().absolute() if defaults.build_file else None
    _refuse_unused_installs(chosen, build_file)
    return Manifest(
        id=_new_id(options.results, created),
        created=created.isoformat(timespec="seconds"),
        testbed_version=__version__,
        directory=str(Path.cwd()),
        inventory=str(options.inventory.absolute()) if options.inventory else "",
        build_file=str(build_file) if build_file else None,
        given_settings=layered(defaults.settings, options.settings),
        hosts=hosts,
        systems=chosen,
    )
