"""Systems that take turns on a small disk: what is removed, and when."""

import contextlib
import json
import os
import signal
import subprocess
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from bed import needs_root, state_of, until
from plans import then_run_planner
from ycsb_testbed.hosts import transfer
from ycsb_testbed.model.manifest import LoadState, phase_folder, read_manifest
from ycsb_testbed.planning.then_run import take_turns
from ycsb_testbed.running import carry_out, room
from ycsb_testbed.running.admit import Admitted

LOAD, RUN, *LEVELDB = ["001-lmdb-load", "002-lmdb-run", "003-leveldb-load", "004-leveldb-run"]


class FakeHosts:
    """Stands for the playbook and the disk. It has the ids of the loads whose databases are there."""

    def __init__(self, results):
        self.results, self.databases, self.done = results, set(), []
        self.invalid, self.broken_loads, self.free_bytes = set(), set(), 1 << 40
        self.user = Mock()

    def carry_out(self, cancel):
        manifest = read_manifest(self.results)
        for phase in manifest.in_state("started"):
            self.done.append(phase.id)
            self.databases |= {manifest.job_id(phase.id)} if phase.creates_database else set()
            phase.state = "collected"
        self.databases -= {manifest.job_id(phase.load) for phase in manifest.phases if phase.discard}
        manifest.save(self.results)

    def start(self): ...

    def close(self): ...

    def drive(self):
        def judge(results, manifest, run):
            return LoadState("inserts failed" * (run.load in self.broken_loads), may_be_whole=False)

        node = Mock(**{"agent.status.return_value": {"jobs": []}})
        admitted = Admitted(self.results, read_manifest(self.results), [node], [], None)
        execution = carry_out.Execution(
            admitted, self.user, judge, None, lambda *args: args[2].id in self.invalid, None
        )
        return execution.run(Mock())

    @property
    def last_words(self):
        return self.user.say.call_args[0][0]


@pytest.fixture
def hosts(tmp_path, monkeypatch):
    planner = then_run_planner(1000, 1000)
    take_turns(planner, ["lmdb", "leveldb"])
    planner.manifest.save(tmp_path)
    fake = FakeHosts(tmp_path)

    def check_hosts(manifest, *_):
        return [SimpleNamespace(host=manifest.hosts[0], held={}, survey={"free_bytes": fake.free_bytes}, disk_need=9)]

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setattr(carry_out, "PhasesPlaybook", lambda *_: fake)
    monkeypatch.setattr(carry_out, "to_provide", lambda *_: {})
    monkeypatch.setattr(room, "nodes_of", lambda _: contextlib.nullcontext([Mock()]))
    monkeypatch.setattr(room, "databases_on", lambda *_: [SimpleNamespace(load=each) for each in fake.databases])
    monkeypatch.setattr(room, "check_hosts", check_hosts)
    return fake


def test_a_database_whose_run_is_invalid_stays_until_a_resumed_run_is_not(hosts):
    hosts.invalid = {RUN, f"{RUN}-again"}
    for attempts in ([RUN], [RUN, f"{RUN}-again"]):
        assert not hosts.drive()
        assert hosts.done == [LOAD, *attempts] and hosts.databases == {f"x/{LOAD}"}
        assert "its database is kept" in hosts.last_words
    assert hosts.drive()
    assert hosts.done[3:] == [f"{RUN}-again-again", *LEVELDB] and hosts.databases == {f"x/{LEVELDB[0]}"}
    assert read_manifest(hosts.results).last_attempt(RUN) == f"{RUN}-again-again"


def test_a_halted_plan_goes_on_once_the_database_is_gone_and_its_room_is_free(hosts):
    hosts.invalid = {RUN}
    assert not hosts.drive()
    hosts.databases, hosts.free_bytes = {"another/001-lmdb-load"}, 1000
    assert not hosts.drive() and "Free some space" in hosts.last_words
    hosts.free_bytes = 1 << 40
    assert hosts.drive()
    assert hosts.done == [LOAD, RUN, *LEVELDB] and "another/001-lmdb-load" in hosts.databases


def test_a_broken_load_makes_way(hosts):
    hosts.broken_loads = {LOAD}
    assert hosts.drive()
    assert hosts.done == [LOAD, *LEVELDB] and hosts.databases == {f"x/{LEVELDB[0]}"}


@pytest.mark.parametrize(("stage", "loads"), [("measuring", [LOAD, f"{LOAD}-again"]), ("settling", [LOAD])])
def test_a_stopped_load_is_repeated_unless_it_has_all_its_records(hosts, stage, loads):
    manifest = read_manifest(hosts.results)
    load = manifest.phase(LOAD)
    (folder := phase_folder(hosts.results, load) / "h").mkdir(parents=True)
    (folder / "record.json").write_text(json.dumps({"cause_code": "stopped", "stage": stage}))
    transfer.collect(hosts.results, manifest, load, [])
    assert [phase.id for phase in manifest.phases[:-3]] == loads and manifest.phase(RUN).load == loads[-1]


@pytest.fixture
def small_disk(bed):
    """Each system is planned with 256 MiB of headroom, so it has room for one."""
    (disk := bed.folder / "the data").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400M", "none", disk], check=True)
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@needs_root
def test_two_systems_take_turns_on_a_small_disk_through_a_stop_and_a_resume(bed, cache, small_disk):
    def databases():
        return [marker.parent.name for marker in small_disk.glob("*/.ycsb-testbed")]

    def ycsb_of_the_run():
        is_started = read_manifest(bed.results).phase(RUN).state == "started"
        state = state_of(cache, "localhost")
        return is_started and state["stage"] == "measuring" and state["pids"].get("client")

    bed.set_variables(testbed_systems="lmdb,leveldb")
    said = bed.run("load", "500", "--then-run", "4s", "-p", "fieldlength=100", "-p", "target=500", "--detach").stderr
    assert "database of lmdb will be removed after its runs, and that of leveldb will be kept" in said
    os.kill(until(ycsb_of_the_run, 300), signal.SIGSTOP)  # so that it cannot finish first
    bed.run("stop")
    plan = bed.status()["plan"]
    assert databases() == ["lmdb"] and len(plan["left"]) == 3 and plan["left_s"] > 8 and not plan["driven"]
    assert "would drop the turn of leveldb" in bed.refused("run", "100")

    assert "to make room for leveldb" in bed.run("resume").stderr
    assert databases() == ["leveldb"] and bed.status()["plan"] is None
    phases = bed.phases()
    assert [phase["verdict"] == "invalid" for phase in phases] == [False, True, False, False, False]
    assert phases[2]["group"] == phases[4]["group"]
    assert "removed to make room" in bed.refused("run", "100", "--systems", "lmdb")
    assert "lmdb is left out" in bed.run("run", "100", "--dry-run").stderr
