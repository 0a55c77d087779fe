"""Start the planned phase, or join it. See library/testbed_start.py."""

from ycsb_testbed.ansible_step import Result, Step
from ycsb_testbed.planning.job_spec import JobPlan
from ycsb_testbed.running import controller_state


class ActionModule(Step):
    def perform(self) -> Result:
        if not (job := self.started_job()):
            return {}
        manifest, phase, _ = job
        plan = JobPlan(*job, controller_state.experiment_secret(manifest))
        order = plan.order(self.results, controller_state.secrets_of(manifest, phase))
        return {"changed": self.agent.start(order=order)}
