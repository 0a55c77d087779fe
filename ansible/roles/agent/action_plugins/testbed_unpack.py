"""Copy shipped sources to the node. See library/testbed_unpack.py."""

from ycsb_testbed.ansible_step import Result, Step
from ycsb_testbed.collect.conditions import CONDITIONS
from ycsb_testbed.planning import sources

_PROGRAMS = [condition.program for condition in CONDITIONS if condition.program]


class ActionModule(Step):
    argument_spec = {
        "name": {"type": "str", "required": True, "choices": ["kvnode", "bindings", *_PROGRAMS]},
        "folder": {"type": "str", "required": True},
    }

    def perform(self, name: str, folder: str) -> Result:
        return {"changed": self.agent.unpack(folder=folder, files=sources.files_of(name))}
