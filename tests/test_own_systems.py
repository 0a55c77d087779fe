"""Systems that come from outside the repository."""

import json
import re
import shlex

from bed import REPOSITORY, believed
from lab import sh


def test_the_tutorial_as_written(bed):
    page = (REPOSITORY / "docs/adding-a-system.md").read_text()
    for name, text in re.findall(r"Save this as\s`(.*?)`:\n\n```yaml\n(.*?)```", page, re.DOTALL):
        (bed.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (bed.folder / name).write_text(text)
    for command in re.findall("^testbed (.*)", page, re.MULTILINE):
        bed.run(*shlex.split(command))
    assert [(phase["title"], believed(phase)) for phase in bed.phases()] == [("Redis with fsync", True)] * 2
    assert "--appendfsync everysec" in next(bed.results.glob("phases/*run/*/server.command")).read_text()
    assert "appendonly.aof" in next(bed.results.glob("phases/*run/*/files.out")).read_text()


def test_a_load_builds_the_variant_named_after_its_system(bed):
    """The stack is a fake of Basho's fork: a repository whose install step copies the distribution's LevelDB."""
    source = bed.folder / "fake fork"
    sh("git", "init", "-q", source)
    (source / "install").write_text(
        'cp -r /usr/include/leveldb "$PREFIX/include/"\ncp -P /usr/lib/*/libleveldb.so* "$PREFIX/lib/"\n'
    )
    sh("git", "-C", source, "add", ".")
    sh("git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-qm", "Install")
    commit = sh("git", "-C", source, "rev-parse", "HEAD").strip()
    component = {"name": "fork", "source": "fake fork", "commit": commit, "commands": "sh install"}
    (bed.folder / "stack.yml").write_text(
        json.dumps({"components": [component], "variants": {"basho-leveldb": ["fork"]}})
    )
    bed.set_variables(testbed_build_file="stack.yml")

    bed.run("load", "2k", "--systems", "basho-leveldb")
    assert believed(bed.phases()[0])
    setup = json.loads((bed.results / "manifest.json").read_text())["phases"][0]["setup"]["localhost"]
    assert setup["build"]["components"][0]["commit"] == commit
    assert "basho-leveldb" in bed.run("build", "stack.yml").stdout
