"""The builder, on a small program that links against either of two small libraries."""

import hashlib
import importlib
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest
import yaml

from one_command import one_command_build
from ycsb_testbed import ASSETS
from ycsb_testbed.collect.installs import missing_packages
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.planning.build import mask_log, node_plan, pack_commit, steps_of, variant_prefix
from ycsb_testbed.planning.build_file import read_build_file

node = importlib.import_module("ycsb_testbed.ansible.roles.stack.library.stack_build")

MAIN = "#include <stdio.h>\nconst char *word(void);\nint main(void) { return puts(word()) < 0; }\n"
PATCH = """\
--- a/word.c
+++ b/word.c
@@ -1 +1 @@
-const char *word(void) { return "blue"; }
+const char *word(void) { return "navy"; }
"""


def git(folder: Path, *arguments: str) -> str:
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    return subprocess.check_output(["git", "-C", folder, *identity, *arguments], text=True).strip()


def commit_file(folder: Path, name: str, text: str) -> str:
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(text)
    git(folder, "init", "--quiet")
    git(folder, "add", name)
    git(folder, "commit", "--quiet", "-m", "Change")
    return git(folder, "rev-parse", "HEAD")


class Stack:
    def __init__(self, folder: Path) -> None:
        self.folder, self.file, self.cache = folder, folder / "stack.yml", folder / "the cache"
        self.red, self.blue = self._library("red"), self._library("blue")
        self.app: dict[str, Any] = {
            "name": "app",
            "source": "app",
            "commit": commit_file(folder / "app", "main.c", MAIN),
            "commands": ['cc main.c -lword -Wl,-rpath,"$PREFIX/lib" -o "$PREFIX/bin/app"'],
        }
        self.data: dict[str, Any] = {
            "components": [self.red, self.blue, self.app],
            "variants": {"app-red": ["red", "app"], "app-blue": ["blue", "app"]},
        }

    def _library(self, word: str) -> dict[str, Any]:
        commit = commit_file(self.folder / word, "word.c", f'const char *word(void) {{ return "{word}"; }}\n')
        command = 'cc -shared -fPIC word.c -o "$PREFIX/lib/libword.so"'
        return {"name": word, "source": word, "commit": commit, "commands": [command]}

    def save(self) -> Path:
        self.file.write_text(yaml.safe_dump(self.data, sort_keys=False))
        return self.file

    def prefix(self, variant: str) -> Path:
        return Path(variant_prefix(str(self.cache), self.file, variant))

    def says(self, variant: str) -> str:
        return subprocess.check_output([self.prefix(variant) / "bin" / "app"], text=True).strip()

    def prepare(self) -> tuple[Path, dict[str, Any], dict[str, str]]:
        plan, packs = node_plan(self.save()), {}
        for step in steps_of(plan):
            if step["repository"]:
                commit = step["inputs"]["commit"]
                packs[commit] = str(self.folder / commit)
                pack_commit(step["repository"], commit, self.folder / commit)
        return self.cache / "stacks", plan, packs

    def build(self) -> list[str]:
        """Calls the node's code directly, which saves the seconds that Ansible takes to start."""
        return list(node.build(*self.prepare())["done"])

    def play(self) -> subprocess.CompletedProcess[str]:
        host = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
        inventory = self.folder / "inventory.yml"
        inventory.write_text(json.dumps({"data": {"hosts": {"here": host}}, "client": {"hosts": {"here": None}}}))
        variables = json.dumps({"testbed_build_file": self.save().name, "testbed_cache": str(self.cache)})
        playbook = ASSETS / "playbooks" / "build.yml"
        return subprocess.run(
            [Path(sys.executable).with_name("ansible-playbook"), "-vvv", "-i", inventory, playbook, "-e", variables],
            cwd=self.folder,
            env={**os.environ, "ANSIBLE_PIPELINING": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )


@pytest.fixture
def stack(tmp_path: Path) -> Stack:
    return Stack(tmp_path)


@pytest.mark.slow
def test_the_playbook_builds_once_and_survives_a_failed_rebuild(stack: Stack) -> None:
    (stack.folder / "navy.patch").write_text(PATCH)
    stack.blue["patches"] = ["navy.patch"]
    stack.data["env"] = {"NOTE": "{{ 6 * 7 }}", "API_TOKEN": "hunter22"}
    stack.app["commands"].append('echo "$NOTE {{ inventory_hostname }}" > "$PREFIX/note"')
    first = stack.play()
    assert first.returncode == 0, first.stdout
    assert (stack.says("app-red"), stack.says("app-blue")) == ("red", "navy")
    prefix = stack.prefix("app-blue")
    assert (prefix / "note").read_text() == "{{ 6 * 7 }} {{ inventory_hostname }}\n"
    manifest = json.loads((prefix / "testbed-build.json").read_text())
    assert manifest["variant"] == "app-blue"
    assert manifest["components"][0].pop("compilers")
    assert manifest["components"][0] == {
        "name": "blue",
        "source": str(stack.folder / "blue"),
        "commit": stack.blue["commit"],
        "patches": [{"name": "navy.patch", "sha256": hashlib.sha256(PATCH.encode()).hexdigest()}],
    }
    names = ["bin/app", "lib/libword.so", "note"]
    assert manifest["files"] == {name: hashlib.sha256((prefix / name).read_bytes()).hexdigest() for name in names}

    assert "changed=0 " in stack.play().stdout

    stack.red["commands"] = ['echo junk > "$PREFIX/lib/libword.so"', 'seq 1000 1100; echo "with $API_TOKEN"; exit 3']
    failed = stack.play()
    assert failed.returncode != 0
    assert "Cannot build component 'red'" in failed.stdout and "exit status 3" in failed.stdout
    assert "1099" in failed.stdout and r"\n1001\n" not in failed.stdout
    assert "hunter22" not in first.stdout + failed.stdout
    assert stack.says("app-red") == "red"


def test_a_change_rebuilds_only_what_follows_it(stack: Stack) -> None:
    stack.build()
    stack.app["env"] = {"UNUSED": "1"}
    assert stack.build() == ["built app", "published app-red", "built app", "published app-blue"]
    stack.red["commit"] = commit_file(stack.folder / "red", "word.c", 'const char *word(void) { return "pink"; }\n')
    assert stack.build() == ["built red", "built app", "published app-red"]
    assert (stack.says("app-red"), stack.says("app-blue")) == ("pink", "blue")


def test_editing_a_patch_rebuilds(stack: Stack) -> None:
    stack.blue["patches"] = "fix.patch"
    for word in ("navy", "teal"):
        (stack.folder / "fix.patch").write_text(PATCH.replace("navy", word))
        stack.build()
        assert stack.says("app-blue") == word


def test_variants_share_their_leading_components(stack: Stack) -> None:
    stack.data["variants"] = {"library": "red", "program": ["app", "red"]}
    assert stack.build() == ["built red", "published library", "built app", "published program"]
    assert not (stack.prefix("library") / "bin" / "app").exists()


def test_the_pin_is_built_and_not_the_working_tree(stack: Stack) -> None:
    commit_file(stack.folder / "red", "word.c", "later")
    commit_file(stack.folder / "blue", "word.c", "later")
    stack.blue["source"] = (stack.folder / "blue").as_uri()
    stack.build()
    assert (stack.says("app-red"), stack.says("app-blue")) == ("red", "blue")


def test_a_server_that_hands_out_only_branches(stack: Stack, monkeypatch: pytest.MonkeyPatch) -> None:
    commit_file(stack.folder / "red", "word.c", "later")
    stack.red["source"] = (stack.folder / "red").as_uri()
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'protocol.version=0'")
    stack.build()
    assert "unadvertised" in (stack.cache / "stacks" / "logs" / "red.log").read_text()
    assert stack.says("app-red") == "red"


def test_a_tag_id_is_not_a_commit(stack: Stack) -> None:
    git(stack.folder / "red", "tag", "-a", "-m", "One", "v1")
    stack.red["commit"] = git(stack.folder / "red", "rev-parse", "v1")
    with pytest.raises(Refusal, match="it is a tag"):
        stack.build()
    stack.red["source"] = (stack.folder / "red").as_uri()
    with pytest.raises(node.BuildError, match="is not a commit"):
        stack.build()


def test_the_environment_is_layered_and_free_of_stray_flags(stack: Stack, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("CFLAGS", "-O0")
    stack.data["env"] = {"WORDS": "file $ORIGIN"}
    stack.data["variants"] = {"one": {"components": ["red"], "env": {"WORDS": "$WORDS variant"}}}
    stack.red.update(env={"WORDS": "$WORDS component"}, commands='echo "$WORDS [$CFLAGS]" > "$PREFIX/words"')
    stack.build()
    assert (stack.prefix("one") / "words").read_text() == "file $ORIGIN variant component []\n"


def test_an_altered_prefix_is_restored(stack: Stack) -> None:
    stack.build()
    (stack.prefix("app-red") / "bin" / "app").write_text("altered")
    assert stack.build() == ["published app-red"]
    assert stack.says("app-red") == "red"


def test_a_killed_build_is_not_taken_for_finished(stack: Stack) -> None:
    stack.build()
    flag = stack.folder / "killed"
    stack.app["commands"].append(f'[ -e "{flag}" ] || {{ touch "{flag}" "$PREFIX/half"; kill -9 $PPID; }}')
    root, plan, packs = stack.prepare()
    script = f"import pathlib, {node.__name__} as node; node.build(pathlib.Path({str(root)!r}), {plan!r}, {packs!r})"
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    assert stack.says("app-red") == "red"
    assert stack.build()[:2] == ["built app", "published app-red"]
    assert not (stack.prefix("app-red") / "half").exists()


def test_hosts_that_share_a_cache_build_once(stack: Stack) -> None:
    arguments = stack.prepare()
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: node.build(*arguments), range(2)))
    assert sorted(result["changed"] for result in results) == [False, True]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"commands": ["false | cat", "true"]}, r"`false \| cat` failed"),
        ({"commands": ["true"]}, "installed nothing"),
        ({"commands": ['echo > "$PREFIX/lib/libword.so"']}, "replaced lib/libword.so"),
        ({"patches": ["navy.patch"]}, "navy.patch does not apply"),
        ({"source": "file:///no/such/repository"}, "the fetch failed"),
    ],
)
def test_a_failure_names_the_component_and_publishes_nothing(stack: Stack, change: Any, message: str) -> None:
    (stack.folder / "navy.patch").write_text(PATCH)
    stack.app.update(change)
    with pytest.raises(node.BuildError, match=f"Variant 'app-red': Cannot build component 'app': .*{message}"):
        stack.build()
    assert not stack.prefix("app-red").exists()


