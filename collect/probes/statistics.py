"""The output of a description's `statistics` commands, such as mdb_stat."""

from .probe import Probe


class Statistics(Probe):
    def stop(self) -> None:
        phase = self.phase
        for task in phase.spec["statistics"] if phase.has_database else []:
            child = phase.processes.launch(task)
            try:
                phase.processes.await_exit(child, phase.spec["settings"]["ready_timeout_s"])
            finally:
                child.stop(0)
