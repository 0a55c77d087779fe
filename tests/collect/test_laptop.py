"""What only a machine with systemd, LVM or btrfs shows, with fakes of those. tests/guest has the real ones."""

import os
import subprocess
import sys
import textwrap

import pytest

from bed import needs_root, until
from ycsb_testbed.collect import changes, disks, logout, procfs, systemd
from ycsb_testbed.collect.changes import Changes
from ycsb_testbed.collect.conditions.condition import Site
from ycsb_testbed.collect.conditions.own_disk import OwnDisk
from ycsb_testbed.collect.errors import Problem
from ycsb_testbed.collect.jobs import Job
from ycsb_testbed.collect.neighbours import Neighbours
from ycsb_testbed.collect.storage import write_json

USERS = "/user.slice/user-7.slice"


def fake_programs(folder, **scripts):
    for name, script in scripts.items():
        program = folder / name.replace("_", "-")
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
    return f"{folder}:{os.environ['PATH']}"


@pytest.mark.parametrize(
    ("cgroups", "unit", "is_user_unit"),
    [
        ("0::/system.slice/cron.service", "cron.service", False),
        ("4:memory:/\n1:name=systemd:/system.slice/cron.service\n0::/", "cron.service", False),
        (f"0::{USERS}/user@7.service/background.slice/tracker.service", "tracker.service", True),
        ("0::/system.slice/docker-1f.scope/system.slice/cron.service", "docker-1f.scope", False),
        (f"0::{USERS}/session-4.scope", None, False),
        (f"0::{USERS}/user@7.service/init.scope", None, False),
        ("0::/system.slice/ssh.service", None, False),  # the agent's own
        ("", None, False),
    ],
)
def test_a_neighbour_is_named_with_the_unit_that_would_stop_it(monkeypatch, cgroups, unit, is_user_unit):
    me, neighbours = procfs.stat(os.getpid()), Neighbours()
    fake_proc = {"/proc/self/cgroup": "0::/system.slice/ssh.service", "/proc/99999999/cgroup": cgroups}
    monkeypatch.setattr(procfs, "text", lambda path: fake_proc.get(path, ""))
    for cpu_s in (0, 9):
        neighbours.scan({99999999: me._replace(parent=0, cpu_s=cpu_s)})
    assert [(each["unit"], each["is_user_unit"]) for each in neighbours.found()] == [(unit, is_user_unit)]


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    target.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


@pytest.fixture
def fake_sys(tmp_path, monkeypatch):
    """LVM's dm-1 is on LUKS's dm-0, which is on a partition of sda."""
    monkeypatch.setattr(disks, "_SYS", tmp_path)
    link(tmp_path / "dm-1/slaves/dm-0", tmp_path / "dm-0")
    link(tmp_path / "dm-0/slaves/sda3", tmp_path / "sda/sda3")
    (tmp_path / "sda/sda3/partition").touch()
    return tmp_path


def test_a_volume_has_its_own_read_ahead_and_its_disks_counters(fake_sys, monkeypatch):
    monkeypatch.setattr(procfs, "mount_of", lambda _: {"file_system": "ext4"})
    number = fake_sys.stat().st_dev
    link(fake_sys / f"dev/block/{os.major(number)}:{os.minor(number)}", fake_sys / "dm-1")
    assert disks.disk_under(fake_sys) == fake_sys / "sda"
    assert disks.read_ahead_setting(fake_sys) == fake_sys / "dm-1/queue/read_ahead_kb"
    link(fake_sys / "dm-1/slaves/sdb", fake_sys / "sdb")
    assert disks.disk_under(fake_sys) == fake_sys / "dm-1"


@pytest.mark.parametrize(("name", "expected"), [("sda", True), ("vda", None)])
def test_a_virtio_disk_is_not_believed_to_rotate(tmp_path, name, expected):
    (tmp_path / name / "queue").mkdir(parents=True)
    (tmp_path / name / "queue/rotational").write_text("1")
    assert disks.is_rotational(tmp_path / name) is expected


def test_btrfs_has_its_own_read_ahead_and_on_several_disks_no_counters(fake_sys, monkeypatch):
    monkeypatch.setattr(procfs, "mount_of", lambda _: {"file_system": "btrfs", "device": "/dev/dm-0"})
    btrfs = fake_sys / "fs/btrfs/uuid"
    link(btrfs / "devices/dm-0", fake_sys / "dm-0")
    assert (disks.disk_under(fake_sys), disks.read_ahead_setting(fake_sys)) == (fake_sys / "sda", None)
    link(btrfs / "devices/sdb", fake_sys / "sdb")
    (btrfs / "bdi").mkdir()
    (btrfs / "bdi/read_ahead_kb").touch()
    assert (disks.disk_under(fake_sys), disks.read_ahead_setting(fake_sys)) == (None, btrfs / "bdi/read_ahead_kb")