@pytest.mark.skipif(not shutil.which("dpkg-query"), reason="needs dpkg")
def test_only_absent_packages_are_missing() -> None:
    assert missing_packages(dict.fromkeys(["dpkg", "awk", "no-such-package"])) == ["no-such-package"]


@pytest.mark.parametrize("credentials", ["me:hunter22", "hunter22"])
def test_credentials_in_urls_are_masked(stack: Stack, credentials: str) -> None:
    stack.red["source"] = f"https://{credentials}@git.example.org/red.git"
    plan = node_plan(stack.save())
    assert steps_of(plan)[0]["record"]["source"] == "https://********@git.example.org/red.git"
    assert "hunter22" not in mask_log(f"fatal: cannot reach {stack.red['source']}", plan)


def test_build_files_do_not_share_prefixes() -> None:
    assert variant_prefix("/cache", Path("a/stack.yml"), "x") != variant_prefix("/cache", Path("b/stack.yml"), "x")


FILE = f"""\
format_version: 1
components:
  - name: app
    source: https://git.example.org/app.git
    commit: {"1" * 40}
    commands:
      - make install
variants:
  plain: [app]
"""


def test_a_commit_of_digits_stays_text(tmp_path: Path) -> None:
    (tmp_path / "stack.yml").write_text(FILE)
    build = read_build_file(tmp_path / "stack.yml")
    assert (build.variant_names, build.components[0].commit) == (["plain"], "1" * 40)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1" * 40, "main", "line 5: components.0.commit: 'main' is not a full commit id"),
        ("1" * 40, "1111111", "line 5: .* is not a full commit id"),
        ("commands", "comands", "line 6: .*Did you mean commands"),
        ("make install", "echo a: b", "line 7: .*Put it in quotes"),
        ("[app]", "[ap]", "line 9: variants.plain.*Did you mean app"),
        ("[app]", "ap", "line 9: variants.plain.*Did you mean app"),
        ("plain", "../up", "line 9: .*is not a name"),
        ("format_version: 1", "format_version: 2\nnew_key: x", "line 1: .*Upgrade"),
        ("format_version: 1", "env: {PREFIX: /usr}", "line 1: env.PREFIX: "),
        ("format_version: 1", "packages: gcc make", "line 1: .*one Debian package"),
        ("https://git.example.org/app.git", "absent", "line 4: .*There is no folder"),
        ("https://git.example.org/app.git", ".", "line 5: .*has no commit"),
        ("    commands:", "    patches: [absent.patch]\n    commands:", "line 6: .*There is no file"),
        ("variants:", "".join(FILE.splitlines(True)[2:7]) + "variants:", "line 8: .*Two components"),
    ],
)
def test_mistakes_name_their_line(tmp_path: Path, old: str, new: str, message: str) -> None:
    (tmp_path / "stack.yml").write_text(FILE.replace(old, new))
    with pytest.raises(Refusal, match=message):
        read_build_file(tmp_path / "stack.yml")


