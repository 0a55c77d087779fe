"""Runs the real `testbed` command, as a user would, in a folder of its own."""

import contextlib
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ycsb_testbed.collect import procfs

REPOSITORY = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
_NOT_INHERITED = ("ANSIBLE_", "MAKE", "MFLAGS", "PYTHONDONTWRITEBYTECODE")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
# The findings that other work on the machine can cause, and the facts that show it in an episode.
_OF_A_BUSY_MACHINE = {
    *("other-process", "unseen-cpu-use", "unseen-disk-use", "cpu-steal", "swapping", "cpu-taken"),
    *("client-paused", "whole-host-paused", "stall", "outside-stall", "collapse", "sustained-fall"),
}
_IN_AN_EPISODE = {"others-took-more", "garbage-collection"}


def until(condition, timeout=90):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


def believed(phase):
    """Valid, unless something else on the test machine got in the way."""

    def is_forgiven(finding):
        if finding["code"] == "disturbed-episode":
            why = finding["numbers"]["evidence"]["numbers"]["why"]
            return why["numbers"].get("outside", why)["code"] in _IN_AN_EPISODE
        return finding["severity"] == "note" or finding["code"] in _OF_A_BUSY_MACHINE

    return phase["verdict"] != "invalid" and all(map(is_forgiven, phase["findings"]))


class Bed:
    patience_s = 400

    def __init__(self, folder, inventory, wrapper=()):
        self.folder, self.inventory, self.wrapper = folder, inventory, list(wrapper)
        self.program = BIN / "testbed"
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)},
            "XDG_STATE_HOME": str(folder / "state"),
            "PATH": f"{BIN}:{os.environ['PATH']}",
            "ARGS": "",
        }
        self.started = []

    def set_variables(self, **variables):
        inventory = json.loads(self.inventory.read_text())
        inventory["all"]["vars"] |= variables
        self.inventory.write_text(json.dumps(inventory))

    def spawn(self, *command):
        process = subprocess.Popen(
            [*self.wrapper, *map(str, command)],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.started.append(process)
        return process

    def start(self, *arguments):
        on_hosts = (
            arguments[0] not in ("summary", "report", "compare", "init", "parse", "check-workload")
            and "-i" not in arguments
        )
        return self.spawn(self.program, *arguments, *(["-i", self.inventory] if on_hosts else []))

    def finish(self, process, status=0):
        stdout, stderr = process.communicate(timeout=self.patience_s)
        assert process.returncode == status, stdout + stderr
        assert "Traceback" not in stderr, stderr
        return subprocess.CompletedProcess(process.args, status, stdout, stderr)

    def run(self, *arguments, status=0):
        return self.finish(self.start(*arguments), status)

    def refused(self, *arguments):
        before = set(self.folder.glob("results/*/phases/*"))
        message = self.run(*arguments, status=2).stderr
        assert set(self.folder.glob("results/*/phases/*")) == before
        return message

    def playbook(self, name, status=0, **variables):
        self.environment["ANSIBLE_CONFIG"] = str(REPOSITORY / "ansible.cfg")
        command = ["ansible-playbook", "-i", self.inventory, REPOSITORY / "playbooks" / f"{name}.yml"]
        return self.finish(self.spawn(*command, "-e", json.dumps(variables)), status).stdout

    @property
    def results(self):
        return self.folder / "results" / "latest"

    def summary(self, results=None):
        from ycsb_testbed.analysis.results import open_results

        return open_results(results or self.results).summary()

    def phases(self, results=None):
        return self.summary(results)["phases"]

    def status(self):
        return json.loads(self.run("status", "--format", "json").stdout)

    def close(self):
        for process in self.started:
            process.kill()
            process.communicate()


def state_of(cache, host):
    """The stage and processes of a host's newest job, read where `status` reads them but without its delay."""
    folders = sorted(Path(cache, "jobs").glob(f"*.{host}"), key=os.path.getmtime)
    state = json.loads(procfs.text(folders[-1] / "state.json") or "null") if folders else None
    if not state or (folders[-1] / "out/record.json").exists():
        return {"stage": None, "pids": {}, "done": False}
    pids = {process["kind"]: process["pid"] for process in state["processes"]}
    pids["agent"] = json.loads((folders[-1] / "agent.json").read_text())["pid"]
    is_under_way = re.search(r" [1-9]\d* sec: ", procfs.text(folders[-1] / "out/ycsb.err"))  # a second may be skipped
    return {"stage": state["stage"], "pids": pids, "done": bool(is_under_way)}


def leftovers(*folders):
    """Processes whose command line or directory is within one of these folders."""
    found = []
    for pid in procfs.processes():
        where = " ".join(procfs.arguments(pid))
        with contextlib.suppress(OSError):
            where += os.readlink(f"/proc/{pid}/cwd")
        if any(str(folder) in where for folder in folders):
            found.append(where)
    return found


def local_inventory(folder, cache):
    variables = {
        "ansible_connection": "local",
        "testbed_cache": str(cache),
        "testbed_workdir": str(folder / "the data"),
        "testbed_systems": "lmdb",
        "testbed_settings": {"quiet_window_s": 0.5, "warmup": "off", "warm_client": False},
    }
    groups = {group: {"hosts": {"localhost": None}} for group in ("data", "client")}
    (folder / "hosts.yml").write_text(json.dumps({"all": {"vars": variables, "children": groups}}))
    return folder / "hosts.yml"
