"""Says whether a measured build is the one that the Symas study measured."""

import functools

import yaml
from pydantic import BaseModel, Field, ValidationError

from ycsb_testbed import ASSETS
from ycsb_testbed.analysis.facts import fact, in_turn
from ycsb_testbed.analysis.figures.accounts import Provenance


class _Patch(BaseModel):
    name: str


class _Component(BaseModel):
    name: str
    commit: str
    patches: list[_Patch] = []


class _Record(BaseModel):
    components: list[_Component] = Field(min_length=1)


@functools.cache
def _revisions() -> dict[str, dict[str, str]]:
    return dict(yaml.safe_load((ASSETS / "hyperdex-builds" / "revisions.yml").read_bytes()))


def provenance(system: str, build: object) -> Provenance | None:
    """`build` is the prefix's testbed-build.json. None for a system that is not the study's."""
    if not (wanted := _revisions().get(system)):
        return None
    try:
        components = _Record.model_validate(build).components
    except ValidationError:
        return Provenance("unknown", fact("build-unknown"))

    # Users name their components as they like, so only the commits are compared.
    commits = {component.commit.lower() for component in components}
    lacking = {name: commit for name, commit in wanted.items() if commit not in commits}
    built = _listed({component.name: component.commit for component in components})
    said = [fact("build-differs", lacking=_listed(lacking), built=built)]
    if not lacking:
        said = [fact("build-matches", built=_listed(wanted))]
    for component in components:
        if patches := [patch.name for patch in component.patches]:
            said.append(fact("patched", name=component.name, patches=patches))
    return Provenance("differs" if lacking else "matches", in_turn(*said))


def _listed(commits: dict[str, str]) -> list[str]:
    return [f"{name} {commit[:7]}" for name, commit in commits.items()]
