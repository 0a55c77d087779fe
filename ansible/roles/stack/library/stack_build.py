"""Builds the variants of a pinned stack on a node. The action of this name supplies the plan.

Programs bake their install path in, so a prefix cannot be built in one place and then moved.
Instead each component installs into a *layer* of its own: a new folder that starts as a copy of
the layer before it. A finished layer never changes, so the paths in it stay good. A variant is a
link, switched in one step when its last layer is finished.
"""

from __future__ import annotations

import base64
import contextlib
import fcntl
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import threading
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from string import Template
from typing import IO, TYPE_CHECKING

from ansible.module_utils.basic import AnsibleModule

if TYPE_CHECKING:  # a node does not have the package
    from ycsb_testbed.planning.build import ComponentBuild, Forecast, Plan, VariantPlan

Result = dict[str, object]
MANIFEST = "testbed-build.json"
LOG_LINES = 30
HEARTBEAT_S = 15
# Compilers sign each object file, and the linker keeps one copy of each signature.
COMPILER_SIGNATURE = re.compile(rb"((?:GCC: \(|clang version \d|rustc version \d)[ -~]+)\0")
OBJECT_FILE_STARTS = (b"\x7fELF", b"!<arch>")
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


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def write_json(path: Path, value: object) -> None:
    draft = Path(f"{path}.new")
    draft.write_text(json.dumps(value))
    draft.replace(path)


def hash_files(folder: Path) -> dict[str, str]:
    hashes = {}
    for path in filter(Path.is_file, sorted(folder.rglob("*"))):
        hashes[str(path.relative_to(folder))] = hashlib.sha256(path.read_bytes()).hexdigest()
    return hashes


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
        write_json(self.record, self.files)

    def compilers(self) -> list[str] | None:
        """Read from the files that this layer added, however the compiler was chosen."""
        inherited = self.parent.files if self.parent else {}
        found = set()
        for name, _ in self.files.items() - inherited.items():
            content = (self.path / name).read_bytes()
            if content.startswith(OBJECT_FILE_STARTS):
                found.update(COMPILER_SIGNATURE.findall(content))
        return sorted(signature.decode() for signature in found) or None


class Progress:
    """Lines for the user, in a file that the controller follows."""

    def __init__(self, path: str = os.devnull) -> None:
        self.path = path

    def say(self, line: str) -> None:
        with contextlib.suppress(OSError), open(self.path, "a", encoding="utf-8") as file:
            print(line, file=file)

    @contextlib.contextmanager
    def following(self, subject: str, log: Path) -> Iterator[None]:
        """Shows signs of life: the time so far, and the log's length and last line."""
        started, over = time.monotonic(), threading.Event()

        def beat() -> None:
            while not over.wait(HEARTBEAT_S):
                lines = log.read_text("utf-8", "replace").strip().splitlines() or [""]
                elapsed = time.monotonic() - started
                self.say(f"{subject}: {elapsed:.0f} s, log line {len(lines)}: {lines[-1]}")

        heart = threading.Thread(target=beat)
        heart.start()
        try:
            yield
        finally:
            over.set()
            heart.join()


class Workshop:
    """Runs one component's commands in a scratch folder, and logs them."""

    def __init__(self, folder: Path, log: IO[bytes], lock: IO[bytes]) -> None:
        self.folder, self.log, self.lock = folder, log, lock
        self.env = {key: os.environ[key] for key in os.environ if not NOT_INHERITED.fullmatch(key)}
        self.env["GIT_TERMINAL_PROMPT"] = "0"

    def run(self, command: list[str], failure: str, stdin: bytes = b"") -> None:
        as_typed = command[-1] if command[0] == "bash" else shlex.join(command)
        self.log.write(f"$ {as_typed}\n".encode())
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

    def install(self, step: ComponentBuild, prefix: Path) -> None:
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


def pack_path(root: Path, step: ComponentBuild) -> Path:
    return root / "sources" / f"{step['inputs']['commit']}.pack"


def remove_checkout(folder: Path) -> None:
    # Some build tools leave read-only folders.
    subprocess.run(["chmod", "-R", "u+rwX", folder], capture_output=True)
    shutil.rmtree(folder, ignore_errors=True)


