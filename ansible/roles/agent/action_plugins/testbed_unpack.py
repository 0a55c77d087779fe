"""Copy shipped sources to the node. See library/testbed_unpack.py."""

from ycsb_testbed.ansible_step import Result, Step
from ycsb_testbed.planning import sources


class ActionModule(Step):
    argument_spec = {
        "name": {"type": "str", "required": True, "choices": ["kvnode", "bindings"]},
        "folder": {"type": "str", "required": True},
    }

    def perform(self, name: str, folder: str) -> Result:
        return {"changed": self.agent.unpack(folder=folder, files=sources.files_of(name))}
