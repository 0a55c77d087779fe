"""What the plugins beside the playbooks add to Ansible."""

import json
import os
import subprocess
import sys

import pytest

from bed import BIN, REPOSITORY, leftovers, local_inventory, until
from one_command import one_command_build

# A fake, because a real sudo needs a user with a password. Its words are those of each real one.
FAKE_SUDO = """#!/bin/sh
while [ "$1" != -u ]; do [ "$1" != -p ] || prompt=$2; shift; done
shift 2
while printf '{prompt}' "$prompt" >&2; read -r password; do
    [ "$password" != sesame ] || exec "$@"
    printf '\\n{wrong}\\n' >&2
done
"""


@pytest.mark.slow
def test_a_killed_controller_takes_the_playbook_with_it(tmp_path):
    inventory = local_inventory(tmp_path, tmp_path / "cache")
    build_file = one_command_build(tmp_path, f"touch {tmp_path}/started; sleep 100")
    script = (
        "import pathlib, sys; from ycsb_testbed.hosts.run_playbook import Ansible;"
        "Ansible(sys.argv[1], pathlib.Path()).play('build', {'testbed_build_file': sys.argv[2]})"
    )
    command = [sys.executable, "-c", script, inventory, build_file]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)}) as controller:
        try:
            until((tmp_path / "started").exists)
            assert any("ansible-playbook" in process for process in leftovers(tmp_path))
        finally:
            controller.kill()
    until(lambda: not leftovers(tmp_path), 30)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("prompt", "wrong"),
    [("%s", "Sorry, try again."), ("[sudo: %s] Password: ", "sudo: Authentication failed, try again.")],
    ids=["sudo", "sudo-rs"],
)
def test_the_password_reaches_either_sudo(tmp_path, prompt, wrong):
    (tmp_path / "sudo").write_text(FAKE_SUDO.format(prompt=prompt, wrong=wrong))
    (tmp_path / "sudo").chmod(0o755)
    (tmp_path / "become_plugins").symlink_to(REPOSITORY / "playbooks/become_plugins")
    variables = {"ansible_become_exe": str(tmp_path / "sudo"), "ansible_become_user": "someone"}
    hosts = {name: {"ansible_become_password": name} for name in ("sesame", "barley")}
    (tmp_path / "hosts.yml").write_text(json.dumps({"all": {"hosts": hosts, "vars": variables}}))
    task = {"raw": f"touch {tmp_path}/{{{{ inventory_hostname }}}}", "become": True}
    (tmp_path / "play.yml").write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": [task]}]))
    command = [BIN / "ansible-playbook", "-c", "local", "-i", "hosts.yml", "play.yml"]
    played = subprocess.run(command, cwd=tmp_path, input="", capture_output=True, text=True)
    assert (tmp_path / "sesame").exists(), played.stdout + played.stderr
    assert not (tmp_path / "barley").exists()
    assert "Timed out" not in played.stdout
