"""What a kind of phase must provide, and what it may."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Protocol

from ..child import Child
from ..errors import Problem
from ..link import Link
from ..phase_view import PhaseView
from ..protocol import Settling, Stage, Task
from ..services import Services

# From MakeRoom, Refill and Census. A binding's threads may log more after it.
_GIVING_UP = re.compile("testbed: giving up: (.*)")


class PhaseControl(PhaseView, Protocol):
    """What a kind may have its phase do."""

    home: Path
    link: Link
    services: Services

    def enter(self, stage: Stage) -> None: ...
    def start_system(self, steps: list[Task | None]) -> None: ...
    def launch_ycsb(self, task: Task) -> Child: ...
    def prepare_ycsb(self) -> None: ...
    def run_and_settle(self) -> None: ...
    def catch_up(self) -> None: ...
    def settle(self, window_s: float) -> Settling: ...


class Kind:
    """Each method is called on every host, so each may meet the others at barriers."""

    loaded = False  # it is a load, and every record was inserted and a sample read back

    def __init__(self, phase: PhaseControl) -> None:
        self.phase, self.spec, self.settings = phase, phase.spec, phase.spec["settings"]

    def open_home(self) -> None:
        """Makes the system's folder ready, where this host has one."""
        raise NotImplementedError

    def make_room(self) -> None:
        """Ends the phase if it would harm what somebody else's server holds."""
        self.carry_out(self.spec["make_room"])

    def carry_out(self, task: Task | None) -> None:
        """Every host waits for it."""
        if task:
            helper = self.phase.processes.launch(task)
            self.phase.processes.await_exit(helper)
            if helper.status:
                said = _GIVING_UP.search(helper.output())
                raise Problem(said[1][:400] if said else helper.ending())
        self.phase.link.barrier()

    def read_back(self, task: Task | None) -> bool:
        """False if it is this host's work, and it found a fault."""
        if not task:
            return True
        reader = self.phase.processes.launch(task)
        self.phase.processes.await_exit(reader, self.settings["stall_limit_s"])
        return reader.status == 0

    def before_starting(self) -> None:
        """The data's disk is ready. Only data nodes are called, so this cannot use a barrier."""

    def before_measuring(self) -> None:
        """The system is up."""

    def measure(self) -> None:
        self.phase.run_and_settle()

    def after_settling(self) -> None:
        """The figures are taken, and the system is still up."""

    def after_stopping(self) -> None:
        """The system has stopped in good order."""
