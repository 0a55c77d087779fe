import json
import subprocess

import pytest

from bed import believed, needs_root, state_of, until

EMBEDDED = ("--set", "embedded=true")
SMALL = ("-p", "fieldlength=100")


def test_compaction_after_the_last_operation_is_waited_for_and_charged(bed):
    """Random keys and a small buffer leave LevelDB with a backlog."""
    bed.run("load", "60k", "--systems", "leveldb", "-p", "insertorder=hashed", "--set", "write_buffer=8M", *EMBEDDED)
    (load,) = bed.phases()
    assert believed(load) and load["settled"], load["reasons"]
    assert (load["via"], load["title"], load["cpu_includes_client"]) == ("embedded", "LevelDB (embedded)", True)
    assert load["version"].startswith("leveldb") and load["client_cpu_s"] is None
    assert load["settle_cpu_s"] > 0 and load["settle_write_bytes"] > 8 << 20
    assert load["engine"]["compactions"] and load["engine_latency"]["INSERT"]["count"] == 60_000
    assert min(load["cpu"].values()) > 0 and sum(load["cpu"].values()) == pytest.approx(load["server_cpu_s"])
    assert "their memory limit the JVM" in (bed.results / "report.html").read_text()


def test_a_servers_database_runs_embedded_and_is_warmed_without_charge(bed):
    bed.run("load", "5k", *SMALL)
    bed.run("run", "2k", "--set", "warmup=1m", *EMBEDDED)
    bed.run("crash", "--within", "1s", *EMBEDDED)
    load, run, _ = bed.phases()
    assert (load["via"], load["cpu"], run["via"]) == ("kvnode", None, "embedded")
    assert believed(run) and run["mdb_stat"]["databases"]["Main DB"]["entries"] == 5000, run["reasons"]
    assert sum(each["count"] for each in run["engine_latency"].values()) == 2000
    marks = json.loads(next(bed.results.glob("phases/*run/*/record.json")).read_text())["marks"]
    assert 0 < run["server_cpu_s"] < marks["start"]["server_cpu_s"]
    assert run["cpu"]["engine_threads_s"] <= 0.02  # LMDB has none
    (crash,) = bed.summary()["crashes"]
    assert crash["acknowledged"] and (crash["lost"], crash["corrupt"], crash["reopened"]) == (0, 0, True)


@pytest.mark.thorough
def test_an_embedded_load_passes_its_trial_and_replaces_an_earlier_database(bed):
    bed.run("load", "2k", *SMALL)
    bed.run("load", "1k", *SMALL, *EMBEDDED, "-p", "writebatch=100")
    (load,) = bed.phases()
    assert believed(load) and load["mdb_stat"]["databases"]["Main DB"]["entries"] == 1000, load["reasons"]


def test_short_keys_in_batches_are_walked_backward(bed):
    chosen = ["--systems", "a=lmdb,b=lmdb", "--set", "b.embedded=true"]
    bed.run("load", "2500", *chosen, *SMALL, "--threads", 1, "-p", "writebatch=1000", "-p", "keybytes=2")
    bed.run("run", "6", "-P", "walk-backward", "--set", "warmup=auto")
    phases = bed.phases()
    assert all(map(believed, phases)), [phase["reasons"] for phase in phases]
    assert [phase["mdb_stat"]["last_txn"] for phase in phases] == [3] * 4
    assert [run["engine_latency"]["SCAN"]["count"] for run in phases[2:]] == [6, 6]


def test_hyperdexs_layout_is_the_same_embedded_and_survives_a_crash(bed):
    bed.run("load", "2k", "--set", "layout=hyperdex")
    bed.run("run", "2k", *EMBEDDED)
    bed.run("crash", "--within", "1s")
    load, run, _ = bed.phases()
    assert believed(load) and believed(run), (load["reasons"], run["reasons"])
    assert run["title"] == "LMDB (embedded, layout=hyperdex)"
    loaded, updated = (phase["mdb_stat"]["databases"]["Main DB"] for phase in (load, run))
    assert (loaded["entries"], loaded["overflow_pages"]) == (2 * 2000 + 1, 2000)
    assert updated["entries"] - loaded["entries"] == run["engine_latency"]["UPDATE"]["count"] > 0
    (crash,) = bed.summary()["crashes"]
    assert crash["acknowledged"] and (crash["lost"], crash["corrupt"], crash["reopened"]) == (0, 0, True)


@pytest.mark.thorough
@needs_root
def test_the_memory_limit_holds_and_checkpoints_are_made(bed):
    bed.run("load", "100k", "--systems", "sqlite", "--memory", "200M", *EMBEDDED)
    assert not (bed.folder / "the data/sqlite/db/kvnode.sqlite-wal").exists()
    bed.run("run", "20k", "--set", "warmup=50k", "-p", "requestdistribution=uniform")
    run = bed.phases()[1]
    assert believed(run) and run["disk_reads_per_op"] > 0.3, run["reasons"]


@pytest.mark.thorough
def test_a_jvm_that_dies_ends_the_phase(bed, cache):
    loading = bed.start("load", "60k", "-p", "target=2000", *EMBEDDED)
    until(lambda: state_of(cache, "localhost")["done"])
    subprocess.run(["kill", "-9", str(state_of(cache, "localhost")["pids"]["server"])], check=True)
    bed.finish(loading, status=1)
    assert "killed by SIGKILL" in bed.phases()[0]["reasons"][0]


@pytest.mark.thorough
def test_on_two_hosts_it_runs_on_the_data_node(remote):
    remote.run("load", "2k", "--systems", "a=lmdb,b=lmdb", "--set", "b.embedded=true", *SMALL)
    assert [phase["verdict"] != "invalid" for phase in remote.phases()] == [True, True]
    logs = sorted(remote.results.glob("phases/*/*/ycsb.out"))
    assert [log.parent.name for log in logs] == ["client-node", "data-node"]
