"""Note that the host is provisioned. See library/testbed_stamp.py."""

from ycsb_testbed.ansible_step import Result, Step
from ycsb_testbed.collect.protocol import Stamp


class ActionModule(Step):
    argument_spec = {
        "stamp": {"type": "dict", "required": True},
    }

    def perform(self, stamp: Stamp) -> Result:
        return {"changed": not self.agent.provisioned(stamp=stamp, record=True)}
