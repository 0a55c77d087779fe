"""What this package needs from whoever called it, since it neither prints nor analyses."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from ycsb_testbed.model.manifest import LoadState, Manifest, Phase
from ycsb_testbed.planning.capacity_search import StepOutcome
from ycsb_testbed.planning.rounds import RoundsSoFar, Series

# Given a results folder, its manifest and a run.
Judge = Callable[[Path, Manifest, Phase], LoadState]
# The same for a phase that is over: why it is invalid, or nothing.
Faults = Callable[[Path, Manifest, Phase], str]
# The same for a capacity search: what came of its steps so far.
StepOutcomes = Callable[[Path, Manifest, Phase], list[StepOutcome]]
# Given a results folder and some of its rounds.
LookAtRounds = Callable[[Path, Series], RoundsSoFar]


class User(Protocol):
    """A person at a terminal, a script, or a playbook."""

    def say(self, message: str, style: str = "") -> None:
        """News of what is happening."""

    def warn(self, message: str) -> None: ...

    def show(self, line: str) -> None:
        """Output that was asked for, such as a dry run's."""

    def show_plan(self, phases: list[Phase]) -> None: ...

    def confirm(self, question: str, default: bool, unattended: bool = True) -> bool:
        """`unattended` is the answer where there is nobody to ask."""

    def password(self, prompt: str) -> str | None:
        """None where there is nobody to ask."""

    def release(self, results: Path, news: str) -> None:
        """From here on the work needs nobody, and a detached command may give its terminal back."""
