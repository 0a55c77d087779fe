"""The main job on this machine, with the real YCSB, engines and Ansible."""

import csv
import json
import os
import signal
import subprocess
import sys

import pytest

from bed import REPOSITORY, believed, needs_root, state_of, until
from saved_results import V1
from ycsb_testbed.collect import procfs

SLOW = ("-p", "target=2000", "-p", "fieldlength=100")


def test_make_loads_then_runs_three_engines_in_order(bed):
    arguments = "ARGS=--set write_buffer=2M --set warmup=2k -p insertorder=ordered -p store.password=hunter2-xyz"
    make = ["make", "-j4", "-f", REPOSITORY / "src/ycsb_testbed/aliases.mk", "load-20k", "run-10k", arguments]
    done = bed.finish(bed.spawn(*make, "SYSTEMS=lmdb,leveldb,rocksdb", f"INVENTORY={bed.inventory}"))
    assert "Write amp" in done.stdout and f"{bed.results.resolve()}/report.html" in done.stdout

    summary = json.loads(bed.run("summary", bed.results, "--format", "json").stdout)
    phases = {(phase["system"], phase["phase"]): phase for phase in summary["phases"]}
    assert list(phases) == [(system, kind) for kind in ("load", "run") for system in ("lmdb", "leveldb", "rocksdb")]
    for (_, kind), phase in phases.items():
        assert believed(phase), phase["reasons"]
        assert (phase["operations"], phase["failed"]) == (20_000 if kind == "load" else 10_000, 0)
        assert sum(operation["count"] for operation in phase["latency"].values()) == phase["operations"]
        assert phase["server_cpu_s"] > 0 and phase["settle_s"] >= 0 and phase["quiet_window_s"] == 0.5
        assert (phase["warmup_s"] is None) == (kind == "load")
        if kind == "run":
            assert phase["latency"]["READ"]["count"] == pytest.approx(8000, abs=250)
    libraries = {(phase["version"], phase["assertions"]) for (name, _), phase in phases.items() if name != "lmdb"}
    assert libraries == {("leveldb 1.23", False), ("rocksdb 11.8.1", False)}
    assert phases["rocksdb", "load"]["engine"]["flushes"] > 10
    lmdb = phases["lmdb", "load"]
    assert lmdb["mdb_stat"]["databases"]["Main DB"]["overflow_pages"] == 20_000
    # Each page is written once, and some again if another process flushes the file system meanwhile.
    assert lmdb["write_amplification"] >= lmdb["space_amplification"] == pytest.approx(1.04, abs=0.01)
    assert phases["leveldb", "load"]["write_amplification"] > 1.2
    assert phases["leveldb", "load"]["space_amplification"] == pytest.approx(1.02, abs=0.02)
    assert phases["leveldb", "load"]["mdb_stat"] is None

    printed = json.loads(
        bed.run("parse", next(bed.results.glob("phases/*lmdb-load/*/ycsb.out")), "--format", "json").stdout
    )
    for figure in ("min_us", "p50_us", "p95_us", "p99_us", "p999_us", "max_us"):
        assert lmdb["latency"]["INSERT"][figure] == printed["runs"][0]["operations"]["INSERT"][figure]
    assert lmdb["throughput_ops_s"] == pytest.approx(printed["runs"][0]["throughput_ops_s"])

    rows = list(csv.DictReader(bed.run("summary", bed.results, "--format", "csv").stdout.splitlines()))
    assert float(rows[0]["goodput_ops_s"]) == lmdb["goodput_ops_s"]
    assert "| INSERT p99 |" in bed.run("summary", bed.results, "--format", "md", "--all").stdout
    assert not [path for path in bed.results.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]
    setup = json.loads((bed.results / "manifest.json").read_text())["phases"][0]["setup"]["localhost"]
    assert setup["kernel"] and setup["mount_options"] and len(setup["binaries"]["kvnode"]) == 64

    (bed.folder / "the data" / "mine").mkdir()
    bed.run("clean")
    assert [path.name for path in (bed.folder / "the data").iterdir()] == ["mine"]
    assert "Load again" in bed.refused("run", "1k")


@needs_root
def test_lmdb_writes_each_page_of_an_ordered_load_once(bed):
    """With no read-ahead the cache holds single pages, so that a flush by another process adds only a few."""
    bed.run("load", "20k", "-p", "insertorder=ordered", "--set", "own_disk=true", "--set", "read_ahead_kb=0")
    assert bed.phases()[0]["write_amplification"] == pytest.approx(1.04, abs=0.02)


def test_the_playbooks_work_under_plain_ansible(bed):
    bed.playbook("provision")
    assert "changed=0" in bed.playbook("provision")
    bed.playbook("load", testbed_count="2k", testbed_settings={"quiet_window_s": 6}, testbed_labels={"rack": "{{ 6 }}"})
    assert "still running" in bed.playbook("collect", status=2)
    bed.playbook("settle")
    bed.playbook("run", testbed_count=1000)
    bed.playbook("settle")
    bed.playbook("collect")
    bed.playbook("teardown", testbed_remove="all")
    assert [(phase["operations"], believed(phase)) for phase in bed.phases()] == [(2000, True), (1000, True)]
    assert json.loads((bed.results / "manifest.json").read_text())["hosts"][0]["labels"] == {"rack": "6"}
    assert not list((bed.folder / "the data").iterdir())


