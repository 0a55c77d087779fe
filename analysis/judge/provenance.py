"""Says whether a measured build is the one that the Symas study measured."""

import yaml
from pydantic import BaseModel, Field, ValidationError

from ycsb_testbed import ASSETS
from ycsb_testbed.analysis.figures.phase_summary import Provenance


class _Patch(BaseModel):
    name: str


class _Component(BaseModel):
    name: str
    commit: str
    patches: list[_Patch] = []


class _Record(BaseModel):
    components: list[_Component] = Field(min_length=1)


def provenance(system: str, build: object) -> Provenance | None:
    """`build` is the prefix's testbed-build.json. None for a system that is not the study's."""
    path = ASSETS / "hyperdex-builds" / "revisions.yml"
    revisions: dict[str, dict[str, str]] = yaml.safe_load(path.read_bytes())
    if system not in revisions:
        return None
    try:
        components = _Record.model_validate(build).components
    except ValidationError:
        return Provenance(
            "unknown",
            "The prefix has no usable testbed-build.json, "
            "so its revisions cannot be compared with the study's.",
        )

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
            patches = ", ".join(patch.name for patch in component.patches)
            message += f" {component.name} is patched with {patches}."
    return Provenance("differs" if lacking else "matches", message)


def _listed(commits: dict[str, str]) -> str:
    return ", ".join(f"{name} {commit[:7]}" for name, commit in commits.items())
