"""What the controller says and does when its own side is in trouble."""

import signal
import subprocess
import sys
import time

import pytest

from bed import needs_root, until
from ycsb_testbed.cli.progress import in_words
from ycsb_testbed.collect import progress
from ycsb_testbed.running.results_folder import controller_of
from ycsb_testbed.running.watch import progress_of


def test_the_controller_is_found_by_its_lock_alone(tmp_path):
    hold = "import pathlib, sys\nfrom ycsb_testbed.running.results_folder import driving\n"
    hold += "with driving(pathlib.Path(sys.argv[1])): print(flush=True); sys.stdin.read()"
    assert controller_of(tmp_path) is None
    with subprocess.Popen(
        [sys.executable, "-c", hold, tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as held:
        held.stdout.readline()
        assert controller_of(tmp_path) == held.pid
        held.kill()
    assert str(held.pid) in (tmp_path / ".controller").read_text() and controller_of(tmp_path) is None


def test_progress_ends_at_the_time_limit_if_that_comes_first():
    job = {"operations": 10**9, "stage": "measuring", "running": True, "done": 20_000, "rate": 20_000}
    assert in_words(progress_of([job | {"time_left_s": 2}])) == "20,000 done, 20,000 ops/s, 2.0 s left"
    assert in_words(progress_of([job | {"time_left_s": 10**6}])).endswith("of 1,000,000,000, 20,000 ops/s, 13.9 h left")


@pytest.mark.parametrize("rate", [0, 0.3])
def test_the_time_left_in_a_stall_follows_the_mean_rate(tmp_path, rate):
    assert progress.mean_rate(tmp_path) is None
    (tmp_path / "ycsb.err").write_text("2013-08-01 10:00:00:000 100 sec: 60000 operations; 0 current ops/sec;\n")
    job = {"operations": 90_000, "stage": "measuring", "running": True, "done": 60_000, "time_left_s": None}
    said = in_words(progress_of([job | {"rate": rate, "mean_rate": progress.mean_rate(tmp_path)}]))
    assert said == "60,000 of 90,000, 0 ops/s, 50.0 s left"


def test_warm_up_and_settling_say_how_far_they_have_got(tmp_path):
    def said(stage, **more):
        job = {"operations": 9, "stage": stage, "running": True, "done": 0, "rate": None, "time_left_s": None}
        return in_words(progress_of([job | {"settling": progress.of_settling(tmp_path)} | more]))

    warmup = {"done": 600, "reads": 6000, "elapsed_s": 10}
    assert said("warming up", warmup=warmup) == "warming up, 600 of 6,000 reads, 60 ops/s, 90.0 s left"
    with progress.settling(tmp_path, 600):
        rows = [f"{time.time() + second},{second / 2},{second << 20},{second << 21}\n" for second in range(4)]
        (tmp_path / "samples.csv").write_text("time,server_cpu_s,disk_read_bytes,disk_write_bytes\n" + "".join(rows))
        assert said("settling").endswith("s of at most 10.0 min, server at 50% CPU, disk at 3 MiB/s")
        assert said("warming up", warmup=warmup).startswith("warming up: settling, ")
    assert said("verifying") == "verifying"


@pytest.mark.thorough
def test_a_timed_run_counts_down_its_time(bed):
    bed.run("load", "500", "-p", "fieldlength=100")
    controller = bed.start("run", "1b", "-p", "maxexecutiontime=600", "-p", "target=100")
    (phase,) = until(lambda: [p for p in bed.status()["phases"] if (p["left_s"] or 600) < 600])
    assert phase["ends_at_time_limit"] and phase["left_s"] > 400
    controller.send_signal(signal.SIGINT)
    said = bed.finish(controller, 1).stderr
    assert "600 s: 10.0 min, or 1,000,000,000 operations" in said and " h left" not in said


@needs_root
@pytest.mark.thorough
def test_a_read_only_results_folder(bed):
    bed.run("load", "500", "-p", "fieldlength=100", "--results", "kept")
    bed.wrapper = ["unshare", "--mount", "sh", "-ec", 'mount --bind -o ro kept kept; exec "$@"', "sh"]
    for command in (("run", "1k"), ("resume",)):
        assert "is read-only" in bed.refused(*command, "--results", "kept")


@pytest.mark.thorough
def test_ctrl_c_with_ssh_black_holed_says_that_the_phase_goes_on(lab, remote):
    controller = remote.start("load", "1m", "-p", "target=1000", "-p", "fieldlength=100")
    until(lambda: lab.state("client")["done"])
    lab.on("data", "ip route add blackhole 10.77.0.1/32")
    try:
        controller.send_signal(signal.SIGINT)
        said = remote.finish(controller, 1).stderr
        assert "No answer from data-node" in said and "goes on there" in said
        assert lab.state("data")["stage"] == "measuring"
    finally:
        lab.on("data", "ip route del blackhole 10.77.0.1/32")
    remote.run("stop")
    lab.on("data", "for p in /proc/[0-9]*; do grep -qa '^sshd.*@' $p/cmdline && kill -9 ${p#/proc/}; done; true")
    assert "stopped on request" in remote.phases()[0]["reasons"][0]
