"""The base of the actions in ansible/roles/agent, which are the steps of the playbooks."""

import functools
import gc
import json
import os
import signal
import tarfile
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail, AnsibleConnectionFailure
from ansible.plugins.action import ActionBase

from ycsb_testbed.collect.protocol import Calls
from ycsb_testbed.hosts import agent_bundle
from ycsb_testbed.hosts.inventory import Host, hosts_from, own_variables
from ycsb_testbed.hosts.remote import Unreachable
from ycsb_testbed.model.errors import Failure, Refusal
from ycsb_testbed.model.manifest import Manifest, Phase, PlannedHost, read_manifest
from ycsb_testbed.planning.request import LATEST

Result = dict[str, Any]  # Ansible's

_NO_CHECK_MODE = (
    "--check is not supported: each step needs what the one before it did. "
    "To see what would happen, use `testbed load COUNT --dry-run` or `testbed doctor`."
)

agent_bundle.payload()  # once, and not in each task's own process
# As it exits, ansible-playbook would spend a third of a second on looking for garbage among these.
gc.freeze()


def _end_with_parent() -> None:
    """A worker has its own session, so nothing else ends it when ansible-playbook is killed."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        if os.getpgrp() == os.getpid():
            os.killpg(0, signal.SIGKILL)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class Step(ActionBase):  # type: ignore[misc]
    """A step has an `argument_spec`, and a method `perform` that takes those arguments."""

    argument_spec: dict[str, dict[str, object]] = {}
    works_in_check_mode = False
    perform: Callable[..., Result]

    def run(self, tmp: None = None, task_vars: Mapping[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        if self._task.check_mode and not self.works_in_check_mode:
            raise AnsibleActionFail(_NO_CHECK_MODE)
        self.variables = task_vars or {}
        _, validated = self.validate_argument_spec(self.argument_spec)
        arguments = json.loads(json.dumps(validated))  # as plain values, without Ansible's tags
        _end_with_parent()
        try:
            return {"changed": False, **self.perform(**arguments)}
        except Unreachable as error:
            raise AnsibleConnectionFailure(str(error)) from None
        except (Failure, ValueError) as error:
            raise AnsibleActionFail(str(error)) from None
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    @functools.cached_property
    def hosts(self) -> list[Host]:
        groups, everything = self.variables["groups"], self.variables["hostvars"]
        return hosts_from(groups, {name: own_variables(everything[name]) for name in groups["all"]})

    @functools.cached_property
    def host(self) -> Host:
        name, groups = self.variables["inventory_hostname"], self.variables["group_names"]
        variables = own_variables(self.variables["hostvars"][name])
        return Host(str(name), "data" in groups, "client" in groups, variables)

    @property
    def agent(self) -> Calls:
        """This host's, over Ansible's own connection."""
        return agent_bundle.calls_through(self._call)

    @property
    def results(self) -> Path:
        return Path(self.host.text("testbed_results", default=str(LATEST))).resolve()

    def started_job(self) -> tuple[Manifest, Phase, PlannedHost] | None:
        """The newest started phase on this host, or None if all have been collected."""
        manifest = read_manifest(self.results)
        if started := manifest.in_state("started"):
            host = next(host for host in manifest.hosts if host.name == self.host.name)
            return manifest, started[-1], host
        if manifest.in_state("collected"):
            return None
        raise Refusal(f"No phase has been started in {self.results}. Give -e testbed_count=COUNT.")

    def send_folder(self, source: str, archive: str) -> str:
        """Packs a folder of the controller's into an archive on the node."""
        self.agent.make_folder(path=os.path.dirname(archive))
        with tempfile.NamedTemporaryFile() as packed:
            with tarfile.open(packed.name, "w:gz", compresslevel=1) as tar:
                tar.add(os.path.realpath(source), ".")
            self._transfer_file(packed.name, archive)
        return archive

    def _call(self, call: str, **arguments: object) -> object:
        request = agent_bundle.payload() + agent_bundle.request(call, arguments)
        command = agent_bundle.command(self.host)
        done = self._low_level_execute_command(command, in_data=request, sudoable=False)
        _, began, reply = done["stdout"].partition(agent_bundle.READY)
        if not reply.strip():
            # One that had begun was cut off, and can be asked again.
            fault = Unreachable if began or done["rc"] == 255 else Failure
            raise fault(f"The agent gave no answer (status {done['rc']}). {done['stderr']}")
        answer = json.loads(reply)
        if "problem" in answer:
            raise Failure(answer["problem"])
        return answer["value"]
