"""The Ansible actions of the `agent` role. They talk to the node agent over Ansible's own connection."""

import contextlib
import functools
import gc
import json
import os
import signal
import tarfile
import tempfile
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail, AnsibleConnectionFailure
from ansible.plugins.action import ActionBase

from ycsb_testbed.hosts import agent_bundle as agent
from ycsb_testbed.hosts import provisioning, transfer
from ycsb_testbed.hosts.inventory import Host, hosts_from, own_variables, split_names
from ycsb_testbed.hosts.remote import Unreachable, nodes_of
from ycsb_testbed.model.errors import Failure, Refusal
from ycsb_testbed.model.manifest import read_manifest
from ycsb_testbed.model.quantities import parse_count
from ycsb_testbed.planning import sources
from ycsb_testbed.planning.job_spec import JobSpec, job_folder
from ycsb_testbed.planning.plan import Planner, choose_systems, new_manifest
from ycsb_testbed.planning.request import LATEST, Options
from ycsb_testbed.running import admit as experiment
from ycsb_testbed.running import controller_state as private
from ycsb_testbed.running.carry_out import driving, faults_of
from ycsb_testbed.running.databases import Database

Result = dict[str, Any]

# ansible-playbook would spend a third of a second, as it exits, on looking for garbage among what it has imported.
gc.freeze()


