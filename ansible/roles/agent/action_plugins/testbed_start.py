"""Start the planned phase, or join it. See library/testbed_start.py."""

from ycsb_testbed.ansible_step import Result, Step
from ycsb_testbed.planning import sources, traces
from ycsb_testbed.planning.job_spec import JobPlan
from ycsb_testbed.running import controller_state
from ycsb_testbed.ycsb.workload_keys import TRACE


class ActionModule(Step):
    def perform(self) -> Result:
        if not (job := self.started_job()):
            return {}
        manifest, phase, host = job
        if TRACE in phase.properties and host in manifest.ycsb_hosts(phase):
            self._send_trace(phase.properties[TRACE], host.cache)
        plan = JobPlan(*job, controller_state.experiment_secret(manifest))
        order = plan.order(self.results, controller_state.secrets_of(manifest, phase))
        return {"changed": self.agent.start(order=order)}

    def _send_trace(self, name: str, cache: str) -> None:
        target = traces.folder_in(cache, name)
        if not self.agent.exists(path=target):
            source = traces.folder_in(sources.controllers_cache(), name)
            self.agent.extract(archive=self.send_folder(source, f"{target}.tar.gz"), target=target)