@needs_root
def test_a_loop_device_has_whole_sectors_even_on_an_earlier_releases_image(tmp_path):
    site = Site(tmp_path, Changes(tmp_path / "undo"), processes=None)
    site.data.mkdir()
    whole = (32 << 20) + 4096
    for stray_bytes in (0, 1500):
        try:
            OwnDisk().apply(whole - 3000, site)
            assert site.image.stat().st_size == whole + stray_bytes
            assert int(procfs.text(disks.disk_under(site.data) / "size")) * 512 == whole
            assert (site.data / "record").exists() == bool(stray_bytes)
            (site.data / "record").touch()
        finally:
            assert site.changes.undo() == []
        os.truncate(site.image, whole + 1500)


@pytest.mark.parametrize(("refused", "held"), [("none", "handle-lid-switch:sleep:idle"), ("sleep", "idle")])
def test_a_host_stays_awake_as_far_as_it_may_and_only_while_the_agent_lives(tmp_path, refused, held):
    locks = tmp_path / "locks"
    inhibit = f'case $1 in *{refused}*) exit 1;; esac; echo "$1" >> {locks}; shift 3; "$@"; rm {locks}'
    code = """
        from ycsb_testbed.collect import calls, host_lock, systemd
        systemd.is_running, host_lock.claim = lambda: True, lambda _: None
        for _ in range(2):
            calls.Agent().claim(experiment="x")
        print(flush=True)
        input()
    """
    environment = {**os.environ, "PATH": fake_programs(tmp_path, systemd_inhibit=inhibit, sudo="exit 1")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", textwrap.dedent(code)], env=environment, **pipes) as agent:
        agent.stdout.readline()
        assert locks.read_text() == f"--what={held}\n"
        agent.kill()
    until(lambda: not locks.exists())


@pytest.fixture
def fake_login(tmp_path, monkeypatch):
    """An ordinary user's, without sudo, where KillUserProcesses is on. Gives what loginctl was told."""
    told = tmp_path / "told"
    programs = {"busctl": "echo b true", "loginctl": f'echo "$1" >> {told}', "sudo": "exit 1"}
    monkeypatch.setitem(changes._ENVIRONMENT, "PATH", fake_programs(tmp_path, **programs, pkcheck="", systemd_run=""))
    monkeypatch.setattr(os, "geteuid", lambda: 7)
    monkeypatch.setattr(systemd, "unit_of", lambda _: systemd.Unit("session-4.scope", of_a_user=False))
    monkeypatch.setattr(systemd, "user_lingers", lambda: False)
    return lambda: procfs.text(told).split()


@pytest.mark.parametrize("lingered", [False, True])
def test_lingering_is_put_back_as_it_was_even_after_a_restart(tmp_path, monkeypatch, fake_login, lingered):
    monkeypatch.setattr(systemd, "user_lingers", lambda: lingered)
    made = Changes(tmp_path / "undo")
    assert not logout.kills_jobs() and "--scope" in logout.outlive(made)
    monkeypatch.setattr(procfs, "boot_id", lambda: "a later one")
    assert made.undo() == []
    assert fake_login() == ([] if lingered else ["enable-linger", "disable-linger"])


@pytest.mark.parametrize("torn", ["\0" * 80, '{"command": ["rm', '\0\0\0"boot_id": "earlier"}\n'])
def test_a_job_gets_its_record_whatever_a_reset_left_of_its_files(tmp_path, torn):
    job = Job(tmp_path)
    job.out.mkdir()
    write_json(tmp_path / "spec.json", {"host": "data"})
    write_json(tmp_path / "agent.json", {"pid": os.getpid(), "start": 0, "boot_id": "earlier"})
    job.changes.undo_later("touch", tmp_path / "undone", root=False, outlives_restart=True)
    for path in (job.changes.path, tmp_path / "state.json", job.out / ".settling.json"):
        with path.open("a") as file:
            file.write(torn)
    assert job.status()["stage"] == "died"
    job.finish_if_dead()
    assert job.record()["cause"] == "the node restarted" and (tmp_path / "undone").exists()


def test_a_phase_that_a_logout_would_kill_is_refused(tmp_path, fake_login):
    fake_programs(tmp_path, pkcheck="exit 1")
    with pytest.raises(Problem, match="enable-linger"):
        logout.outlive(Changes(tmp_path / "undo"))
    assert logout.kills_jobs() and fake_login() == []
