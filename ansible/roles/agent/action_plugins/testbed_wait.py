"""Wait for the running phase. See library/testbed_wait.py."""

from ycsb_testbed.ansible_step import Result, Step
from ycsb_testbed.collect.protocol import Stage
from ycsb_testbed.planning.job_spec import job_folder


class ActionModule(Step):
    argument_spec = {
        "past": {"type": "str", "required": True, "choices": ["measuring", "finished"]},
    }

    def perform(self, past: Stage) -> Result:
        if job := self.started_job():
            self.agent.wait(folder=job_folder(*job), past=past)
        return {}