def _end_with_parent() -> None:
    """A worker has its own session, so nothing else ends it when ansible-playbook is killed."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os.killpg(0, signal.SIGKILL) if os.getpgrp() == os.getpid() else os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class Testbed(ActionBase):  # type: ignore[misc]
    """`do` names one of the `do_` methods, and the task's other arguments are that method's."""

    _supports_check_mode = False

    def run(self, tmp: None = None, task_vars: Mapping[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        self.variables = task_vars or {}
        arguments = json.loads(json.dumps(self._task.args))
        _end_with_parent()
        try:
            return {"changed": False, **getattr(self, f"do_{arguments.pop('do')}")(**arguments)}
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

    @property
    def host(self) -> Host:
        return next(host for host in self.hosts if host.name == self.variables["inventory_hostname"])

    @property
    def results(self) -> Path:
        return Path(self.host.text("testbed_results", default=str(LATEST))).resolve()

    def call(self, call: str, **arguments: Any) -> Any:
        request = agent.payload() + agent.request(call, arguments)
        done = self._low_level_execute_command(agent.command(self.host), in_data=request, sudoable=False)
        reply = done["stdout"].partition(agent.READY)[2].strip()
        if not reply:
            # One that had begun was cut off, and can be asked again.
            fault = Unreachable if agent.READY in done["stdout"] or done["rc"] == 255 else Failure
            raise fault(f"The agent gave no answer (status {done['rc']}). {done['stderr']}")
        if "problem" in (answer := json.loads(reply)):
            raise Failure(answer["problem"])
        return answer["value"]

    def do_survey(self) -> Result:
        host = self.host
        (cache,) = self.call("absolute", paths=[host.cache])
        systems = choose_systems(host.systems, host.prefixes)
        needs = provisioning.needs(host, cache, systems, host.text("testbed_build_file") or None)
        return {**needs, "missing_packages": self.call("missing_packages", packages=needs["packages"])}

    def do_unpack(self, name: str, folder: str) -> Result:
        return {"changed": self.call("unpack", folder=folder, files=sources.files_of(name))}

    def do_stamp(self, stamp: dict[str, Any]) -> Result:
        return {"changed": not self.call("provisioned", **stamp, record=True)}

    def do_prefix(self, source: str, link: str, required: list[str]) -> Result:
        """Links to the prefix where the node has it, and to a copy of the controller's where it does not."""
        target, archive = source, None
        if not self.call("exists", path=source):
            if not os.path.isdir(source):
                raise Failure(f"There is no prefix {source}, on the node or on the controller.")
            listing = [
                (str(path), path.lstat().st_size, path.lstat().st_mtime) for path in sorted(Path(source).rglob("*"))
            ]
            target = f"{link}-{sources.digest(listing)}"
            if not self.call("exists", path=target):
                self.call("make_folder", path=os.path.dirname(link))
                archive = f"{target}.tar.gz"
                with tempfile.NamedTemporaryFile() as packed:
                    with tarfile.open(packed.name, "w:gz", compresslevel=1) as tar:
                        tar.add(os.path.realpath(source), ".")
                    self._transfer_file(packed.name, archive)
        changed = self.call("link_prefix", link=link, target=target, archive=archive)
        if problems := self.call("prefix_problems", prefix=link, required=required):
            raise Failure(f"The prefix {source} is not usable: {'; '.join(problems)}.")
        return {"changed": changed}

    def do_plan(self, kind: str, count: str | int) -> Result:
        """What `testbed load` and `testbed run` do before they call the playbooks, for one system."""
        host = self.host
        given = Path(host.text("testbed_results")) if host.text("testbed_results") else None
        options = Options(
            inventory=Path(self.variables["ansible_inventory_sources"][0]),
            results=given,
            systems=[host.text("testbed_system", default=host.systems[0])],
            files=list(map(Path, split_names(host.text("testbed_workload")))),
            properties=host.table("testbed_properties"),
            memory=host.text("testbed_memory") or None,
            yes=True,  # a task cannot ask
        )
        with nodes_of(self.hosts) as nodes, contextlib.ExitStack() as held:
            if kind == "run":
                results = self.results
                options.settings = host.table("testbed_settings")
                read_manifest(results)
                held.enter_context(driving(results))
                manifest = read_manifest(results)
                for finished in manifest.in_state("started"):  # its verdict decides whether a run may follow
                    transfer.collect(results, manifest, finished, nodes)
                planner = experiment.plan_runs(results, manifest, options, nodes, parse_count(count))
                phases = experiment.check(planner, nodes)
            else:
                planner = Planner(new_manifest(options, nodes), options)
                planner.loads(parse_count(count))
                phases = experiment.check(planner, nodes)
                results = experiment.new_folder(planner.manifest, given)
            phases[0].state = "started"
            experiment.commit(planner, results)
        private.remember(results)
        return {"changed": True, "results_folder": str(results)}

    def do_job(self, past: str | None = None) -> Result:
        """Starts the newest started phase on this host, or joins it, and waits until it is past a stage."""
        manifest = read_manifest(self.results)
        if not manifest.in_state("started"):
            if manifest.in_state("collected"):
                return {}
            raise Refusal(f"No phase has been started in {self.results}. Give -e testbed_count=COUNT.")
        phase = manifest.in_state("started")[-1]
        host = next(host for host in manifest.hosts if host.name == self.host.name)
        if past:
            self.call("wait", folder=job_folder(manifest, phase, host), past=past)
            return {}
        arguments = JobSpec(manifest, phase, host).arguments(self.results, private.secrets_of(manifest, phase))
        return {"changed": self.call("start", **arguments)}

    def do_collect(self, judge: bool) -> Result:
        manifest = read_manifest(self.results)
        phases = manifest.in_state("started")
        with nodes_of(self.hosts) as nodes:
            for phase in phases:
                transfer.collect(self.results, manifest, phase, nodes)
        for phase in phases if judge else []:
            if faults := faults_of(self.results, manifest, phase):
                raise Failure(f"{phase.title} is invalid: {faults}")
        return {"changed": bool(phases)}

    def do_teardown(self, remove: str | list[str] | None) -> Result:
        systems = _systems_to_remove(remove)
        cache, workdir, experiment_id = self.host.cache, self.host.workdir, None
        collected, discarded = [], []
        named = bool(self.host.text("testbed_results"))
        if (self.results / "manifest.json").exists() or (named and systems != []):
            manifest = read_manifest(self.results)
            over = manifest.in_state("collected", "skipped")
            collected = [manifest.job_id(phase.id) for phase in manifest.in_state("collected")]
            discarded = [manifest.job_id(phase.load) for phase in over if phase.discard]
            experiment_id = manifest.id if named else None
            for host in manifest.hosts:
                if named and host.name == self.host.name:
                    cache, workdir = host.cache, host.workdir
        changed = self.call(
            "teardown", cache=cache, workdir=workdir, experiment=experiment_id, collected=collected, discarded=discarded
        )
        for home in self.call("homes", workdir=workdir) if systems != [] else []:
            if Database(self.host.name, **home).belongs_to(systems, experiment_id):
                self.call("remove", home=home["path"])
                changed = True
        return {"changed": changed}


def _systems_to_remove(remove: object) -> list[str] | None:
    """None stands for all, and only the word `all` does."""
    if not remove:
        return []
    names = split_names(",".join(map(str, remove)) if isinstance(remove, list) else str(remove))
    if not names:
        raise Refusal(f"testbed_remove={remove!r} names no system. Give names with commas between, or all.")
    return None if names == ["all"] else names
