"""Measures over SSH on Debian 13, with systemd, cgroup v2 and swap. Emulation is slow, so no rate is too low here."""

import contextlib
import json
import os
import re
import signal

import pytest

from bed import Bed, until
from guest import image
from guest.machine import BTRFS, DISKS, LVM, Machine

pytestmark = pytest.mark.timeout(1800)

MIB = 1 << 20
PAYLOAD = 1600 * 40_000
LARGER_THAN_MEMORY = ("load", "1600", "-p", "fieldlength=40000", "--memory", "32M")
UNHURRIED = ("load", "100", "-p", "target=10")
_HOG = "import time\nswapped = bytes(range(256)) * 250_000\nwhile time.process_time() < 20: pass"
_STATE = r"""
findmnt -rno TARGET | grep -v ^/run/
losetup -nO BACK-FILE
grep . /sys/block/[vd]*/queue/read_ahead_kb /sys/fs/btrfs/*/bdi/read_ahead_kb
ls /var/lib/systemd/linger /usr/sbin/policy-rc.d /etc/postgresql-common/createcluster.d/* 2>/dev/null | grep -v :$ || :
find /sys/fs/cgroup -name 'ycsb-testbed*' -o -name 'run-*.scope'
find /etc/systemd/system -type l
find /home/*/.cache/ycsb-testbed/jobs /data/*/bench /dev/shm -mindepth 1 2>/dev/null || :
systemd-inhibit --list --no-legend
ps -eo user,comm | grep -E '^(plain|sudoer|redis|postgres) |diskmodel' || :
dmesg | grep 'I/O error' || :
"""


@pytest.fixture(scope="session")
def guest(tmp_path_factory):
    with contextlib.closing(Machine(image.build(), tmp_path_factory.mktemp("guest"))) as machine:
        machine.set_up()
        yield machine


@pytest.fixture
def log_in(guest, tmp_path):
    """Gives a user's test-bed. After `clean`, the guest must be as it was."""
    beds = []

    def state():
        return set(guest.sh(_STATE).splitlines()) - {""}

    def log_in(user, volume=LVM):
        beds.append(Bed(tmp_path, guest.inventory(tmp_path / "hosts.yml", user, f"{volume}/bench")))
        beds[-1].patience_s = 1200
        return beds[-1]

    before = state()
    yield log_in
    try:
        beds[-1].close()
        beds[-1].run("clean", "--yes")
        with contextlib.suppress(AssertionError):  # a user's systemd stays for 10 s after a logout
            until(lambda: state() == before, 40)
        assert state() == before
    finally:
        guest.sh(
            "systemctl kill -s KILL user-100[01].slice || :; rm -rf /data/*/bench /home/*/.cache/ycsb-testbed/jobs"
        )


@contextlib.contextmanager
def configured(guest, path, text, take_effect):
    guest.sh(f"mkdir -p $(dirname {path}); printf '%s\\n' '{text}' > {path}; sync; {take_effect}")
    try:
        yield
    finally:
        guest.sh(f"rm {path}; {take_effect}")


def killing_at_logout(guest, answer="yes"):
    text = f"[Login]\nKillUserProcesses={answer}"
    return configured(guest, "/etc/systemd/logind.conf.d/test.conf", text, "systemctl restart systemd-logind")


def await_measuring(guest, bed, controller, phase=1):
    """Returns the pid of each kind of the phase's processes."""
    # Waiting in the guest costs it less than being asked again and again.
    script = f"""
        for _ in 1 2 3 4 5 6 7 8 9 10; do
          grep -hsz measuring /home/*/.cache/ycsb-testbed/jobs/*00{phase}-*/state.json && break || sleep 1
        done | tr -d '\\0'
    """
    state = until(lambda: guest.sh(script) or (controller.poll() is not None and bed.finish(controller)), 400)
    return {process["kind"]: process["pid"] for process in json.loads(state)["processes"]}


@contextlib.contextmanager
def held(guest, pids):
    """Keeps the phase from ending meanwhile."""
    guest.sh(f"kill -STOP {pids['client']}")
    yield
    guest.sh(f"kill -CONT {pids['client']}")


def of_cgroup(guest, pid, *files):
    return guest.sh(f"cd /sys/fs/cgroup$(cut -d: -f3 /proc/{pid}/cgroup); cat {' '.join(files)}").splitlines()


def inhibited(guest):
    logind = "org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager"
    return set(guest.sh(f"busctl get-property {logind} BlockInhibited").split('"')[1].split(":")) - {""}


def disconnect(controller):
    os.killpg(controller.pid, signal.SIGKILL)
    controller.communicate()


