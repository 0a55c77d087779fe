"""The agent's parts, on real processes and sockets."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import textwrap
import time

import pytest

from bed import needs_root, until
from ycsb_testbed.collect import changes, oomd, procfs, storage
from ycsb_testbed.collect.alarm import Alarm
from ycsb_testbed.collect.changes import Changes
from ycsb_testbed.collect.child import Child
from ycsb_testbed.collect.conditions.condition import Site
from ycsb_testbed.collect.conditions.own_disk import OwnDisk
from ycsb_testbed.collect.errors import Problem
from ycsb_testbed.collect.facts import host_facts
from ycsb_testbed.collect.link import Link
from ycsb_testbed.collect.neighbours import Neighbours
from ycsb_testbed.collect.progress import count_and_rate
from ycsb_testbed.collect.sampler import Sampler
from ycsb_testbed.collect.settle import settle

SPIN = "import time\ndef spin(s):\n    end = time.process_time() + s\n    while time.process_time() < end: pass\n"


def python(code):
    return [sys.executable, "-S", "-c", SPIN + textwrap.dedent(code)]


def settled(tmp_path, code, window_s=0.6, at_least_s=0, timeout_s=30):
    """Settles a fake server that does what the code says, then idles."""
    (tmp_path / "db").mkdir()
    alarm, code = Alarm(), f"import os\nprint('up', flush=True)\n{code}\nprint('done', flush=True)\ntime.sleep(99)"
    server = Child({"name": "server", "command": python(code)}, tmp_path, [], alarm, lambda _: None)
    sampler = Sampler(tmp_path / "db", 99, alarm)
    try:
        sampler.servers.append(server)
        until(lambda: server.output().strip())
        result = settle(sampler, alarm, tmp_path / "db", tmp_path / "db/LOG", window_s, at_least_s, timeout_s)
        return {**result, "work_done": "done" in server.output(), "returned": time.time()}
    finally:
        server.stop(1)


def test_settling_counts_work_across_a_pause_but_not_the_window(tmp_path):
    result = settled(tmp_path, "spin(0.3); time.sleep(0.3); spin(0.3)", window_s=1)
    assert result["work_done"] and result["quiet"]["server_cpu_s"] >= 0.57
    assert result["returned"] - result["quiet"]["time"] >= 1


@pytest.mark.parametrize("first", ["None", "os.setpgrp()", "os.setsid()"])
def test_settling_sees_a_forked_worker(tmp_path, first):
    result = settled(tmp_path, f"os.fork() or ({first}, spin(1.2), os._exit(0))\nos.wait()")
    assert result["work_done"] and result["quiet"]["server_cpu_s"] >= 1.1


def test_a_workers_worker_in_a_session_of_its_own_is_counted_and_ends_with_the_server(tmp_path):
    code = "import os\nos.fork() or (os.setsid(), os.fork() or (spin(0.5), print(os.getpid(), flush=True)))"
    server = Child({"name": "s", "command": python(f"{code}\ntime.sleep(30)")}, tmp_path, [], Alarm(), lambda _: None)
    try:
        worker = procfs.identity(int(until(lambda: server.output().strip())))
        server.find_workers(procfs.processes())
        assert len(server.workers) == 2 and server.usage().cpu_s >= 0.48
    finally:
        server.stop(5)
    until(lambda: not procfs.alive(worker), 10)


def test_a_growing_log_prolongs_the_wait_but_is_not_work(tmp_path):
    result = settled(tmp_path, "log = open('db/LOG', 'ab', 0)\nfor _ in range(8): log.write(b'.'); time.sleep(0.2)")
    assert result["work_done"] and result["returned"] - result["quiet"]["time"] > 1.5


def test_settling_waits_for_a_periodic_pass(tmp_path):
    assert settled(tmp_path, "time.sleep(1.2); spin(0.4)", 0.5, at_least_s=2)["quiet"]["server_cpu_s"] >= 0.37


@pytest.mark.slow
def test_the_quiet_between_bursts_is_counted_apart(tmp_path):
    began, result = time.time(), settled(tmp_path, "spin(0.2); time.sleep(2); spin(0.2)", 0.5, at_least_s=4)
    assert result["work_done"] and result["idle_cpu_s"] < 0.1
    assert 1 < result["idle_s"] < result["quiet"]["time"] - began - 0.3


def test_a_kill_by_oomd_is_quoted_from_the_journal(tmp_path, monkeypatch):
    """Both are fakes, since oomd needs systemd and cgroup v2. The line has the form that its source gives."""
    line = "Killed /user.slice/user@7.service/run-r1.scope due to memory pressure for /user.slice being 71.20% > 50.00%"
    (tmp_path / "journalctl").write_text(f"#!/bin/sh\necho '{line}'\n")
    (tmp_path / "journalctl").chmod(0o755)
    (tmp_path / "systemd-oomd").symlink_to("/bin/cat")
    monkeypatch.setitem(changes._ENVIRONMENT, "PATH", str(tmp_path))
    monkeypatch.setattr(oomd, "_LOGGED_WITHIN_S", 0)
    with subprocess.Popen([tmp_path / "systemd-oomd"], stdin=subprocess.PIPE):
        ours, other = (oomd.explanation(f"/user.slice/user@7.service/run-{unit}.scope", 0) for unit in ("r1", "r2"))
    assert line in ours and "systemctl mask" in ours
    assert line not in other and "journalctl -u systemd-oomd" in other


def test_the_cgroup_version_is_that_of_the_memory_controller(tmp_path):
    version = 1 if os.path.exists("/sys/fs/cgroup/memory/memory.limit_in_bytes") else 2
    assert host_facts(tmp_path)["cgroup_version"] == version


def test_a_server_that_never_rests_does_not_settle(tmp_path):
    assert settled(tmp_path, "spin(99)", timeout_s=0.5)["quiet"] is None


@needs_root
def test_traffic_on_the_disk_under_a_loop_device_is_seen(tmp_path):
    (tmp_path / "db").mkdir()
    changes = Changes(tmp_path / "undo")
    try:
        OwnDisk().apply(32 << 20, Site(tmp_path, changes, processes=None))
        sampler = Sampler(tmp_path / "db", 99, Alarm())
        before = sampler.read()
        (tmp_path / "backup").write_bytes(bytes(8 << 20))
        storage.evict(tmp_path)
        (tmp_path / "backup").read_bytes()
        after = sampler.read()
    finally:
        assert changes.undo() == []
    assert after["disk_write_bytes"] - before["disk_write_bytes"] >= 8 << 20
    assert after["disk_read_bytes"] - before["disk_read_bytes"] >= 8 << 20
    assert after["disk_reads"] - before["disk_reads"] < 4  # the server's own disk, for reads per operation


def test_the_shown_rate_leaves_out_the_warm_up(tmp_path):
    (tmp_path / "out").mkdir()
    rows = [f"{second},{done}\n" for second, done in enumerate([0, 0, 50, 900, 0, 0, 100, 300, 500])]
    (tmp_path / "out/samples.csv").write_text("time,operations,more\n" + "".join(rows))
    assert count_and_rate(tmp_path / "out") == (500, 200)


def test_output_is_masked_as_it_is_captured(tmp_path):
    alarm, task = Alarm(), {"name": "c", "command": ["echo", "login failed for swordfish"]}
    child = Child(task, tmp_path, ["swordfish"], alarm, lambda _: None)
    alarm.wait(lambda: child.status is not None, 10)
    assert (tmp_path / "c.out").read_text() == "login failed for ********\n"


def test_a_child_has_its_own_group_but_shares_the_cpu_as_one_session(tmp_path):
    alarm, task = Alarm(), {"name": "c", "command": python("import os; print(os.getpgrp(), os.getsid(0))")}
    child = Child(task, tmp_path, [], alarm, lambda _: None)
    alarm.wait(lambda: child.status is not None, 10)
    assert child.output().split() == [str(child.pid), str(os.getsid(0))]


def without_this_process():
    """Then its children are no longer its own."""
    return {pid: stat for pid, stat in procfs.processes().items() if pid != os.getpid()}


def family_and_strangers(child, strangers):
    """This process and its child, and others that are listed as if it had not started them."""
    family = {pid: procfs.stat(pid) for pid in (os.getpid(), child.pid)}
    return family | {each.pid: procfs.stat(each.pid)._replace(parent=0) for each in strangers}


def test_short_lived_children_are_charged_once_to_their_parent():
    code = """
        import os, pathlib, sys
        pathlib.Path("/proc/self/comm").write_text("cronish")
        if not os.fork():
            spin(0.6); print(flush=True); sys.stdin.readline(); os._exit(0)
        os.wait()
        os.fork() or (spin(0.3), os._exit(0))
        os.wait(); print(flush=True); sys.stdin.read()
    """
    neighbours = Neighbours()
    with subprocess.Popen(python(code), stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as parent:
        parent.stdout.readline()
        neighbours.scan(without_this_process())
        parent.stdin.write(b"\n")
        parent.stdout.readline()
        neighbours.scan(without_this_process())
    assert next(n["cpu_s"] for n in neighbours.found() if n["name"] == "cronish") == pytest.approx(0.3, abs=0.08)


@pytest.mark.parametrize("name", ["testbed", "ansible-playbook", "python3", "java", "sshd", "testbed-agent.zip"])
def test_our_own_processes_are_told_by_descent_and_not_by_name(tmp_path, name):
    program = tmp_path / name
    program.symlink_to(sys.executable)
    command = [program, *python("input(); spin(0.2); print(flush=True); input()")[1:], "load.yml"]
    with contextlib.ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        child, peer, stranger = (stack.enter_context(subprocess.Popen(command, **pipes)) for _ in range(3))
        for process in (child, peer, stranger):
            stack.callback(process.kill)
        reused = {**procfs.identity(stranger.pid), "start": 0}
        neighbours = Neighbours([procfs.identity(peer.pid), reused])
        neighbours.scan(family_and_strangers(child, [peer, stranger]))
        for process in (child, peer, stranger):
            process.stdin.write(b"\n")
            process.stdout.readline()
        neighbours.scan(family_and_strangers(child, [peer, stranger]))
    (found,) = neighbours.found()
    assert (found["pid"], found["cpu_s"]) == (stranger.pid, pytest.approx(0.2, abs=0.1))


def test_namesakes_go_by_the_one_that_took_most():
    def table(*cpus_s):
        me = procfs.stat(os.getpid())
        return {10**7 + n: me._replace(name="testbed", parent=0, cpu_s=cpu_s) for n, cpu_s in enumerate(cpus_s)}

    neighbours = Neighbours()
    neighbours.scan(table(0, 0, 0))
    neighbours.scan(table(1, 9, 2))
    assert [(each["pid"], each["cpu_s"]) for each in neighbours.found()] == [(10**7 + 1, 12)]


def test_a_reused_process_id_is_another_process():
    me = procfs.identity(os.getpid())
    assert procfs.alive(me)
    assert not procfs.alive({**me, "start": me["start"] - 1}) and not procfs.alive({**me, "boot_id": "earlier"})


def test_every_agent_learns_who_the_others_are():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        settings = {"control_port": probe.getsockname()[1], "ready_timeout_s": 60, "link_timeout_s": 60}
    spec = {"id": "x", "secret": "s", "hosts": ["hub", "a", "b"], "hub_address": "127.0.0.1", "settings": settings}
    code = f"""
        import sys
        from ycsb_testbed.collect import alarm, link
        own = link.Link({{**{spec!r}, "host": sys.argv[1]}}, alarm.Alarm())
        own.join()
        own.barrier()
        print(sorted(agent["pid"] for agent in own.agents))
        own.leave()
    """
    command = [sys.executable, "-c", textwrap.dedent(code)]
    agents = [subprocess.Popen([*command, host], stdout=subprocess.PIPE) for host in spec["hosts"]]
    assert [json.loads(agent.communicate()[0]) for agent in agents] == [sorted(agent.pid for agent in agents)] * 3


def test_the_link_finds_the_clock_offset_and_ignores_strangers():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {"control_port": port, "ready_timeout_s": 30, "link_timeout_s": 30}
    spec = {"id": "x", "secret": "s3cret", "hosts": ["hub", "peer"], "hub_address": "127.0.0.1", "settings": settings}
    peer = f"""
        import socket, time
        from ycsb_testbed.collect import alarm, link
        alarm._EPOCH -= 100
        while (knock := socket.socket()).connect_ex(("127.0.0.1", {port})): time.sleep(0.05)
        knock.sendall(b"GET / HTTP/1.0\\n")
        guess = socket.create_connection(("127.0.0.1", {port}))
        guess.sendall(b"guess x peer\\n")
        assert guess.recv(1) == b""
        peer = link.Link({{**{spec!r}, "host": "peer"}}, alarm.Alarm())
        peer.join()
        while peer.round_trip_s is None: time.sleep(0.01)
        peer.leave()
        print(peer.offset_s, peer.round_trip_s)
    """
    with subprocess.Popen([sys.executable, "-c", textwrap.dedent(peer)], stdout=subprocess.PIPE) as process:
        hub = Link({**spec, "host": "hub"}, Alarm())
        hub.join()
        hub.leave()
        offset, round_trip = map(float, process.stdout.read().split())
    assert offset == pytest.approx(100, abs=round_trip + 0.01) and hub.alarm.cause is None


def test_a_database_is_used_only_by_its_own_load(tmp_path):
    home = tmp_path / "lmdb"
    storage.begin_load(home, "a/1", "results-a", records=10)
    assert storage.begin_run(home, "a/1", "a/2", "results-a")["phases"] == ["a/1"]
    assert storage.begin_run(home, "a/1", "a/3", "results-a")["phases"] == ["a/1", "a/2"]
    with pytest.raises(Problem, match="another load, that of results-a"):
        storage.begin_run(home, "b/1", "b/2", "results-b")
    marker = json.loads((home / storage.MARKER).read_text())
    assert "restarted" in storage.unusable({**marker, "unflushed_in": "an earlier boot"}, "a/1")


def test_a_socket_or_a_pipe_among_the_data_is_not_flushed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table").write_text("rows")
    os.mkfifo("pipe")
    flushed = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushed.append(os.readlink(f"/proc/self/fd/{descriptor}")))
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
        storage.flush(tmp_path)
    assert flushed == [str(tmp_path / "table"), str(tmp_path)]
