"""Each fault ends in a whole valid result, or in an invalid phase that names it. The fixtures look for strays."""

import os
import shutil
import time

import pytest

from bed import believed, needs_root, until
from lab import USER, sh
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.analysis.wording.records import as_json
from ycsb_testbed.running import status as control

SLOW = ("-p", "target=2000", "-p", "fieldlength=100")
DATA = f"/home/{USER}/.local/share/ycsb-testbed"


def under_way(lab, remote, *command):
    controller = remote.start(*command)
    until(lambda: lab.state("client")["done"] or (controller.poll() is not None and remote.finish(controller)))
    return controller


def signal(lab, node, kind, name):
    lab.on(node, f"kill -{name} {lab.state(node)['pids'][kind]}")


def whole(remote, *operations):
    phases = remote.phases()
    assert [(phase["operations"], believed(phase)) for phase in phases] == [(count, True) for count in operations]
    for log in remote.results.glob("phases/*/client-node/ycsb.err"):
        assert log.read_text().count("Starting test.") == 1
    return phases


def invalid(remote, cause):
    phase = remote.phases()[-1]
    assert phase["verdict"] == "invalid" and cause in phase["reasons"][0], phase["reasons"]
    assert list(remote.results.glob("phases/*/data-node/server.err")) and list(
        remote.results.glob("phases/*/client-node/ycsb.err")
    )


@pytest.mark.thorough
def test_controller_killed_in_load_and_in_run(lab, remote):
    under_way(lab, remote, "load", "6k", *SLOW).kill()
    until(lambda: not lab.state("data")["stage"])  # it has settled and stopped by itself
    assert "not collected" in remote.run("status").stdout
    assert "unfinished" in remote.refused("run", "1k")
    remote.run("resume")
    under_way(lab, remote, "run", "10k").kill()
    remote.run("resume")
    load, _ = whole(remote, 6000, 10_000)
    assert load["settle_s"] - load["flush_s"] < 1


def test_controller_killed_in_settle(lab, remote):
    controller = remote.start("load", "2k", "--set", "quiet_window_s=5")
    until(lambda: lab.state("data")["stage"] == "settling")
    controller.kill()
    assert remote.results.resolve().name in remote.refused("load", "1k")
    remote.run("resume")
    (load,) = whole(remote, 2000)
    assert load["settle_s"] - load["flush_s"] < 4


def test_controller_killed_in_collect(lab, remote):
    controller = under_way(lab, remote, "load", "4k", *SLOW)
    with lab.ycsb_held():
        lab.on("data", f"cd /home/{USER}/.cache/*/jobs/*/out && head -c 60M /dev/urandom >large && chmod a+r large")
    partial = remote.results / "phases/001-lmdb-load/.data-node.partial/large"
    until(lambda: partial.exists() and partial.stat().st_size)
    controller.kill()
    remote.run("resume")
    whole(remote, 4000)
    assert (remote.results / "phases/001-lmdb-load/data-node/large").stat().st_size == 60 << 20
    shutil.rmtree(remote.results / "phases")


def test_ssh_cut_and_restored(lab, remote):
    controller = under_way(lab, remote, "load", "8k", *SLOW)
    lab.link("data", "ssh", up=False)
    try:
        lab.on("data", "for p in /proc/[0-9]*; do grep -qa '^sshd.*@' $p/cmdline && kill -9 ${p#/proc/}; done; true")
        until(lambda: not lab.state("data")["stage"])
    finally:
        lab.link("data", "ssh", up=True)
    assert "Trying to reconnect" in remote.finish(controller).stderr
    whole(remote, 8000)


def test_link_between_the_nodes_cut(lab, remote):
    controller = under_way(lab, remote, "load", "100k", *SLOW, "--set", "link_timeout_s=3")
    lab.link("client", "bench", up=False)
    try:
        remote.finish(controller, 1)
    finally:
        lab.link("client", "bench", up=True)
    invalid(remote, "the link to")


@pytest.mark.parametrize(
    ("node", "kind", "name", "cause"),
    [
        ("data", "server", "KILL", "the server was killed by SIGKILL"),
        ("data", "server", "STOP", "no operation finished for 3 s"),
        ("client", "client", "KILL", "YCSB was killed by SIGKILL"),
        ("data", "agent", "KILL", "the agent was killed"),
    ],
)
def test_process_killed_or_frozen(lab, remote, node, kind, name, cause):
    controller = under_way(lab, remote, "load", "100k", *SLOW, "--set", "stall_limit_s=3")
    signal(lab, node, kind, name)
    assert cause in remote.finish(controller, 1).stderr
    invalid(remote, cause)


