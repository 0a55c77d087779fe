"""Copies the files that an experiment was planned from into its results folder."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from ycsb_testbed.collect.masking import mask_text
from ycsb_testbed.model.manifest import Manifest

INPUTS = "inputs"


def _keep(path: Path, folder: Path, secrets: list[str]) -> None:
    """A file that has changed since an earlier command gets a number."""
    text = mask_text(path.read_text("utf-8", errors="replace"), secrets)
    target, number = folder / path.name, 1
    while target.exists() and target.read_text("utf-8") != text:
        number += 1
        target = folder / f"{path.stem}-{number}{path.suffix}"
    target.write_text(text, "utf-8")


def keep_inputs(
    results: Path, manifest: Manifest, files: Iterable[Path], secrets: list[str]
) -> None:
    folder = results / INPUTS
    folder.mkdir(exist_ok=True)
    own = [each for each in manifest.systems.values() if Path(each.source).is_absolute()]
    is_new = not manifest.in_state("collected")
    for path in dict.fromkeys([*files, *(Path(system.source) for system in own if is_new)]):
        _keep(path, folder, secrets)
    for role in (Path(system.description.role) for system in own if is_new):
        if role.is_absolute():
            shutil.copytree(role, folder / "roles" / role.name, dirs_exist_ok=True)