def forecast(stack: Stack) -> list[str]:
    root, plan, _ = stack.prepare()
    return ["{variant} {would} {component}: {why}".format(**row) for row in node.forecast(root, plan)]


def test_the_forecast_says_what_is_then_built_and_why(stack: Stack) -> None:
    stack.data["variants"] = {"library": "red", "program": ["red", "app"]}
    assert forecast(stack) == [
        "library build red: the variant has not been built here",
        "program share red: built for library",
        "program build app: it follows red",
    ]
    assert not stack.cache.exists()
    stack.build()
    kept = ["library keep red: up to date", "program keep red: up to date"]
    assert forecast(stack) == [*kept, "program keep app: up to date"]

    stack.app.update(env={"UNUSED": "1"}, commands=[*stack.app["commands"], "true"])
    assert forecast(stack) == [*kept, "program build app: its env and commands changed"]
    assert stack.build() == ["built app", "published program"]

    (stack.prefix("program") / "bin/app").write_text("altered")
    assert forecast(stack)[-1].startswith("program publish (prefix)")
    next(stack.cache.glob("stacks/layers/red-*/lib/libword.so")).write_text("altered")
    assert forecast(stack)[0] == "library build red: a file that it installed was altered"


def test_a_failed_checkout_is_kept_until_the_next_build(stack: Stack) -> None:
    stack.app["commands"].insert(0, "echo why > config.log; false")
    with pytest.raises(node.BuildError) as failure:
        stack.build()
    checkout, prefix = re.search(r"next build, in (.*)\nIts \$PREFIX was (.*)", str(failure.value)).groups()
    assert Path(checkout, "config.log").read_text() == "why\n"
    assert Path(prefix, "lib/libword.so").exists()
    del stack.app["commands"][0]
    stack.build()
    assert not any((stack.cache / "stacks/work").iterdir())


