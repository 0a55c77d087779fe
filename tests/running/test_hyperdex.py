"""HyperDex: its recorded output always, and the real thing where the environment names installs of it."""

import os
import re
import shutil
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bed import believed, state_of, until
from ycsb_testbed.analysis.figures.steadiness import steadiness
from ycsb_testbed.collect.alarm import Alarm
from ycsb_testbed.collect.child import Child
from ycsb_testbed.collect.errors import Problem
from ycsb_testbed.collect.installs import prefix_problems
from ycsb_testbed.model import systems
from ycsb_testbed.ycsb.log import read_ycsb_log

RECORDED = Path(__file__).parents[1] / "samples/recorded/hyperdex"
HYPERDEX = systems.describe(systems.locate("hyperdex-lmdb"))
READY = {step.name: step.ready for step in HYPERDEX.start}


def replay(tmp_path, log):
    alarm = Alarm()
    task = {"name": "daemon", "title": "the daemon", "command": ["cat", str(RECORDED / log)], "fatal": HYPERDEX.fatal}
    daemon = Child(task, tmp_path, [], alarm, lambda _: None)
    alarm.wait(lambda: daemon.status is not None, 10)
    return daemon.output()


def test_a_full_map_is_quoted(tmp_path):
    with pytest.raises(Problem, match="MDB_MAP_FULL: Environment mapsize limit reached"):
        replay(tmp_path, "daemon-map-full.log")


def test_a_sound_log_shows_both_reconfigurations_and_raises_no_alarm(tmp_path):
    ready = READY["reconfigured"]
    assert len(re.findall(ready.shows, replay(tmp_path, "daemon.log"))) == int(ready.times) == 2


def test_regions_count_only_with_replicas():
    config = (RECORDED / "show-config.txt").read_text()
    assert re.search(READY["configured"].shows, config, re.MULTILINE)
    assert len(re.findall(READY["regions"].shows, config)) == 4
    assert not re.findall(READY["regions"].shows, re.sub(r"replicas=\[.*\]", "replicas=[]", config))


def test_the_recorded_collapse_is_a_sustained_fall():
    seconds, done, _ = zip(*read_ycsb_log(RECORDED / "ycsb-0.1.4-collapse.stderr")["runs"][0]["status"], strict=True)
    edges = np.arange(seconds[-1] + 1)
    found = steadiness(pd.Series(np.diff(np.interp(edges, seconds, done)), index=edges[1:]))
    assert 30 <= found.fell_at_s <= 40 and found.final_ops_s == pytest.approx(600, abs=50)
    assert "daemon_threads=1" in HYPERDEX.slowdown_hint.says


def test_an_unresolved_library_is_named(tmp_path):
    (tmp_path / "bin").mkdir()
    program = Path(shutil.which("ls")).read_bytes().replace(b"libc.so.6\0", b"libq.so.6\0")
    (tmp_path / "bin/hyperdex").write_bytes(program)
    problems = prefix_problems(str(tmp_path), ["bin/hyperdex", "bin/replicant"])
    assert {"hyperdex needs libq.so.6", "bin/replicant is missing"} == set(problems)


def real(system):
    variable = f"TESTBED_PREFIX_{system.upper().replace('-', '_')}"
    if not os.environ.get(variable):
        pytest.skip(f"{variable} does not name an install")
    return ["--systems", system, "--prefix", f"{system}={os.environ[variable]}"]


BOTH = pytest.mark.parametrize("system", ["hyperdex-lmdb", "hyperdex-hyperleveldb"])


@BOTH
def test_real_load_and_run(bed, system):
    bed.run("load", "100k", *real(system), "--set", "daemon_threads=1", "--set", "quiet_window_s=3")
    bed.run("run", "100k", "--set", "warmup=auto")
    load, run = bed.phases()
    assert believed(load) and believed(run), (load["reasons"], run["reasons"])
    assert "collector pass" in load["warnings"][0] and load["settle_s"] < 30  # the pass comes after 60 or 90 s
    if system == "hyperdex-lmdb":
        tree = load["mdb_stat"]["databases"]["Main DB"]
        assert tree["overflow_pages"] == 100_000
        assert 199_000 < tree["entries"] <= 200_003  # it deletes under 1% of its ack keys
        assert load["write_bytes"] == pytest.approx(424e6, rel=0.02)
    else:
        assert "went back to work" in load["warnings"][1]
        assert load["write_bytes"] == pytest.approx(1143e6, rel=0.3) and load["settle_write_bytes"] > 0


def test_real_full_map(bed):
    assert "MDB_MAP_FULL" in bed.run("load", "20k", *real("hyperdex-lmdb"), "--set", "map_size=16M", status=1).stderr


@BOTH
def test_real_killed_daemon(bed, cache, system):
    controller = bed.start("load", "100k", *real(system), "-p", "target=2000")
    until(lambda: state_of(cache, "localhost")["done"])
    os.kill(state_of(cache, "localhost")["pids"]["server"], signal.SIGKILL)
    assert "the daemon was killed by SIGKILL; its last line was" in bed.finish(controller, 1).stderr


def test_real_prefix_is_copied_to_two_data_nodes(lab, remote):
    lab.inventory(remote.inventory, data=("data", "second"))
    settings = ["--set", "failures=1", "--set", "partitions=6", "--set", "daemon_threads=1", "-p", "fieldcount=2"]
    settings += ["--set", "ready_timeout_s=30"]
    remote.run("load", "3k", *real("hyperdex-lmdb"), *settings)
    remote.run("run", "3k")
    load, run = remote.phases()
    assert believed(load) and believed(run), (load["reasons"], run["reasons"])
    assert load["space_amplification"] == pytest.approx(2.1, abs=0.15)


@pytest.mark.parametrize("system", ["hyperleveldb", "basho-leveldb"])
def test_real_leveldb_fork(bed, system):
    bed.run("load", "2k", *real(system), "--threads", "8")
    bed.run("run", "2k")
    assert all(map(believed, bed.phases()))
