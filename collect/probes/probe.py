"""What a probe may provide."""

from ..phase_view import PhaseView
from ..protocol import Mark


class Probe:
    """Leaves its files in `phase.job.out`, from where they reach the results folder."""

    def __init__(self, phase: PhaseView) -> None:
        self.phase = phase

    def start(self) -> None:
        """Called once the conditions are set, before the system starts."""

    def at(self, mark: Mark) -> None:
        """Called just before YCSB starts, just after it ends, and once the server has settled."""

    def stop(self) -> None:
        """Called once the system has stopped. After a fault, `start` may not have been."""