def test_the_record_names_the_compiler_that_made_each_component(stack: Stack) -> None:
    stack.app["commands"] = ['echo "GCC: (mentioned in a text) 1.0" > "$PREFIX/notes"']
    stack.build()
    library, notes = json.loads((stack.prefix("app-red") / "testbed-build.json").read_text())["components"]
    version = subprocess.check_output(["cc", "-dumpfullversion"], text=True).strip()
    assert any(version in compiler for compiler in library["compilers"])
    assert notes["compilers"] is None


def test_a_long_command_shows_signs_of_life(stack: Stack, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(node, "HEARTBEAT_S", 0.05)
    progress = stack.folder / "progress"
    wait = f"for _ in $(seq 600); do grep -q ': halfway$' {progress} && break; sleep 0.05; done"
    stack.app["commands"].append(f"echo halfway; {wait}")
    node.build(*stack.prepare(), str(progress))
    assert re.search(r"^app-red, app \(2 of 2\): \d+ s, log line \d+: halfway$", progress.read_text(), re.M)


def test_the_command_previews_and_reports_a_build_on_each_host(lab, remote) -> None:
    build_file = one_command_build(remote.folder, 'touch "$PREFIX/made"')
    preview = remote.run("build", build_file, "--dry-run").stdout
    assert not lab.on("data", "find /home -name stacks")
    progress = remote.run("build", build_file).stderr
    for host in ("data-node", "client-node"):
        assert re.search(rf"{host} +plain +app +build +the variant has not been built", preview)
        assert f"{host}: plain, app (1 of 1): building" in progress
        assert f"{host}: plain: ready" in progress
