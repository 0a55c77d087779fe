"""Says whether a measured build is the one that the Symas study measured."""

from typing import Any

import yaml
from pydantic import BaseModel, Field, ValidationError

from ycsb_testbed import ASSETS


class _Patch(BaseModel):
    name: str


class _Component(BaseModel):
    name: str
    commit: str
    patches: list[_Patch] = []


class _Record(BaseModel):
    components: list[_Component] = Field(min_length=1)


def provenance(system: str, build: dict[str, Any] | None) -> dict[str, str] | None:
    """`build` is the prefix's testbed-build.json, if it has one. None for a system that the study did not measure."""
    revisions: dict[str, dict[str, str]] = yaml.safe_load((ASSETS / "hyperdex-builds" / "revisions.yml").read_bytes())
    if system not in revisions:
        return None
    try:
        components = _Record.model_validate(build).components
    except ValidationError:
        message = "The prefix has no usable testbed-build.json, so its revisions cannot be compared with the study's."
        return {"status": "unknown", "message": message}

    # Users name their components as they like, so only the commits are compared.
    commits = {component.commit.lower() for component in components}
    lacking = {name: commit for name, commit in revisions[system].items() if commit not in commits}
    if lacking:
        built = _listed({component.name: component.commit for component in components})
        message = f"The build lacks the study's {_listed(lacking)}. It holds {built}."
    else:
        message = f"Built from the study's revisions: {_listed(revisions[system])}."
    for component in components:
        if component.patches:
            message += f" {component.name} is patched with {', '.join(patch.name for patch in component.patches)}."
    return {"status": "differs" if lacking else "matches", "message": message}


def _listed(commits: dict[str, str]) -> str:
    return ", ".join(f"{name} {commit[:7]}" for name, commit in commits.items())
