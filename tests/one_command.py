"""A build file of one shell command: the shortest way to have a playbook run something."""

import json
import subprocess


def one_command_build(folder, command):
    git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    subprocess.run([*git, "init", "--quiet"], check=True)
    subprocess.run([*git, "commit", "--quiet", "--allow-empty", "-m", "Empty"], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    component = {"name": "app", "source": ".", "commit": commit, "commands": command}
    build = {"components": [component], "variants": {"plain": "app"}}
    (folder / "stack.yml").write_text(json.dumps(build))
    return folder / "stack.yml"