def test_a_stall_that_ends_is_reported(lab, remote):
    controller = under_way(lab, remote, "load", "16k", *SLOW)
    server = lab.state("data")["pids"]["server"]
    lab.on("data", f"kill -STOP {server}; sleep 4.5; kill -CONT {server}")
    remote.finish(controller)
    (phase,) = remote.phases()
    reasons = " ".join(phase["reasons"])
    assert phase["verdict"] == "suspect" and "frozen by a signal" in reasons and "Stalled for" in reasons
    assert phase["intended_latency"]["INSERT"]["p95_us"] > 2e6 > phase["latency"]["INSERT"]["p95_us"]


def test_a_short_cut_of_the_link_and_a_pause_of_ycsb_are_not_the_systems_stalls(lab, remote):
    controller = under_way(lab, remote, "load", "32k", *SLOW)
    cut_at = time.time()
    lab.link("client", "bench", up=False)
    time.sleep(2)
    lab.link("client", "bench", up=True)
    agent = lab.state("data")["pids"]["agent"]  # one that gets no core for a while is no fault of the link
    lab.on("data", f"sleep 3; kill -STOP {agent}; sleep 3.5; kill -CONT {agent}")
    with lab.ycsb_held():
        paused_at = time.time()
        time.sleep(4)
    remote.finish(controller)
    (measured,) = open_results(remote.results).measurements
    (cut,) = [each for each in measured.interruptions if each.what == "link-silent"]
    pauses = [each for each in measured.interruptions if each.what == "client-paused"]
    pause = max(pauses, key=lambda each: each.length_s)
    assert measured.began + cut.start_s == pytest.approx(cut_at, abs=1) and cut.length_s >= 1.5
    assert measured.began + pause.start_s == pytest.approx(paused_at + 0.5, abs=1) and pause.length_s >= 3
    phase, reasons = as_json(measured.summary), " ".join(measured.summary.reasons)
    assert phase["verdict"] == "suspect" and "The link between client-node and data-node was silent" in reasons
    assert "YCSB itself on client-node paused for" in reasons and phase["steadiness"]["longest_stall_s"] >= 2
    assert "not the system's" in reasons and phase["steadiness"]["own_stalled_share"] == 0


def test_data_disk_full(lab, remote):
    lab.on("data", f"mkdir -p {DATA} && mount -t tmpfs -o size=400M,mode=777 none {DATA}")
    try:
        controller = under_way(lab, remote, "load", "100k", *SLOW)
        lab.on("data", f"cat /dev/zero >{DATA}/filler || true")
        remote.finish(controller, 1)
    finally:
        lab.on("data", f"umount -l {DATA}")
    invalid(remote, "is full")


def test_results_disk_full(lab, remote):
    small = remote.folder / "results"
    small.mkdir()
    sh("mount", "-t", "tmpfs", "-o", "size=4M", "none", small)
    try:
        controller = under_way(lab, remote, "load", "4k", *SLOW)
        with lab.ycsb_held():
            room = os.statvfs(small)
            (small / "filler").write_bytes(bytes(room.f_bavail * room.f_frsize))
        assert "is full. The nodes still hold" in remote.finish(controller, 1).stderr
        (small / "filler").unlink()
        remote.run("resume")
        whole(remote, 4000)
    finally:
        sh("umount", "-l", small)


def test_map_full(remote):
    remote.run("load", "20k", "--set", "map_size=8M", status=1)
    invalid(remote, "MDB_MAP_FULL")


def test_node_restarted(lab, remote):
    controller = under_way(lab, remote, "load", "100k", *SLOW)
    try:
        lab.boot("data", new_boot_id=True)
        remote.finish(controller, 1)
    finally:
        lab.boot("data")
    invalid(remote, "the node restarted")


@needs_root
@pytest.mark.thorough
def test_killed_for_memory(bed):
    """The description's floor would refuse this, so the test brings one that understates it."""
    (bed.folder / "greedy.yml").write_text("like: leveldb\ntitle: Greedy\nmemory_floor: 1M\n")
    bed.run("load", "30k", "--systems", "greedy.yml", "--memory", "32M", status=1)
    assert "killed for want of memory under the limit of 32 MiB" in bed.phases()[0]["reasons"][0]
    assert control.uncollected(bed.inventory) == []
