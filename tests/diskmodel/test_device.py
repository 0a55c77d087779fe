"""`disk_model=hdd` with the real device. Every wait has a limit."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from bed import needs_root, state_of, until
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.collect import procfs

pytestmark = [needs_root, pytest.mark.skipif(not os.path.exists("/dev/fuse"), reason="needs FUSE")]

HDD = ("--set", "disk_model=hdd")


def models(bed):
    started = {pid: procfs.arguments(pid) for pid in procfs.processes()}
    return [pid for pid, words in started.items() if words[0].endswith("/diskmodel") and str(bed.folder) in words[1]]


def remains(bed):
    """Of the model, its mounts and its loop device."""
    mounts = procfs.text("/proc/self/mounts").replace("\\040", " ")
    loops = subprocess.check_output(["losetup", "--noheadings", "--output", "BACK-FILE"], text=True)
    return [*models(bed), *(line for line in (mounts + loops).splitlines() if str(bed.folder) in line)]


@pytest.fixture
def bed(bed):
    """Killing the model is what releases anything that waits for it."""
    yield bed
    for model in models(bed):
        os.kill(model, signal.SIGKILL)


def measuring(cache):
    until(lambda: state_of(cache, "localhost")["done"], 40)
    return state_of(cache, "localhost")["pids"]


def test_a_database_lives_on_the_model_from_its_load_until_it_is_cleaned(bed, cache):
    bed.run("load", "5k", *HDD, "--memory", "32M", "--set", "read_ahead_kb=0", "--set", "verify_count=10")
    assert not remains(bed)
    assert "the load had disk_model=hdd" in bed.refused("run", "100", "--set", "disk_model=none")

    running = bed.start("run", "1M", "-p", "maxexecutiontime=4", "-p", "requestdistribution=uniform")
    pids, (model,) = measuring(cache), models(bed)
    groups = {pid: procfs.text(f"/proc/{pid}/cgroup") for pid in (model, pids["agent"], pids["server"])}
    assert groups[model] == groups[pids["agent"]] != groups[pids["server"]]
    os.kill(model, signal.SIGSTOP)
    time.sleep(1.5)
    os.kill(model, signal.SIGCONT)
    assert "on a modelled hard disk" in bed.finish(running).stdout
    assert not remains(bed)

    load, run = bed.phases()
    assert load["verdict"] != "invalid" and 0.9 < load["write_amplification"] < 2
    assert run["verdict"] == "suspect" and "could not keep time" in " ".join(run["reasons"])
    assert (load["disk_model"], run["disk_model"], run["read_ahead_kb"], run["failed"]) == ("hdd", "hdd", 0, 0)
    assert 0.5 < run["disk_reads_per_op"] < 3 and run["latency"]["READ"]["p50_us"] > 2000
    (node,) = open_results(bed.results).measurements[1].servers
    assert node.setup["file_system"] == "xfs"
    assert model not in [neighbour["pid"] for neighbour in node.record["neighbours_until_settled"]]
    assert "No real hard disk was measured" in (bed.results / "report.html").read_text()

    image = bed.folder / "the data/lmdb/disk.img"
    cached = subprocess.check_output(["fincore", "--bytes", "--noheadings", "--output", "RES", image])
    assert int(cached) < 1 << 20
    bed.run("clean", "--yes")
    assert not image.exists()


@pytest.mark.thorough
def test_a_killed_agent_is_undone_and_a_killed_model_spoils_the_phase_and_its_database(bed, cache):
    bed.run("load", "1k", *HDD, "--set", "verify_count=10")
    for victim, cause in (("agent", "the agent was killed"), ("model", "the disk model was killed")):
        running = bed.start("run", "1M", "-p", "target=200")
        pids = measuring(cache) | {"model": models(bed)[0]}
        os.kill(pids[victim], signal.SIGKILL)
        running.wait(40)
        assert cause in bed.finish(running, status=1).stderr.lower()
        assert bed.phases()[-1]["verdict"] == "invalid"
        assert not remains(bed)
    assert "may be damaged" in bed.refused("run", "100")
    bed.run("load", "500", *HDD, "--set", "verify_count=10", "--yes")
    assert not remains(bed)


def test_doctor_checks_it_where_it_is_asked_for(bed):
    def finding(*options, status=0):
        found = json.loads(bed.run("doctor", "--format", "json", *options, status=status).stdout)
        return next((each for each in found["findings"] if each["check"] == "disk_model"), None)

    assert finding(*HDD)["status"] == "ok"
    in_memory = Path("/dev/shm", bed.folder.parent.name)
    assert "--workdir on an SSD" in finding(*HDD, "--workdir", in_memory, status=1)["remedy"]
