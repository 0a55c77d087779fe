"""Chooses an experiment's systems. `LABEL=SYSTEM` lets one system take part several times."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from ycsb_testbed.model import systems
from ycsb_testbed.model.errors import Refusal, unknown
from ycsb_testbed.model.manifest import PlannedSystem, names_of
from ycsb_testbed.planning.build_file import read_build_file


def full_path(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def _paths_by_label(words: Iterable[str]) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    for label, path in map(systems.labelled, words):
        if label in paths:
            example = f"a={path.stem},b={path.stem}"
            raise Refusal(f"{label} is named twice. Give each a label of its own, as in {example}.")
        if any(other.stem == path.stem and other != path for other in paths.values()):
            raise Refusal(f"Two descriptions are named {path.stem}. Rename {path}.")
        paths[label] = path
    return paths


def _planned(label: str, path: Path, prefix: str | None, variant: str | None) -> PlannedSystem:
    system = systems.describe(path)
    if (prefix or variant) and not system.prefix_files:
        # The distribution's build must never be measured in the belief that it is the user's.
        if not system.with_prefix:
            install = f"the prefix {prefix}" if prefix else "its variant in the build file"
            raise Refusal(
                f"{label} takes no install of your own, so {install} would not be measured. "
                "Remove it, or use a system whose description has prefix_files or with_prefix."
            )
        own = system.with_prefix
        system = system.model_copy(update={key: getattr(own, key) for key in own.model_fields_set})
    if label != path.stem:
        system = system.model_copy(update={"title": f"{label}: {system.title}"})
    return PlannedSystem(
        source=path.stem if path.parent == systems.SHIPPED else str(path),
        description=system,
        prefix=prefix and full_path(prefix),
        variant=variant,
    )


def choose_systems(
    words: Iterable[str], prefixes: Mapping[str, str], build_file: str | None = None
) -> dict[str, PlannedSystem]:
    """By label. A prefix, or a variant of the build file, goes by a label or a system's name."""
    paths = _paths_by_label(words)
    known = {*paths, *(path.stem for path in paths.values()), *systems.shipped_names()}
    for name in prefixes.keys() - known:
        raise Refusal(f"--prefix: {unknown('system', name, known)}")
    variants = read_build_file(Path(full_path(build_file))).variant_names if build_file else []
    chosen = {}
    for label, path in paths.items():
        names = names_of(label, path.stem, paths)[::-1]
        prefix = next((prefixes[name] for name in names if name in prefixes), None)
        variant = next((name for name in names if name in variants and not prefix), None)
        chosen[label] = _planned(label, path, prefix, variant)
    return chosen
