"""The controller's side of a build: what the nodes are told, and where the result is.

playbooks/build.yml needs one variable, `testbed_build_file`, and reads the file itself through
this module.
"""

import base64
import hashlib
import re
import subprocess
from pathlib import Path
from typing import TypedDict

from ycsb_testbed.collect.masking import MASK, is_secret, mask_text
from ycsb_testbed.model.errors import Failure
from ycsb_testbed.planning.build_file import BuildFile, Component, is_url, read_build_file

# A token often stands in a URL where the user name would.
_HTTP_CREDENTIALS = re.compile(r"(https?://)[^/\s]+(?=@)", re.IGNORECASE)


class PatchRecord(TypedDict):
    name: str
    sha256: str


class ComponentRecord(TypedDict):
    """What testbed-build.json says of a component's source."""

    name: str
    source: str
    commit: str
    patches: list[PatchRecord]


class Inputs(TypedDict):
    """A change to any of these rebuilds the component."""

    commit: str
    patches: list[str]  # their contents, in base64
    packages: list[str]
    env: list[tuple[str, str]]
    commands: list[str]


class ComponentBuild(TypedDict):
    """One component of one variant. It has either a `url` or a `repository` on the controller."""

    record: ComponentRecord
    url: str | None
    repository: str | None
    inputs: Inputs


class VariantPlan(TypedDict):
    name: str
    components: list[ComponentBuild]


class Plan(TypedDict):
    id: str
    variants: list[VariantPlan]


class Forecast(TypedDict):
    """What a build would do about one component of one variant."""

    variant: str
    component: str
    would: str
    why: str


def variant_prefix(cache: str, path: Path, variant: str) -> str:
    """Where a node keeps the variant's finished prefix. Editing the build file does not move it."""
    return f"{cache.rstrip('/')}/stacks/{_stack_id(path)}/{variant}"


def _stack_id(path: Path) -> str:
    # Two build files may use the same variant names.
    return hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]


def node_plan(path: Path) -> Plan:
    """Everything that the stack_build module needs, except the contents of local repositories."""
    build = read_build_file(path)
    variants = []
    for name in build.variant_names:
        steps = [_step(build, name, component) for component in build.components_of(name)]
        variants.append(VariantPlan(name=name, components=steps))
    return {"id": _stack_id(path), "variants": variants}


def _step(build: BuildFile, variant: str, component: Component) -> ComponentBuild:
    patches = [(patch.name, patch.read_bytes()) for patch in component.patches]
    patch_records = []
    for name, content in patches:
        patch_records.append(PatchRecord(name=name, sha256=hashlib.sha256(content).hexdigest()))
    environments = (build.env, build.variants[variant].env, component.env)
    return {
        "record": {
            "name": component.name,
            "source": _mask_urls(component.source),
            "commit": component.commit,
            "patches": patch_records,
        },
        "url": component.source if is_url(component.source) else None,
        "repository": None if is_url(component.source) else component.source,
        "inputs": {
            "commit": component.commit,
            "patches": [base64.b64encode(content).decode() for _, content in patches],
            "packages": sorted({*build.packages, *component.packages}),
            "env": [pair for environment in environments for pair in environment.items()],
            "commands": component.commands,
        },
    }


def steps_of(plan: Plan) -> list[ComponentBuild]:
    return [step for variant in plan["variants"] for step in variant["components"]]


def pack_commit(repository: str, commit: str, pack: Path) -> None:
    """Writes one commit and its files, without history, as a git pack."""
    listing = ["git", "-C", repository, "rev-list", "--objects", "--no-walk", commit]
    packing = ["git", "-C", repository, "pack-objects", "--stdout", "--quiet"]
    try:
        objects = subprocess.run(listing, capture_output=True, check=True).stdout
        with pack.open("wb") as file:
            subprocess.run(packing, input=objects, stdout=file, stderr=subprocess.PIPE, check=True)
    except subprocess.CalledProcessError as error:
        cause = error.stderr.decode(errors="replace")
        raise Failure(f"Cannot read {commit} from {repository}: {cause}") from error


def mask_log(text: str, plan: Plan) -> str:
    variables = [pair for step in steps_of(plan) for pair in step["inputs"]["env"]]
    secrets = [value for key, value in variables if is_secret(key, value)]
    return _mask_urls(mask_text(text, secrets))


def _mask_urls(text: str) -> str:
    return _HTTP_CREDENTIALS.sub(rf"\1{MASK}", mask_text(text))