@pytest.mark.thorough
def test_other_workloads_take_their_keys_from_the_load(bed):
    bed.run("load", "3k", "-p", "fieldcount=4", "-p", "fieldlength=50", "-p", "zeropadding=8")
    assert "the load had fieldlength=50" in bed.refused("run", "1k", "-p", "fieldlength=60")
    bed.run("run", "2k", "-P", "workloade")
    bed.run("run", "2k", "-P", "workloadf")
    _, scans, changes = bed.phases()
    assert believed(scans) and set(scans["latency"]) == {"SCAN", "INSERT"}
    assert believed(changes) and changes["operations"] == changes["latency"]["READ"]["count"] == 2000
    assert changes["earlier_runs"] == [scans["id"]]
    assert changes["payload_written_bytes"] == 50 * changes["latency"]["UPDATE"]["count"]
    assert changes["payload_stored_bytes"] == 200 * (3000 + scans["latency"]["INSERT"]["count"])

    bed.run("run", "600", "-P", "workloadd")
    inserted = bed.phases()[-1]["latency"]["INSERT"]["count"]
    assert f"{inserted} of its {inserted} inserts overwrote" in bed.phases()[-1]["reasons"][0]

    for file in (bed.folder / "the data/lmdb/db").iterdir():
        file.unlink()
    assert "NOT_FOUND" in bed.run("run", "1k", status=1).stderr
    assert bed.phases()[-1]["verdict"] == "invalid" and bed.phases()[-1]["goodput_ops_s"] == 0


def test_ctrl_c_keeps_what_was_measured(bed, cache):
    controller = bed.start("load", "60k", *SLOW, "--systems", "lmdb,leveldb")
    until(lambda: state_of(cache, "localhost")["done"])
    assert "is using this host" in bed.refused("load", "1k", "--workdir", "elsewhere")
    controller.send_signal(signal.SIGINT)
    assert "Phases not yet measured: 1" in bed.finish(controller, 1).stderr
    (phase,) = bed.phases()
    assert phase["verdict"] == "invalid" and "stopped on request" in phase["reasons"][0]
    assert phase["latency"]["INSERT"]["count"] > 0 and phase["throughput_ops_s"] is None
    assert "The load of lmdb is invalid" in bed.refused("run", "1k")


def test_a_busy_neighbour_is_named(bed, cache):
    controller = bed.start("load", "10k", *SLOW)
    until(lambda: state_of(cache, "localhost")["stage"] == "measuring")
    ours = [controller.pid, *state_of(cache, "localhost")["pids"].values()]  # other tests run Java and Ansible too
    spin = "import pathlib; pathlib.Path('/proc/self/comm').write_text('nightly-job')\nwhile True: pass"
    with subprocess.Popen([sys.executable, "-c", spin]) as neighbour:
        try:
            bed.finish(controller)
        finally:
            neighbour.kill()
    (phase,) = bed.phases()
    assert phase["verdict"] == "suspect"
    assert any(f"nightly-job (pid {neighbour.pid}) took" in why for why in phase["reasons"])
    assert not any(f"(pid {pid})" in why for why in phase["reasons"] for pid in ours)


def test_another_testbed_command_is_a_neighbour(bed, cache):
    controller = bed.start("load", "10k", *SLOW)
    until(lambda: state_of(cache, "localhost")["stage"] == "measuring")
    while state_of(cache, "localhost")["stage"] == "measuring":
        bed.run("report", V1, "--output", "report")
    bed.finish(controller)
    (phase,) = bed.phases()
    assert phase["verdict"] == "suspect"
    # One that ended between two looks is charged to its parent. Namesakes, as of another lane, go by the heaviest.
    names = (" testbed (pid ", f" {procfs.stat(os.getpid()).name} (pid ")
    assert any(name in why for why in phase["reasons"] for name in names), phase["reasons"]


@pytest.mark.parametrize("system", ["redis", "mvstore"])
@pytest.mark.thorough
def test_foreign_and_in_process_systems(bed, system):
    bed.run("load", "3k", "--systems", system)
    bed.run("run", "2k")
    for phase in bed.phases():
        assert believed(phase), phase["reasons"]
        assert phase["cpu_includes_client"] == (system == "mvstore")
        assert phase["server_cpu_s"] > 0 and phase["write_amplification"] > 0.5


def test_doctor_reports_each_check(bed):
    findings = json.loads(bed.run("doctor", "--format", "json", "--workdir", "/dev/shm").stdout)["findings"]
    by_check = {finding["check"]: finding for finding in findings}
    assert {"packages", "clock offset", "swap", "CPU governor", "read-ahead", "busy neighbours"} < by_check.keys()
    assert by_check["free disk"]["status"] == "warn" and "--workdir" in by_check["free disk"]["remedy"]


@needs_root
def test_doctor_on_a_fake_laptop(bed):
    """Made-up files in /sys, seen by this command alone."""
    script = """
        mount -t tmpfs none /sys/class; mkdir -p /sys/class/power_supply/BAT0
        echo Discharging > /sys/class/power_supply/BAT0/status
        cpu=/sys/devices/system/cpu/cpu0; mount -t tmpfs none $cpu; mkdir $cpu/cpufreq
        echo powersave > $cpu/cpufreq/scaling_governor
        exec "$@"
    """
    bed.wrapper = ["unshare", "--mount", "sh", "-ec", script, "sh"]
    findings = json.loads(bed.run("doctor", "--format", "json").stdout)["findings"]
    assert {finding["check"] for finding in findings if finding["status"] == "warn"} >= {"battery", "CPU governor"}
