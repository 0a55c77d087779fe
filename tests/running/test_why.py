"""Each cause is planted for real, and must be named at the right second."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from bed import needs_root, state_of, until
from saved_results import facts
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.collect import cgroups, procfs

PLANTED_AT_S = 6
FAKE_SERVER = Path(__file__).with_name("fake_locked_server.py")


class Running:
    """A phase that has got as far as PLANTED_AT_S."""

    def __init__(self, bed, cache, *arguments):
        self.bed, self.process = bed, bed.start(*arguments)

        def log():
            newest = max(Path(cache, "jobs").glob("*.localhost"), key=os.path.getmtime, default=cache)
            return procfs.text(newest / "out/ycsb.err")

        until(lambda: state_of(cache, "localhost")["stage"] == "measuring" and f" {PLANTED_AT_S} sec: " in log(), 200)
        self.pids, self._planted = state_of(cache, "localhost")["pids"], time.time()

    def finish(self):
        self.bed.finish(self.process)
        measured = open_results(self.bed.results).measurements[-1]
        self.summary, self.at_s = measured.summary, self._planted - measured.began

    def episode(self, *kinds):
        """The first that began with what was planted."""
        episodes = self.summary.episodes
        found = [each for each in episodes if each.kind in kinds and -1 <= each.start_s - self.at_s <= 2]
        assert found, (self.at_s, episodes)
        return found[0]


def timed_run(seconds, *more):
    return ("run", "100m", "-p", f"maxexecutiontime={seconds}", *more)


def paced_run(seconds, *more):
    """A steady rate, so that whatever else runs on the test machine makes no episode."""
    return timed_run(seconds, "-p", "target=2000", *more)


def last_phase(bed):
    return open_results(bed.results).measurements[-1].summary


@pytest.mark.parametrize("who", ["server", "client"])
def test_a_pause_is_named(bed, cache, who):
    bed.run("load", "5k")
    run = Running(bed, cache, *paced_run(13))
    # The second lies between two of YCSB's status lines.
    for frozen_s, then_s in ((3.2, 0.8), (0.7, 0)):
        os.kill(run.pids[who], signal.SIGSTOP)
        time.sleep(frozen_s)
        os.kill(run.pids[who], signal.SIGCONT)
        time.sleep(then_s)
    run.finish()
    found = open_results(bed.results).measurements[-1].interruptions
    what = {"server": "server-frozen", "client": "client-paused"}[who]
    long, short = (each for each in found if each.what == what and each.start_s > run.at_s - 1)
    assert long.length_s > 3 and 0.6 < short.length_s < long.length_s and run.summary.verdict == "suspect"
    stall = run.episode("stall")
    assert stall.cause == f"{who}-paused", stall
    assert 2 <= stall.end_s - stall.start_s <= 4


def test_a_target_rate_is_the_bottleneck_and_a_calm_run_names_no_stall(bed):
    bed.run("load", "5k", "--systems", "lmdb,rocksdb")
    bed.run(*paced_run(5, "--set", "warmup=3k"))
    load, _, lmdb, rocksdb = bed.phases()
    for phase in (lmdb, rocksdb):
        assert phase["bottleneck"]["resource"] == "target-rate"
        assert [each for each in phase["episodes"] if each["kind"] != "spike"] == []
        for operation, outside in phase["latency"].items():  # without the warm-up's reads
            inside = phase["engine_latency"][operation]
            assert inside["count"] == outside["count"] and 0 < inside["avg_us"] < outside["avg_us"]
        machine = phase["machine"]
        assert machine["network_bytes"] > 4000 * phase["operations"]
        assert 0 < machine["cpu_busy"] <= 1 and machine["jvm_pause_s"] is not None
    assert load["engine_latency"]["INSERT"]["count"] == 5000  # without the read-back
    assert lmdb["engine"]["minor_faults"] + lmdb["engine"]["major_faults"] > 0
    assert lmdb["engine"]["free_pages_growth"] == lmdb["mdb_stat"]["free_pages"] - load["mdb_stat"]["free_pages"]
    assert rocksdb["engine"]["cache_hits"] > 0 and rocksdb["engine"]["cache_misses"] > 0


@needs_root
def test_a_tiny_write_buffer_gives_write_stalls(bed):
    bed.run("load", "12k", "--systems", "leveldb", "--set", "write_buffer=256K", "--set", "disk_model=hdd")
    load = last_phase(bed)
    assert load.engine.write_stall_s > load.runtime_s / 2
    # Two independent accounts: the engine's log, and kvnode's clock around each of four writers.
    in_engine_s = load.engine_latency["INSERT"].avg_us * 12_000 / 1e6
    assert load.engine.write_stall_s == pytest.approx(in_engine_s / 4, rel=0.35)
    assert load.engine.flush_bytes == pytest.approx(12_000 * 4000, rel=0.1)
    evidence = facts(load.bottleneck.evidence)
    # Where other tests starve the server and the modelled disk of CPU, the disk is no longer what limits.
    taken = open_results(bed.results).measurements[-1].signals.mean("taken_cpu")
    starved = {"shared-cpu", "write-stall"} if taken > 0.5 else set()
    assert load.bottleneck.resource in {"disk-write", *starved} and "held-writers" in evidence
    assert {each.cause for each in load.episodes if each.kind == "stall"} <= {"write-stall"}


@needs_root
def test_a_limit_on_reads_is_the_bottleneck_and_lowering_it_a_disk_wait(bed, cache):
    bed.run("load", "50k")
    run = Running(bed, cache, *timed_run(14, "--set", "read_iops=400", "--set", "readahead=false"))
    version_1 = "blkio" in cgroups._own_groups()
    group = cgroups._own_groups(run.pids["server"])["blkio" if version_1 else ""]
    limit = Path("/sys/fs/cgroup", "blkio" * version_1, group)
    limit /= "blkio.throttle.read_iops_device" if version_1 else "io.max"
    limit.write_text(limit.read_text().replace("400", "40"))
    run.finish()
    assert run.summary.bottleneck.resource == "disk-read", run.summary.bottleneck
    assert run.episode("fall").cause == "disk-wait", run.summary.episodes


@needs_root
def test_a_memory_limit_is_named_when_the_server_meets_it(bed, cache):
    bed.run("load", "100k", "--memory", "1G")
    run = Running(bed, cache, *timed_run(14, "-P", "workloadc", "-p", "fieldcount=1", "-p", "fieldlength=4000"))
    group = cgroups.memory_group_apart(run.pids["server"])
    # Cgroup v1 sets a limit only once the use is under it, and a running server reads its pages straight back.
    os.kill(run.pids["server"], signal.SIGSTOP)
    next(filter(Path.exists, [group / "memory.limit_in_bytes", group / "memory.max"])).write_text("12M")
    os.kill(run.pids["server"], signal.SIGCONT)
    run.finish()
    assert run.episode("fall", "stall").cause == "memory", run.summary.episodes


@needs_root
def test_syncing_every_write_waits_for_the_disk(bed):
    """On the modelled disk, since the test machine's may ignore a flush."""
    bed.run("load", "2k", "--systems", "leveldb", "--set", "disk_model=hdd")
    only_updates = ("-p", "readproportion=0", "-p", "updateproportion=1")
    bed.run("run", "10k", "-p", "maxexecutiontime=6", "--set", "sync=true", *only_updates)
    assert last_phase(bed).bottleneck.resource == "disk-write", last_phase(bed).bottleneck