def log_path(root: Path, step: ComponentBuild) -> Path:
    return root / "logs" / f"{step['record']['name']}.log"


def build_component(root: Path, step: ComponentBuild, layer: Layer, lock: IO[bytes]) -> None:
    """A failure leaves the checkout and the unfinished layer, for the user to look at."""
    name, log = step["record"]["name"], log_path(root, step)
    layer.begin()
    before = hash_files(layer.path)
    checkout = root / "work" / name
    checkout.mkdir(0o700)
    try:
        with log.open("wb", buffering=0) as output:
            workshop = Workshop(checkout, output, lock)
            workshop.check_out(step["url"], step["inputs"]["commit"], pack_path(root, step))
            workshop.install(step, layer.path)
        check_installed(layer.path, before)
    except BuildError as error:
        with log.open(errors="replace") as lines:
            tail = "".join(deque(lines, LOG_LINES)).rstrip()
        raise BuildError(
            f"Cannot build component '{name}': {error}.\nThe end of {log}:\n{tail}\n"
            f"The checkout is kept until the next build, in {checkout}\n"
            f"Its $PREFIX was {layer.path}"
        ) from error
    layer.finish()
    remove_checkout(checkout)


def inputs_path(link: Path) -> Path:
    """What each component of the variant was last built from, to tell a dry run what changed."""
    return link.with_name(f".{link.name}.json")


def input_digests(step: ComponentBuild) -> dict[str, str]:
    return {key: digest(value) for key, value in step["inputs"].items()}


def prefix_layer(root: Path, variant: VariantPlan, last: Layer | None) -> Layer:
    """The layer that adds the manifest."""
    records = [step["record"] for step in variant["components"]]
    return Layer(root, variant["name"], last, {"variant": variant["name"], "components": records})


def is_published(prefix: Layer, link: Path) -> bool:
    return link.resolve() == prefix.path.resolve() and prefix.is_intact()


