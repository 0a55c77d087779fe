"""Bring finished phases' files into the results folder. See library/testbed_collect.py."""

from ycsb_testbed.analysis.for_plans import faults_of
from ycsb_testbed.ansible_step import Result, Step
from ycsb_testbed.hosts import transfer
from ycsb_testbed.hosts.remote import nodes_of
from ycsb_testbed.model.errors import Failure
from ycsb_testbed.model.manifest import read_manifest


class ActionModule(Step):
    argument_spec = {
        "judge": {"type": "bool", "default": True},
    }

    def perform(self, judge: bool) -> Result:
        manifest = read_manifest(self.results)
        phases = manifest.in_state("started")
        with nodes_of(self.hosts) as nodes:
            for phase in phases:
                transfer.collect(self.results, manifest, phase, nodes)
        for phase in phases if judge else []:
            if faults := faults_of(self.results, manifest, phase):
                raise Failure(f"{phase.title} is invalid: {faults}")
        return {"changed": bool(phases)}
