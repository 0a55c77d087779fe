"""Builds the variants of a pinned stack on a node. The action of this name supplies the plan.

Programs bake their install path in, so a prefix cannot be built in one place and then moved.
Instead each component installs into a *layer* of its own: a new folder that starts as a copy of
the layer before it. A finished layer never changes, so the paths in it stay good. A variant is a
link, switched in one step when its last layer is finished.
"""

from __future__ import annotations

import base64
import fcntl
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections import deque
from pathlib import Path
from string import Template
from typing import IO, TYPE_CHECKING, TypedDict

from ansible.module_utils.basic import AnsibleModule

if TYPE_CHECKING:  # a node does not have the package
    from ycsb_testbed.build import Plan, Step, VariantPlan

MANIFEST = "testbed-build.json"
LOG_LINES = 30
SEARCH_PATHS = {
    "PATH": "bin",
    "CPATH": "include",
    "LIBRARY_PATH": "lib",
    "LD_LIBRARY_PATH": "lib",
    "PKG_CONFIG_PATH": "lib/pkgconfig",
    "CMAKE_PREFIX_PATH": "",
}
# What a login shell or an outer `make` put in these would change the build and leave no record.
NOT_INHERITED = re.compile(
    r"[A-Z]*FLAGS|CC|CXX|DESTDIR|MAKELEVEL|MAKEOVERRIDES"  # of compilers and make
    r"|GIT_(DIR|WORK_TREE|INDEX_FILE)"
)


class BuildError(Exception):
    pass


class Survey(TypedDict):
    missing_packages: list[str]
    missing_commits: list[str]


class Built(TypedDict):
    changed: bool
    done: list[str]
    prefixes: dict[str, str]


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def hash_files(folder: Path) -> dict[str, str]:
    hashes = {}
    for path in filter(Path.is_file, sorted(folder.rglob("*"))):
        hashes[str(path.relative_to(folder))] = hashlib.sha256(path.read_bytes()).hexdigest()
    return hashes


def missing_packages(wanted: set[str]) -> list[str]:
    if not shutil.which("git"):
        wanted = wanted | {"git"}
    if not wanted:
        return []
    if not shutil.which("dpkg-query"):
        raise BuildError(f"This node has no dpkg. Install {', '.join(sorted(wanted))} yourself, and drop `packages`.")
    query = ["dpkg-query", "--show", "--showformat", "${db:Status-Status} ${Package} ${Provides}\n"]
    rows = [line.replace(",", " ").split() for line in subprocess.check_output(query, text=True).splitlines()]
    return sorted(wanted - {name for status, *names in rows if status == "installed" for name in names})


class Layer:
    """A prefix named after all that went into it. A list of its files marks it as finished."""

    def __init__(self, root: Path, name: str, parent: Layer | None, inputs: object) -> None:
        self.parent = parent
        key = digest([inputs, parent and [parent.path.name, parent.files]])
        self.path: Path = root / "layers" / f"{name}-{key}"
        self.record = Path(f"{self.path}.json")
        self.files: dict[str, str] = {}

    def is_intact(self) -> bool:
        if not self.record.exists():
            return False
        self.files = dict(json.loads(self.record.read_bytes()))
        return self.files.items() <= hash_files(self.path).items()

    def begin(self) -> None:
        self.record.unlink(missing_ok=True)
        if self.path.exists():
            shutil.rmtree(self.path)
        if self.parent:
            shutil.copytree(self.parent.path, self.path, symlinks=True)
        for folder in ("bin", "include", "lib"):
            (self.path / folder).mkdir(parents=True, exist_ok=True)

    def finish(self) -> None:
        self.files = hash_files(self.path)
        draft = Path(f"{self.record}.new")
        draft.write_text(json.dumps(self.files))
        draft.replace(self.record)


