"""What a kind of phase must provide, and what it may."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..errors import Problem

if TYPE_CHECKING:
    from ..phase import Phase


class Kind:
    """Each method is called on every host, so each may meet the others at barriers."""

    def __init__(self, phase: Phase) -> None:
        self.phase, self.spec = phase, phase.spec

    def open_home(self) -> None:
        """Makes the system's folder ready, where this host has one."""
        raise NotImplementedError

    def make_room(self) -> None:
        """Ends the phase if it would harm what somebody else's server holds."""
        if task := self.spec["make_room"]:
            looking = self.phase.processes.launch(task)
            self.phase.processes.await_exit(looking)
            if looking.status:
                raise Problem(looking.last_line[:400] or looking.ending())
        self.phase.link.barrier()

    def before_starting(self) -> None:
        """The data's disk is ready. Only data nodes are called, so this cannot use a barrier."""

    def before_measuring(self) -> None:
        """The system is up."""

    def measure(self) -> None:
        self.phase.run_and_settle()

    def after_settling(self) -> None:
        """The figures are taken, and the system is still up."""
