import contextlib
import os
import subprocess

import pytest

from bed import needs_root, state_of, until
from known_server import LAG, ROTTEN, described
from ycsb_testbed.collect import procfs
from ycsb_testbed.collect.facts import sha256

SMALL = ("-p", "fieldlength=100")


def test_known_losses_are_counted_and_the_load_survives(bed):
    fake = described(bed.folder)
    bed.run("load", "300", "--systems", fake, *SMALL, "--threads", 1)
    log = bed.folder / "the data/fake/db/log"
    loaded = sha256(log)
    said = {
        fault: bed.run("crash", "--within", "1s", "-P", "workloada", "--set", f"fault={fault}").stdout
        for fault in ("lags", "rots", "sulks")
    }
    lags, rots, sulks = bed.summary()["crashes"]
    # The last of them may have been in flight.
    assert lags["lost"] in (LAG - 1, LAG) and lags["acknowledged"] > LAG
    assert (lags["corrupt"], lags["reopened"]) == (0, True) and 0 < lags["recovery_s"] < 30
    assert "broke its promise (survives a kill)" in said["lags"]
    assert (rots["lost"], rots["corrupt"], rots["reopened"]) == (0, ROTTEN, True)
    assert (sulks["lost"], sulks["corrupt"], sulks["reopened"], sulks["recovery_s"]) == (None, None, False, None)
    assert sulks["acknowledged"] and "the log is torn" in sulks["message"]
    assert [phase["verdict"] for phase in bed.phases()[1:]] == ["valid"] * 3
    assert sha256(log) == loaded and [path.name for path in (bed.folder / "the data").iterdir()] == ["fake"]
    assert "did not reopen" in (bed.results / "report.html").read_text()


@needs_root
def test_a_power_cut_takes_only_what_was_not_flushed(bed):
    bed.run("load", "2k", "--systems", "leveldb", *SMALL, "--set", "sync=false")
    for level in ("flush", "kill"):
        bed.run("crash", "--kind", "power", "--within", "1s", "--set", f"durability={level}")
    flushed, unflushed = bed.summary()["crashes"]
    assert flushed["acknowledged"] and (flushed["lost"], flushed["corrupt"], flushed["reopened"]) == (0, 0, True)
    assert unflushed["lost"] > unflushed["acknowledged"] / 2
    assert str(bed.folder) not in subprocess.run(["losetup", "-a"], capture_output=True, text=True).stdout


@needs_root
def test_a_flush_after_the_server_has_died_saves_nothing(bed, cache):
    """The kernel may write back at any moment. Here that is as soon as the server is killed."""
    bed.run("load", "2k", "--systems", "lmdb", *SMALL)
    crashing = bed.start("crash", "--kind", "power", "--within", "5s")
    until(lambda: state_of(cache, "localhost")["stage"] == "measuring")
    server = procfs.identity(state_of(cache, "localhost")["pids"]["server"])
    with (bed.folder / "the data/lmdb.copy/db/data.mdb").open() as data:
        while procfs.alive(server):
            os.sched_yield()
        with contextlib.suppress(OSError):
            os.fsync(data.fileno())
    bed.finish(crashing)
    (cut,) = bed.summary()["crashes"]
    assert cut["lost"] or cut["corrupt"] or not cut["reopened"], cut


@needs_root
def test_what_is_acknowledged_after_the_cut_was_not_promised(bed):
    bed.run("load", "300", "--systems", described(bed.folder), *SMALL)
    bed.run("crash", "--kind", "power", "--times", 3, "--within", "1s", "-P", "workloada", "--set", "fault=flushes")
    assert [(each["lost"], each["corrupt"]) for each in bed.summary()["crashes"]] == [(0, 0)] * 3


@pytest.mark.thorough
@needs_root
@pytest.mark.parametrize("system", ["lmdb", "leveldb", "rocksdb"])
def test_real_engines_lose_nothing_that_they_flushed(bed, system):
    bed.run("load", "20k", "--systems", system, *SMALL)
    bed.run("crash", "--kind", "power", "--times", 20, "--within", "2s", "--set", "sync=true")
    assert [(each["lost"], each["corrupt"]) for each in bed.summary()["crashes"]] == [(0, 0)] * 20


@pytest.mark.thorough
def test_servers_with_workers_and_stores_inside_ycsb_survive_a_kill(bed):
    bed.run("load", "2k", "--systems", "postgresql,redis,lmdbjava", *SMALL)
    bed.run("run", "2k")
    bed.run("crash", "--within", "2s", "--set", "durability=kill")
    assert [(each["lost"], each["corrupt"]) for each in bed.summary()["crashes"]] == [(0, 0)] * 3


@pytest.mark.thorough
def test_a_system_that_hangs_after_the_crash_is_a_finding(bed):
    bed.run("load", "300", "--systems", described(bed.folder), *SMALL)
    bed.run("crash", "--within", "1s", "--set", "fault=hangs", "--set", "ready_timeout_s=3")
    (hung,) = bed.summary()["crashes"]
    assert (hung["reopened"], hung["lost"], hung["message"]) == (False, None, "it gave no answer for 3 s")


@pytest.mark.thorough
def test_two_clients_of_the_same_keys_raise_no_alarm_in_a_run_or_a_crash(remote, lab):
    lab.inventory(remote.inventory, clients=("client", "second"))
    remote.run("load", "200", "--systems", "leveldb", *SMALL)
    remote.run("run", "20k")
    remote.run("crash", "--within", "2s", "--times", 2)
    assert [(each["lost"], each["reopened"]) for each in remote.summary()["crashes"]] == [(0, True)] * 2


@pytest.mark.thorough
def test_a_server_that_dies_before_its_time_is_no_finding(bed, cache):
    bed.run("load", "2k", *SMALL)
    crashing = bed.start("crash", "--within", "300s")
    until(lambda: (state := state_of(cache, "localhost"))["stage"] == "measuring" and state["done"])
    subprocess.run(["kill", "-9", str(state_of(cache, "localhost")["pids"]["server"])], check=True)
    bed.finish(crashing, status=1)
    assert bed.summary()["crashes"] == [] and bed.phases()[-1]["verdict"] == "invalid"