class Workshop:
    """Runs one component's commands in a scratch folder, and logs them."""

    def __init__(self, folder: str, log: IO[bytes], lock: IO[bytes]) -> None:
        self.folder, self.log, self.lock = folder, log, lock
        self.env = {key: os.environ[key] for key in os.environ if not NOT_INHERITED.fullmatch(key)}
        self.env["GIT_TERMINAL_PROMPT"] = "0"

    def run(self, command: list[str], failure: str, stdin: bytes = b"") -> None:
        self.log.write(f"$ {command[-1] if command[0] == 'bash' else shlex.join(command)}\n".encode())
        status = subprocess.run(
            command,
            cwd=self.folder,
            env=self.env,
            input=stdin,
            stdout=self.log,
            stderr=subprocess.STDOUT,
            # If this module is killed, a compiler that lives on keeps the next build waiting.
            pass_fds=[self.lock.fileno()],
        ).returncode
        if status:
            raise BuildError(f"{failure} (exit status {status})")

    def check_out(self, url: str | None, commit: str, pack: Path) -> None:
        self.run(["git", "init", "--quiet"], "git cannot make a repository")
        if url:
            # The URL may hold a password, so it stays out of the log.
            self.env["SOURCE"] = url
            # Old servers hand out only whole branches.
            branches = "'+refs/heads/*:refs/remotes/source/*'"
            fetch_commit = f'git fetch --quiet --depth 1 -- "$SOURCE" {commit}'
            fetch_all = f'git fetch --quiet --tags -- "$SOURCE" {branches}'
            self.run(["bash", "-c", f"{fetch_commit} || {fetch_all}"], "the fetch failed")
            del self.env["SOURCE"]
        else:
            damaged = f"{pack} is damaged; delete it"
            self.run(["git", "index-pack", "--stdin"], damaged, pack.read_bytes())
            Path(self.folder, ".git", "shallow").write_text(f"{commit}\n")
        absent = f"its source has no commit {commit}"
        self.run(["git", "checkout", "--quiet", "--detach", commit], absent)
        found = Path(self.folder, ".git", "HEAD").read_text().strip()
        if found != commit:
            raise BuildError(f"{commit} is not a commit; it leads to {found}")

    def install(self, step: Step, prefix: Path) -> None:
        for patch, content in zip(step["record"]["patches"], step["inputs"]["patches"]):
            failure = f"{patch['name']} does not apply"
            self.run(["git", "apply", "--verbose"], failure, base64.b64decode(content))
        self.env.update(PREFIX=str(prefix), JOBS=str(len(os.sched_getaffinity(0))))
        for key, folder in SEARCH_PATHS.items():
            folders = [str(prefix / folder), self.env.get(key)]
            self.env[key] = os.pathsep.join(filter(None, folders))
        for key, value in step["inputs"]["env"]:
            self.env[key] = Template(value).safe_substitute(self.env)
        for command in step["inputs"]["commands"]:
            self.run(["bash", "-e", "-o", "pipefail", "-c", command], f"`{command.strip()}` failed")


def check_installed(prefix: Path, before: dict[str, str]) -> None:
    """Refuses two ways in which the manifest could name a commit that is not the code that runs."""
    after = hash_files(prefix)
    if after == before:
        raise BuildError("it installed nothing under $PREFIX")
    for name, sha256 in before.items():
        is_code = re.search(r"\.so(\.\d+)*$", name) or os.access(prefix / name, os.X_OK)
        if is_code and after.get(name) != sha256:
            fault = f"it replaced {name}, which an earlier component installed"
            raise BuildError(f"{fault}; make them two variants")


def pack_path(root: Path, step: Step) -> Path:
    return root / "sources" / f"{step['inputs']['commit']}.pack"