def interrupt(guest, bed, controller, phase, restart):
    guest.sh(f"kill -STOP {await_measuring(guest, bed, controller, phase)['client']}")
    disconnect(controller)
    restart()


def bytes_written_to(guest, volume):
    return int(guest.sh(f"sync; cat /sys/block/{DISKS[volume]}/stat").split()[6]) * 512


def limit_hits(bed, kind):
    (path,) = bed.results.glob(f"phases/*-{kind}/guest/machine.csv")
    names, *rows = (line.split(",") for line in path.read_text().splitlines())
    return max(float(row[names.index("memory_limit_hits")] or 0) for row in rows)


def whole(phase, operations):
    return (phase["operations"], phase["failed"]) == (operations, 0) and phase["verdict"] != "invalid"


def test_the_guest_reaches_no_network_and_doctor_sees_what_it_is(guest, log_in):
    assert guest.sh("cat /proc/net/route").count("\n") == 1  # its own subnet, and no gateway
    busy = "systemd-run --quiet --unit nightly-backup sha256sum /dev/zero"
    guest.sh(busy)
    try:
        printed = log_in("plain", BTRFS).run("doctor", "--format", "json").stdout
    finally:
        guest.sh("systemctl stop nightly-backup")
    found = {finding["check"]: finding["found"] for finding in json.loads(printed)["findings"]}
    assert "Debian GNU/Linux 13" in found["reachable"] and found["swap"] != "none"
    assert found["read-ahead"] == guest.sh("cat /sys/fs/btrfs/*/bdi/read_ahead_kb") + " KB"
    assert "unit nightly-backup.service" in found["busy neighbours"]


def test_without_sudo_memory_binds_and_other_limits_are_refused(guest, log_in):
    bed = log_in("plain")
    refusal = bed.refused("load", "100", "--set", "read_iops=50", "--set", "read_ahead_kb=16")
    assert "the limit cannot be enforced here" in refusal and "needs root or sudo" in refusal
    controller = bed.start(*LARGER_THAN_MEMORY)
    pids = await_measuring(guest, bed, controller)
    with held(guest, pids):
        assert of_cgroup(guest, pids["server"], "memory.max", "memory.swap.max") == [str(32 * MIB), "0"]
        assert inhibited(guest) == {"idle"}
        guest.sh(f"systemd-run --quiet --wait --unit nightly-backup -p MemoryMax=20M python3 -c '{_HOG}'")
        assert of_cgroup(guest, pids["server"], "memory.swap.current") == ["0"]
    bed.finish(controller)
    (load,) = bed.phases()
    reasons = " ".join(load["reasons"])
    assert "unit nightly-backup.service) took" in reasons and "the host swapped" in reasons
    assert whole(load, 1600) and limit_hits(bed, "load") > 0


@pytest.mark.parametrize("volume", [LVM, BTRFS], ids=["lvm", "btrfs"])
def test_with_sudo_each_limit_binds_and_the_figures_are_the_disks(guest, log_in, volume):
    bed, before = log_in("sudoer", volume), bytes_written_to(guest, volume)
    bed.run(*LARGER_THAN_MEMORY, "--set", "read_ahead_kb=16")
    written = bytes_written_to(guest, volume) - before
    used = int(guest.sh(f"du -sB1 {volume}/bench/lmdb/db").split()[0])
    controller = bed.start("run", "100", "--memory", "32M", "--set", "read_ahead_kb=0", "--set", "read_iops=30")
    pids = await_measuring(guest, bed, controller, phase=2)
    with held(guest, pids):
        memory, swap, io = of_cgroup(guest, pids["server"], "memory.max", "memory.swap.max", "io.max")
        assert (memory, swap) == (str(32 * MIB), "0") and "riops=30" in io
    bed.finish(controller)
    load, run = bed.phases()
    assert whole(load, 1600) and whole(run, 100) and limit_hits(bed, "load") > 0
    assert PAYLOAD < load["disk_bytes"] == pytest.approx(used, rel=0.01)
    assert load["write_bytes"] == pytest.approx(written, rel=0.1)
    # With no read-ahead, a record that is not in memory takes ten reads of a page.
    assert run["read_ahead_kb"] == 0 and 10_000 < run["read_bytes_per_op"] < 60_000
    assert run["disk_reads_per_op"] == pytest.approx(run["read_bytes_per_op"] / 4096, rel=0.2)
    assert run["disk_reads_per_op"] * run["throughput_ops_s"] < 30 * 1.2


