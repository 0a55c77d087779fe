"""Systems that come from outside the repository."""

import json
import os
import re
import shlex
import signal
import socket
from pathlib import Path

import pytest

from bed import REPOSITORY, believed, leftovers, needs_root, state_of, until
from lab import sh
from ycsb_testbed.api import Experiment


@pytest.mark.thorough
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


@pytest.mark.thorough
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


REDIS = ["redis-server", "--bind", "127.0.0.1", "--port", "{{ port }}", "--dir", "{{ dir }}", "--appendonly", "yes"]
DAEMON = [*REDIS, "--daemonize", "yes", "--pidfile", "{{ home }}/pid", "--logfile", "{{ home }}/log"]
PING = {"command": ["redis-cli", "-h", "127.0.0.1", "-p", "{{ port }}", "ping"], "shows": "PONG"}
SERVER_FIGURES = ("server_cpu_s", "cpu_us_per_op", "read_bytes", "write_bytes", "settle_s", "disk_reads_per_op")


def own_redis(bed, **step):
    start = [{"name": "server", "ready": PING, **step}] if step else []
    (bed.folder / "own.yml").write_text(json.dumps({"like": "redis", "title": "Own", "start": start}))
    return "--systems", "own.yml"


def shut_down_in_order(bed):
    return "ready to exit" in (bed.folder / "the data/own/log").read_text()


@pytest.mark.parametrize(
    "step",
    [{"run": DAEMON}, {"serve": DAEMON}, {"serve": ["sh", "-c", '"$@" && sleep 999', "sh", *DAEMON]}],
    ids=["run", "serve", "beside a wrapper"],
)
def test_a_server_that_daemonizes_is_measured_and_stopped(bed, step):
    bed.run("load", "3k", *own_redis(bed, **step))
    (load,) = bed.phases()
    assert believed(load) and load["cpu_us_per_op"] > 5 and 1 < load["write_amplification"] < 1.2
    assert shut_down_in_order(bed) and not leftovers(bed.folder / "the data")


@needs_root
def test_a_daemon_is_limited_and_listed_and_does_not_outlive_a_killed_agent(bed, cache):
    controller = bed.start("load", "20k", *own_redis(bed, run=DAEMON), "--memory", "256M", "-p", "target=200")
    until(lambda: state_of(cache, "localhost")["done"])
    pid = int((bed.folder / "the data/own/pid").read_text())
    assert [job["pid"] for job in bed.status()["jobs"] if job["kind"] == "server"] == [pid]
    assert "ycsb-testbed-" in Path(f"/proc/{pid}/cgroup").read_text()
    os.kill(state_of(cache, "localhost")["pids"]["agent"], signal.SIGKILL)
    assert "the agent was killed" in bed.finish(controller, 1).stderr
    assert shut_down_in_order(bed) and not leftovers(bed.folder / "the data")


def test_a_server_that_stores_outside_its_directory(bed):
    bed.run("load", "3k", *own_redis(bed, serve=[*REDIS, "--dir", "{{ home }}"]))
    (load,) = bed.phases()
    assert load["verdict"] == "suspect" and "for 11.4 MiB of values, which no compression" in load["reasons"][0]
    assert load["space_amplification"] is load["write_amplification"] is None and load["server_cpu_s"] > 0


@pytest.mark.parametrize("step", [{}, {"serve": ["sleep", "999"]}], ids=["no start", "a stand-in"])
def test_a_server_that_somebody_else_runs_has_no_figures(bed, step):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    server = bed.spawn("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "")
    next(line for line in server.stdout if "Ready to accept" in line)
    bed.run("load", "3k", *own_redis(bed, **step), "--set", f"port={port}")
    (load,) = bed.phases()
    assert {load[figure] for figure in (*SERVER_FIGURES, "disk_bytes", "space_amplification")} == {None}
    assert ("another process did the work" in load["reasons"][0]) if step else believed(load)
    assert Experiment(bed.results).timeline(load["id"]).drop(columns="ops_s").isna().all(axis=None)
    bed.run("report")