def build_component(root: Path, step: Step, layer: Layer, lock: IO[bytes]) -> None:
    layer.begin()
    before = hash_files(layer.path)
    log_path = root / "logs" / f"{step['record']['name']}.log"
    try:
        with log_path.open("wb", buffering=0) as log, tempfile.TemporaryDirectory(dir=root / "work") as folder:
            workshop = Workshop(folder, log, lock)
            workshop.check_out(step["url"], step["inputs"]["commit"], pack_path(root, step))
            workshop.install(step, layer.path)
        check_installed(layer.path, before)
    except BuildError as error:
        shutil.rmtree(layer.path, ignore_errors=True)
        with log_path.open(errors="replace") as lines:
            tail = "".join(deque(lines, LOG_LINES))
        message = f"Cannot build component '{step['record']['name']}': {error}.\nThe end of {log_path}:\n{tail}"
        raise BuildError(message) from error
    layer.finish()


def build_variant(root: Path, variant: VariantPlan, link: Path, lock: IO[bytes]) -> list[str]:
    """Returns what it had to do."""
    done = []
    layer = None
    for step in variant["components"]:
        layer = Layer(root, step["record"]["name"], layer, step["inputs"])
        if not layer.is_intact():
            build_component(root, step, layer, lock)
            done.append(f"built {step['record']['name']}")
    manifest = {"variant": variant["name"], "components": [step["record"] for step in variant["components"]]}
    layer = Layer(root, variant["name"], layer, manifest)
    if layer.is_intact() and link.resolve() == layer.path.resolve():
        return done
    if not layer.is_intact():
        layer.begin()
        (layer.path / MANIFEST).write_text(json.dumps({**manifest, "files": hash_files(layer.path)}, indent=2) + "\n")
        layer.finish()
    draft = link.with_name(".new")
    draft.unlink(missing_ok=True)
    draft.symlink_to(layer.path)
    draft.replace(link)
    return [*done, f"published {variant['name']}"]


def build(root: Path, plan: Plan, packs: dict[str, str]) -> Built:
    for folder in ("layers", "logs", "sources", "work", plan["id"]):
        (root / folder).mkdir(parents=True, exist_ok=True)
    links = {variant["name"]: root / plan["id"] / variant["name"] for variant in plan["variants"]}
    done = []
    with (root / "lock").open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            for abandoned in (root / "work").iterdir():
                shutil.rmtree(abandoned, ignore_errors=True)
            for commit, upload in packs.items():
                draft = Path(shutil.copyfile(upload, root / "sources" / "new"))
                draft.replace(root / "sources" / f"{commit}.pack")
            for variant in plan["variants"]:
                try:
                    done += build_variant(root, variant, links[variant["name"]], lock)
                except BuildError as error:
                    raise BuildError(f"Variant '{variant['name']}': {error}") from error
        finally:
            # Closing is not enough while a build tool's daemon holds a copy of the descriptor.
            fcntl.flock(lock, fcntl.LOCK_UN)
    prefixes = {name: str(link) for name, link in links.items()}
    return {"changed": bool(done), "done": done, "prefixes": prefixes}


def survey(root: Path, plan: Plan) -> Survey:
    steps = [step for variant in plan["variants"] for step in variant["components"]]
    absent = [step for step in steps if not step["url"] and not pack_path(root, step).exists()]
    return {
        "missing_packages": missing_packages({name for step in steps for name in step["inputs"]["packages"]}),
        "missing_commits": sorted({step["inputs"]["commit"] for step in absent}),
    }


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            # The plan may hold passwords. As a dict, no_log would blank its every word in the result.
            "plan": {"type": "str", "required": True, "no_log": True},
            "cache": {"type": "path", "required": True},
            "survey": {"type": "bool", "default": False},
            "packs": {"type": "dict", "default": {}},
        },
        supports_check_mode=True,
    )
    given = module.params
    root, plan = Path(given["cache"]).absolute() / "stacks", json.loads(given["plan"])
    try:
        result = survey(root, plan) if given["survey"] else build(root, plan, given["packs"])
    except (BuildError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(**result)


if __name__ == "__main__":
    main()
