"""The steps of the playbooks, as an Ansible user meets them."""

import json
import runpy

import pytest

from bed import REPOSITORY, believed

STEPS = sorted((REPOSITORY / "ansible/roles/agent/action_plugins").glob("testbed_*.py"))


@pytest.mark.parametrize("folder", [".", "ansible"])
def test_ansible_doc_shows_each_step_with_its_arguments(bed, folder):
    command = ["env", "-C", REPOSITORY / folder, "ansible-doc", "--json", *(step.stem for step in STEPS)]
    shown = json.loads(bed.finish(bed.spawn(*command)).stdout)
    assert len(shown) == len(STEPS) > 0
    for step in STEPS:
        page = shown[step.stem]
        options = page["doc"].get("options") or {}
        assert all(option.pop("description") for option in options.values())
        assert options == runpy.run_path(str(step))["ActionModule"].argument_spec
        assert f"{step.stem}:" in page["examples"]


@pytest.mark.parametrize("playbook", ["provision", "load", "teardown"])
def test_check_mode_is_refused_with_the_remedy(bed, playbook):
    command = ["ansible-playbook", "--check", "-i", bed.inventory, REPOSITORY / f"playbooks/{playbook}.yml"]
    said = bed.finish(bed.spawn(*command, "-e", "testbed_count=1k"), 2).stdout
    assert "--check is not supported" in said and "testbed doctor" in said
    assert [path.name for path in bed.folder.iterdir()] == ["hosts.yml"]


def test_a_role_of_the_users_own_can_use_a_step(bed):
    files = {
        "own.yml": "like: redis\ntitle: Own\nrole: own\nprefix_files: [bin/tool]\n",
        "prefix/bin/tool": "",
        "roles/own/meta/main.yml": "dependencies: [{role: agent}]",
        "roles/own/tasks/main.yml": """
            - testbed_prefix:
                source: "{{ system.prefix_source }}"
                link: "{{ system.prefix }}"
                required: "{{ system.prefix_files }}"
            - ansible.builtin.command: {argv: [test, -f, "{{ system.prefix }}/bin/tool"]}
        """.rstrip(),
    }
    for name, text in files.items():
        (bed.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (bed.folder / name).write_text(text)
    bed.run("load", "500", "--systems", "own.yml", "--prefix", "own=prefix")
    assert believed(bed.phases()[0])
