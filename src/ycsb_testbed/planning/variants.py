"""Chooses an experiment's systems. `LABEL=SYSTEM` lets one system take part several times."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ycsb_testbed.model import systems
from ycsb_testbed.model.errors import Refusal, unknown
from ycsb_testbed.model.manifest import PlannedSystem, names_of
from ycsb_testbed.model.releases import DISTRIBUTIONS, is_within, split_version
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


def _check_version(label: str, path: Path, version: str, has_own_install: bool) -> None:
    system, word = systems.describe(path), f"{path.stem}@{version}"
    if has_own_install:
        raise Refusal(
            f"{label} has both the version {version} and an install of your own. "
            f"Leave one out, or measure both: --systems {label},other={word}."
        )
    is_the_distributions = system.with_prefix and not system.prefix_files
    if not (is_the_distributions if version == DISTRIBUTIONS else system.releases):
        names = systems.shipped_names()
        having = [name for name in names if systems.describe(systems.locate(name)).releases]
        own = f", or give --prefix {label}=DIR" if system.with_prefix or system.prefix_files else ""
        raise Refusal(
            f"{word}: {path.stem} has no releases to choose from. "
            f"Leave @{version} out{own}. These have: {', '.join(having)}."
        )


def _planned(
    label: str, path: Path, prefix: str | None, variant: str | None, version: str
) -> PlannedSystem:
    system = systems.describe(path)
    if version:
        _check_version(label, path, version, bool(prefix or variant))
    if prefix or variant or version == DISTRIBUTIONS:
        system = system.model_copy(update={"releases": None})
    if (prefix or variant or system.releases) and not system.prefix_files:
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
        version=version,
    )


def choose_systems(
    words: Sequence[str], prefixes: Mapping[str, str], build_file: str | None = None
) -> dict[str, PlannedSystem]:
    """By label. A prefix, or a variant of the build file, goes by a label or a system's name.

    One that goes by the name passes over the labels that have a version.
    """
    paths = _paths_by_label(words)
    known = {*paths, *(path.stem for path in paths.values()), *systems.shipped_names()}
    for name in prefixes.keys() - known:
        raise Refusal(f"--prefix: {unknown('system', name, known)}")
    variants = read_build_file(Path(full_path(build_file))).variant_names if build_file else []
    chosen = {}
    for word, (label, path) in zip(words, paths.items(), strict=True):
        version = split_version(word)[1]
        names = [label] if version else names_of(label, path.stem, paths)[::-1]
        prefix = next((prefixes[name] for name in names if name in prefixes), None)
        variant = next((name for name in names if name in variants and not prefix), None)
        chosen[label] = _planned(label, path, prefix, variant, version)
    return chosen


def label_of_loaded(word: str, loaded: Mapping[str, PlannedSystem]) -> str:
    """A run may name a system as its load did, but cannot change its library."""
    name, version = split_version(word)
    label = systems.label_among(name, loaded)
    if version and (system := loaded.get(label)):
        if release := system.release:
            library, is_same = release.version, is_within(release.version, version)
        elif system.description.prefix_files:
            library, is_same = "an install of your own", False
        else:
            library, is_same = "the distribution's library", version == DISTRIBUTIONS
        if not is_same:
            remedy = f"Leave @{version} out, or load again."
            raise Refusal(f"{label} was loaded with {library}, and runs on that. {remedy}")
    return label