def test_a_cpu_hog_is_named(bed, cache):
    bed.run("load", "5k")
    run = Running(bed, cache, *timed_run(14))
    spin = ["timeout", "60", "sh", "-c", "while :; do :; done"]
    hogs = [subprocess.Popen(spin, start_new_session=True) for _ in range(8 * os.cpu_count())]
    try:
        for pid in (run.pids["server"], run.pids["client"]):
            os.setpriority(os.PRIO_PGRP, pid, 10)
        until(lambda: state_of(cache, "localhost")["stage"] != "measuring")
    finally:
        for hog in hogs:
            hog.terminate()
            hog.wait()
    run.finish()
    assert run.episode("fall", "stall").cause == "cpu-taken", run.summary.episodes


def test_a_server_that_sleeps_under_a_lock_is_waiting_and_no_resource_is_blamed(bed, cache):
    nap = bed.folder / "nap"
    step = {"name": "server", "serve": [sys.executable, str(FAKE_SERVER), "{{ port }}", str(nap)]}
    description = {"title": "Fake", "binding": "testbed.RespClient", "start": [step | {"ready": {"shows": "ready"}}]}
    description["properties"] = {"resp.host": "127.0.0.1", "resp.port": "{{ port }}"}
    (bed.folder / "fake.yml").write_text(json.dumps(description))
    run = Running(bed, cache, "load", "1500", "--systems", "fake.yml", "--set", "verify_count=2")
    nap.touch()
    run.finish()
    machine_is_busy = run.summary.machine.cpu_busy >= 0.7  # with other tests
    assert run.summary.bottleneck.resource == ("unknown" if machine_is_busy else "waiting"), run.summary.bottleneck
    assert run.episode("stall").cause == "unknown"
    assert run.summary.engine is None and run.summary.engine_latency is None
