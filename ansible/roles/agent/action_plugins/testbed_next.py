"""Wait for the testbed command's word. See library/testbed_next.py."""

from ycsb_testbed.ansible_step import Result, Step


class ActionModule(Step):
    argument_spec = {
        "pipe": {"type": "str", "required": True},
    }

    def perform(self, pipe: str) -> Result:
        with open(pipe, "rb", buffering=0) as words:
            return {"failed": not words.read(1)}  # the command has gone
