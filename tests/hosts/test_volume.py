"""The volume role on loop devices, with a table of mounts of its own."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from ycsb_testbed import ASSETS

_CAN_RUN = os.geteuid() == 0 and Path("/dev/loop-control").exists() and Path("/sbin/mkfs.xfs").exists()
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not _CAN_RUN, reason="needs root, loop devices and xfsprogs")]


def run(*command):
    return subprocess.check_output(command, text=True).strip()


@pytest.fixture
def new_host(tmp_path):
    """Makes the role's variables for one host, with a blank device."""

    def make(name, **variables):
        image, fstab, mount = tmp_path / f"{name}.img", tmp_path / f"{name}.fstab", tmp_path / name
        run("truncate", "--size", "320M", image)
        fstab.write_text("proc /proc proc defaults 0 0\n")
        device = run("losetup", "--find", "--show", image)
        cleanup.callback(run, "losetup", "--detach", device)
        cleanup.callback(subprocess.run, ["umount", "--quiet", "--all-targets", device])
        return {"volume_device": device, "volume_mount": str(mount), "volume_fstab": str(fstab)} | variables

    with ExitStack() as cleanup:
        yield make


@pytest.fixture
def play(tmp_path):
    """Runs the role, and gives each host's lines of output."""

    def apply(**hosts):
        literal = {name: {key: {"__ansible_unsafe": host[key]} for key in host} for name, host in hosts.items()}
        local = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
        (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": literal, "vars": local}}))
        (tmp_path / "play.yml").write_text("- {hosts: all, gather_facts: false, roles: [volume]}")
        output = subprocess.run(
            [sys.executable, "-m", "ansible", "playbook", "-i", tmp_path / "hosts.json", tmp_path / "play.yml"],
            env=os.environ | {"ANSIBLE_ROLES_PATH": str(ASSETS / "ansible/roles"), "ANSIBLE_PIPELINING": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ).stdout
        print(output)
        lines = output.splitlines()
        return {name: "\n".join(x for x in lines if f"[{name}]" in x or x.startswith(f"{name} ")) for name in hosts}

    return apply


@pytest.mark.thorough
def test_formats_once_and_mounts_for_good(new_host, play, tmp_path):
    odd = tmp_path / "new" / "my data {{ 7 * 7 }}"
    hosts = {"xfs": new_host("xfs"), "ext4": new_host("ext4", volume_fstype="ext4", volume_mount=f"{odd}/")}
    (tmp_path / "by-id").symlink_to(hosts["xfs"]["volume_device"])
    hosts["xfs"]["volume_device"] = str(tmp_path / "by-id")

    assert all("failed=0" in said for said in play(**hosts).values())
    for fstype, host in hosts.items():
        assert run("findmnt", "--noheadings", "--output", "FSTYPE", "--mountpoint", host["volume_mount"]) == fstype
        Path(host["volume_mount"], "kept").touch()
    assert all("changed=0" in said and "failed=0" in said for said in play(**hosts).values())

    # As after a reboot: one comes back through the table alone, the other through the role.
    run("umount", odd, tmp_path / "xfs")
    run("mount", "--fstab", hosts["ext4"]["volume_fstab"], "--target", odd)
    os.chown(odd, 12345, -1)
    assert all("changed=1 " in said and "failed=0" in said for said in play(**hosts).values())
    for host in hosts.values():
        assert Path(host["volume_mount"], "kept").exists()
        assert Path(host["volume_mount"]).stat().st_uid == os.getuid()
        assert [line[:5] for line in Path(host["volume_fstab"]).read_text().splitlines()] == ["proc ", "UUID="]


def test_refuses_a_device_that_is_not_blank(new_host, play, tmp_path):
    hosts = {name: new_host(name) for name in ("foreign", "partitioned", "other_type", "busy")}
    device = {name: host["volume_device"] for name, host in hosts.items()}
    run("mkfs.ext4", "-q", "-L", "photos", device["foreign"])
    with open(device["partitioned"], "r+b") as disk:
        disk.seek(510)
        disk.write(b"\x55\xaa")
    run("mkfs.ext4", "-q", "-L", "ycsb-testbed", device["other_type"])
    run("mkfs.xfs", "-q", "-L", "ycsb-testbed", device["busy"])
    run("mount", "--options", "X-mount.mkdir", device["busy"], tmp_path / "elsewhere")
    hosts["file"] = hosts["foreign"] | {"volume_device": str(tmp_path / "foreign.img")}
    before = run("wipefs", "--no-act", *device.values())

    said = play(**hosts)
    assert "is not blank: it holds ext4" in said["foreign"]
    assert "is not blank: it holds dos" in said["partitioned"]
    assert "was formatted as ext4, not xfs" in said["other_type"]
    assert f"is in use by {tmp_path}/elsewhere" in said["busy"]
    assert "is not a block device" in said["file"]
    assert all("changed=0" in lines for lines in said.values())
    assert run("wipefs", "--no-act", *device.values()) == before


def test_refuses_a_mount_point_that_is_taken(new_host, play, tmp_path):
    blank, other = new_host("blank"), new_host("other")
    hosts = {name: blank | {"volume_mount": str(tmp_path / name)} for name in ("files", "mounted", "listed", "a_file")}
    hosts["relative"] = blank | {"volume_mount": "data"}
    hosts["dollar"] = blank | {"volume_mount": f"{tmp_path}/$HOME"}
    (tmp_path / "files/.hidden").mkdir(parents=True)
    (tmp_path / "a_file").touch()
    run("mkfs.xfs", "-q", other["volume_device"])
    run("mount", "--options", "X-mount.mkdir", other["volume_device"], tmp_path / "mounted")
    Path(blank["volume_fstab"]).write_text(f"LABEL=photos {tmp_path}/listed ext4 defaults 0 2\n")

    said = play(**hosts)
    for name in ("files", "mounted", "a_file"):
        assert "would hide what is there" in said[name]
    assert "already has an entry" in said["listed"]
    assert "Give an absolute path" in said["relative"]
    assert "without $" in said["dollar"]
    assert run("wipefs", "--no-act", blank["volume_device"]) == ""
