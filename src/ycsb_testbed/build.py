"""The controller's side of a build: what the nodes are told, and where the result is.

playbooks/build.yml needs one variable, `testbed_build_file`, and reads the file itself through this module.
"""

import base64
import hashlib
import re
import subprocess
from pathlib import Path
from typing import Any

from ycsb_testbed.build_file import BuildFile, Component, is_url, read_build_file
from ycsb_testbed.collect.masking import MASK, is_secret, mask_text
from ycsb_testbed.errors import Failure

# A token often stands in a URL where the user name would.
_HTTP_CREDENTIALS = re.compile(r"(https?://)[^/\s]+(?=@)", re.IGNORECASE)


def variant_prefix(cache: str, path: Path, variant: str) -> str:
    """Where a node keeps the variant's finished prefix. Editing the build file does not move it."""
    return f"{cache.rstrip('/')}/stacks/{_stack_id(path)}/{variant}"


def _stack_id(path: Path) -> str:
    # Two build files may use the same variant names.
    return hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]


def node_plan(path: Path) -> dict[str, Any]:
    """Everything that the stack_build module needs, except the contents of local repositories."""
    build = read_build_file(path)
    variants = [
        {"name": name, "components": [_step(build, name, component) for component in build.components_of(name)]}
        for name in build.variant_names
    ]
    return {"id": _stack_id(path), "variants": variants}


def _step(build: BuildFile, variant: str, component: Component) -> dict[str, Any]:
    patches = [(patch.name, patch.read_bytes()) for patch in component.patches]
    return {
        "record": {
            "name": component.name,
            "source": _mask_urls(component.source),
            "commit": component.commit,
            "patches": [{"name": name, "sha256": hashlib.sha256(content).hexdigest()} for name, content in patches],
        },
        "url": component.source if is_url(component.source) else None,
        "repository": None if is_url(component.source) else component.source,
        # A change to anything in here rebuilds the component.
        "inputs": {
            "commit": component.commit,
            "patches": [base64.b64encode(content).decode() for _, content in patches],
            "packages": sorted({*build.packages, *component.packages}),
            "env": [*build.env.items(), *build.variants[variant].env.items(), *component.env.items()],
            "commands": component.commands,
        },
    }


def steps_of(plan: dict[str, Any]) -> list[dict[str, Any]]:
    return [step for variant in plan["variants"] for step in variant["components"]]


def pack_commit(repository: str, commit: str, pack: Path) -> None:
    """Writes one commit and its files, without history, as a git pack. The repository is only read."""
    git = ["git", "-C", repository]
    try:
        objects = subprocess.run([*git, "rev-list", "--objects", "--no-walk", commit], capture_output=True, check=True)
        with pack.open("wb") as output:
            command = [*git, "pack-objects", "--stdout", "--quiet"]
            subprocess.run(command, input=objects.stdout, stdout=output, stderr=subprocess.PIPE, check=True)
    except subprocess.CalledProcessError as error:
        raise Failure(f"Cannot read {commit} from {repository}: {error.stderr.decode(errors='replace')}") from error


def mask_log(text: str, plan: dict[str, Any]) -> str:
    secrets = [value for step in steps_of(plan) for key, value in step["inputs"]["env"] if is_secret(key, value)]
    return _mask_urls(mask_text(text, secrets))


def _mask_urls(text: str) -> str:
    return _HTTP_CREDENTIALS.sub(rf"\1{MASK}", mask_text(text))