def test_a_modelled_disk_on_btrfs(guest, log_in):
    bed = log_in("sudoer", BTRFS)
    controller = bed.start(*UNHURRIED, "--set", "disk_model=hdd", "--set", "read_iops=40")
    pids = await_measuring(guest, bed, controller)
    with held(guest, pids):
        device, file_system = guest.sh(f"findmnt -no MAJ:MIN,FSTYPE {BTRFS}/bench/lmdb/db").split()
        assert file_system == "xfs" and guest.sh(f"cat /sys/dev/block/{device}/loop/dio") == "1"
        assert of_cgroup(guest, pids["server"], "io.max")[0].startswith(f"{device} rbps=max wbps=max riops=40")
    bed.finish(controller)
    assert whole(bed.phases()[0], 100)


@pytest.mark.parametrize(("user", "kills"), [("plain", "no"), ("plain", "yes"), ("sudoer", "yes")])
def test_a_phase_outlives_a_logout(guest, log_in, user, kills):
    bed = log_in(user)
    with killing_at_logout(guest, kills):
        controller = bed.start(*UNHURRIED, "--memory", "32M")
        with held(guest, await_measuring(guest, bed, controller)):
            # One lock is the phase's, and the controller's lasts from one phase to the next.
            assert guest.sh("systemd-inhibit --list").count("ycsb-testbed") == 2
            disconnect(controller)
            until(lambda: not guest.sh(f"pgrep -u {user} sshd || :"))
            guest.sh("sleep 15")  # logind waits 10 s before it ends the user's systemd
            assert inhibited(guest) == ({"handle-lid-switch", "sleep", "idle"} if user == "sudoer" else {"idle"})
        until(lambda: guest.sh(f"sleep 2; find /home/{user}/.cache/ycsb-testbed/jobs -name record.json"), 200)
        until(lambda: not inhibited(guest))
        bed.run("resume")
    (load,) = bed.phases()
    assert whole(load, 100) and "loginctl" not in str(load["warnings"])


def test_resume_goes_on_after_a_reboot_and_a_reset(guest, log_in):
    bed = log_in("sudoer")
    limits = ("--memory", "32M", "--set", "own_disk=true", "--set", "read_ahead_kb=16")
    interrupt(guest, bed, bed.start(*UNHURRIED, *limits, "--systems", "a=lmdb,b=lmdb,c=lmdb"), 1, guest.reboot)
    with killing_at_logout(guest):  # lingering, unlike the limits, outlasts a restart
        interrupt(guest, bed, bed.start("resume"), 2, guest.reset)
        bed.run("resume", status=1)
    *interrupted, last = bed.phases()
    assert [each["verdict"] for each in interrupted] == ["invalid"] * 2 and whole(last, 100)
    assert all("the node restarted" in each["reasons"][0] for each in interrupted)


def test_a_shutdown_is_not_taken_for_a_request_to_stop(guest, log_in):
    """Outside its login, the agent gets the signal that `testbed stop` sends. It may not live to write its record."""
    bed = log_in("plain")
    with killing_at_logout(guest):
        interrupt(guest, bed, bed.start(*UNHURRIED), 1, guest.reboot)
        assert re.search("the node (was shut down|restarted)", bed.run("resume", status=1).stderr)


def test_a_kill_by_oomd_is_explained(guest, log_in):
    """Ubuntu's desktop sets the same, with more patience."""
    bed = log_in("plain")
    limit = "[Service]\nManagedOOMMemoryPressure=kill\nManagedOOMMemoryPressureLimit=1%"
    duration = "[OOM]\nDefaultMemoryPressureDurationSec=1s"
    with (
        configured(guest, "/etc/systemd/system/user@.service.d/test.conf", limit, "systemctl daemon-reload"),
        configured(guest, "/etc/systemd/oomd.conf.d/test.conf", duration, "systemctl restart systemd-oomd"),
    ):
        bed.run("load", "20k", "-p", "fieldlength=40000", "--memory", "32M", status=1)
    reason = bed.phases()[0]["reasons"][0]
    assert "systemd-oomd did it" in reason and "systemctl mask" in reason, reason


def test_only_the_users_own_servers_start_by_themselves(guest, log_in):
    bed, units = log_in("sudoer"), "postgresql redis-server"

    def states():
        return guest.sh(f"systemctl is-enabled {units} || :; systemctl is-active {units} || :").split()

    bed.run("load", "100", "--systems", "redis,postgresql")
    assert all(whole(load, 100) for load in bed.phases())
    assert states() == ["disabled", "disabled", "inactive", "inactive"] and not guest.sh("pg_lsclusters -h")
    # Now they are the user's, who lacks only the package that stands for the newest PostgreSQL.
    guest.sh(f"systemctl enable --now {units}; dpkg --purge postgresql")
    bed.playbook("provision", testbed_systems="redis,postgresql")
    guest.sh("dpkg --status postgresql")
    assert states() == ["enabled", "enabled", "active", "active"]
    guest.sh(f"systemctl disable --now {units}")
