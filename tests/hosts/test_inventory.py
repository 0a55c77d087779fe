"""Reading an inventory, by the command and by its playbooks."""

import json
import sys

import pytest

from bed import REPOSITORY
from one_command import one_command_build
from ycsb_testbed.hosts.inventory import read_inventory
from ycsb_testbed.hosts.run_playbook import Ansible
from ycsb_testbed.model.errors import Refusal

HOSTS = "[data]\nlocalhost\n[client]\nlocalhost\n[all:vars]\n"
GROUPS = {"data": {"hosts": {"localhost": None}}, "client": {"hosts": {"localhost": None}}}
FORMS = {
    "hosts": HOSTS,
    "old,new.ini": HOSTS,
    "hosts.yml": json.dumps(GROUPS),
    "hosts.sh": """#!/bin/sh\necho '{"data": ["localhost"], "client": ["localhost"]}'\n""",
}


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.slow
def test_a_comma_in_the_path(tmp_path, name):
    folder = tmp_path / "disks a,b"
    (folder / "group_vars").mkdir(parents=True)
    inventory = folder / name
    inventory.write_text(FORMS[name])
    inventory.chmod(0o755 if name.endswith(".sh") else 0o644)
    variables = {
        "ansible_connection": "local",
        "ansible_python_interpreter": sys.executable,
        "testbed_cache": "{{ inventory_dir }}/cache",
    }
    (folder / "group_vars/all.yml").write_text(json.dumps(variables))
    assert read_inventory(inventory)[0].cache == str(folder / "cache")

    build_file = one_command_build(tmp_path, 'touch "$PREFIX/made"')
    Ansible(inventory, tmp_path).play("build", {"testbed_build_file": str(build_file)})
    assert list(folder.glob("cache/stacks/*/plain/made"))


def test_a_comment_after_the_connection():
    with pytest.raises(Refusal, match=r"ansible_connection .*'local  # no ssh.*line of its own"):
        read_inventory(REPOSITORY / "tests/samples/connection-typo-a.ini")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ansible_connection=locl", "ansible_connection .*'locl'. Did you mean local"),
        ("ansible_connection=Local", "Did you mean local"),
        ("ansible_connection=local #here", "ansible_connection .*'local #here'"),
        ("ansible_connection=winrm", "'winrm'. The test-bed reaches a host by ssh"),
        ("ansible_conection=local", "ansible_conection.*Did you mean ansible_connection"),
        ("anisble_host=192.0.2.1", "Did you mean ansible_host"),
        ("testbed_work_dir=/srv", "Did you mean testbed_workdir"),
        ("testbed_workdir=/srv ; the big disk", "testbed_workdir .*line of its own"),
    ],
)
def test_slips_are_refused(tmp_path, line, message):
    (tmp_path / "hosts").write_text(f"{HOSTS}{line}\n")
    with pytest.raises(Refusal, match=message):
        read_inventory(tmp_path / "hosts")


def test_what_only_resembles_a_slip_is_read(tmp_path):
    lines = [
        "ansible_connection=ansible.builtin.ssh",
        "ansible_password=a # b",
        "ansible_su_user=root",
        "testbed_workdir=/mnt/disk #2",
        "testbed_workdir2=/mnt/other",
        "testbed_my_role_flag=1",
    ]
    (tmp_path / "hosts").write_text(HOSTS + "\n".join(lines))
    assert read_inventory(tmp_path / "hosts")[0].workdir == "/mnt/disk #2"