def publish(variant: VariantPlan, layers: list[Layer], prefix: Layer, link: Path) -> None:
    if not prefix.is_intact():
        prefix.begin()
        components = []
        for step, layer in zip(variant["components"], layers):
            components.append({**step["record"], "compilers": layer.compilers()})
        files = hash_files(prefix.path)
        manifest = {"variant": variant["name"], "components": components, "files": files}
        (prefix.path / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
        prefix.finish()
    draft = link.with_name(".new")
    draft.unlink(missing_ok=True)
    draft.symlink_to(prefix.path)
    draft.replace(link)


def build_variant(
    root: Path,
    variant: VariantPlan,
    link: Path,
    lock: IO[bytes],
    progress: Progress,
) -> list[str]:
    """Returns what it had to do."""
    done, steps = [], variant["components"]
    layers: list[Layer] = []
    stale = None  # the first component that had to be built
    for number, step in enumerate(steps, 1):
        name, log = step["record"]["name"], log_path(root, step)
        layer = Layer(root, name, layers[-1] if layers else None, step["inputs"])
        layers.append(layer)
        if not layer.is_intact():
            subject = f"{variant['name']}, {name} ({number} of {len(steps)})"
            progress.say(f"{subject}: building, because {why_rebuilt(step, layer, link, stale)}")
            stale = stale or name
            log.write_bytes(b"")
            with progress.following(subject, log):
                build_component(root, step, layer, lock)
            done.append(f"built {name}")
    prefix = prefix_layer(root, variant, layers[-1])
    if is_published(prefix, link):
        progress.say(f"{variant['name']}: up to date")
    else:
        publish(variant, layers, prefix, link)
        progress.say(f"{variant['name']}: ready")
        done.append(f"published {variant['name']}")
    write_json(inputs_path(link), {step["record"]["name"]: input_digests(step) for step in steps})
    return done


def build(root: Path, plan: Plan, packs: dict[str, str], progress_file: str = os.devnull) -> Result:
    progress = Progress(progress_file)
    progress.say("looking for what has changed")
    for folder in ("layers", "logs", "sources", "work", plan["id"]):
        (root / folder).mkdir(parents=True, exist_ok=True)
    links = {variant["name"]: root / plan["id"] / variant["name"] for variant in plan["variants"]}
    done = []
    with (root / "lock").open("ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            progress.say(f"waiting for another build in {root}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            for abandoned in (root / "work").iterdir():
                remove_checkout(abandoned)
            for commit, upload in packs.items():
                draft = Path(shutil.copyfile(upload, root / "sources" / "new"))
                draft.replace(root / "sources" / f"{commit}.pack")
            for variant in plan["variants"]:
                try:
                    done += build_variant(root, variant, links[variant["name"]], lock, progress)
                except BuildError as error:
                    raise BuildError(f"Variant '{variant['name']}': {error}") from error
        finally:
            # Closing is not enough while a build tool's daemon holds a copy of the descriptor.
            fcntl.flock(lock, fcntl.LOCK_UN)
    prefixes = {name: str(link) for name, link in links.items()}
    return {"changed": bool(done), "done": done, "prefixes": prefixes}


def why_rebuilt(step: ComponentBuild, layer: Layer, link: Path, first_stale: str | None) -> str:
    if first_stale:
        return f"it follows {first_stale}"
    if layer.record.exists():
        return "a file that it installed was altered"
    if not link.exists():
        return "the variant has not been built here"
    if not inputs_path(link).exists():
        return "it differs from the last build"
    earlier = json.loads(inputs_path(link).read_bytes()).get(step["record"]["name"])
    if not earlier:
        return "it is new in this variant"
    changed = [key for key, value in input_digests(step).items() if earlier.get(key) != value]
    if changed:
        return f"its {' and '.join(changed)} changed"
    return "what comes before it changed, or its layer was deleted"


def forecast(root: Path, plan: Plan) -> Iterator[Forecast]:
    """What `build` would do, without doing it."""
    first_builder: dict[str, str] = {}  # the variant that would build each series of components
    for variant in plan["variants"]:
        link = root / plan["id"] / variant["name"]
        layer, series, first_stale = None, "", None
        for step in variant["components"]:
            name = step["record"]["name"]
            layer = Layer(root, name, layer, step["inputs"])
            series = digest([series, name, step["inputs"]])
            if not first_stale and layer.is_intact():
                would, why = "keep", "up to date"
            elif series in first_builder:
                would, why = "share", f"built for {first_builder[series]}"
            else:
                first_builder[series] = variant["name"]
                would, why = "build", why_rebuilt(step, layer, link, first_stale)
            if would != "keep":
                first_stale = first_stale or name
            yield {"variant": variant["name"], "component": name, "would": would, "why": why}
        if not first_stale and not is_published(prefix_layer(root, variant, layer), link):
            why = "it is absent, altered, or made of other layers"
            yield {"variant": link.name, "component": "(prefix)", "would": "publish", "why": why}


def survey(root: Path, plan: Plan, with_forecasts: bool) -> Result:
    steps = [step for variant in plan["variants"] for step in variant["components"]]
    absent = [step for step in steps if not step["url"] and not pack_path(root, step).exists()]
    return {
        "missing_commits": sorted({step["inputs"]["commit"] for step in absent}),
        "forecasts": list(forecast(root, plan)) if with_forecasts else [],
    }


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            # The plan may hold passwords. As a dict, no_log would blank each of its words.
            "plan": {"type": "str", "required": True, "no_log": True},
            "cache": {"type": "path", "required": True},
            "survey": {"type": "bool", "default": False},
            "packs": {"type": "dict", "default": {}},
            "progress": {"type": "path", "default": os.devnull},
        },
        supports_check_mode=True,
    )
    given = module.params
    root, plan = Path(given["cache"]).absolute() / "stacks", json.loads(given["plan"])
    try:
        if given["survey"]:
            module.exit_json(**survey(root, plan, with_forecasts=module.check_mode))
        module.exit_json(**build(root, plan, given["packs"], given["progress"]))
    except (BuildError, OSError) as error:
        module.fail_json(msg=str(error))


if __name__ == "__main__":
    main()
