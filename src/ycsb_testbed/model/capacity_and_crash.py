"""What a capacity search or a crash asks, as a phase of the plan holds it."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from ycsb_testbed.model.limits import Limit

DEFAULT_STEP_S, DEFAULT_WITHIN_S = 10, 5
COLD_LEAD_IN_S = 5  # for a client whose JVM is still compiling
LONGEST_WITHIN_S = 300  # the read-back holds every write in memory
CrashKind = Literal["kill", "power"]
CRASH_WORDS: dict[CrashKind, str] = {"kill": "kill", "power": "power cut"}


class Capacity(BaseModel, frozen=True):
    """A search stands in the plan as one phase, and puts each step before itself when it is due."""

    limits: tuple[str, ...]
    step_s: int = DEFAULT_STEP_S
    lead_in_s: int = COLD_LEAD_IN_S  # the start of each step, which is not judged
    search: str | None = None  # in a step: the id of the phase that it came from

    @property
    def forgiven_s(self) -> int:
        """Until then, overdue requests are dropped."""
        return self.lead_in_s - 1

    @property
    def parsed(self) -> list[Limit]:
        return list(map(Limit.parse, self.limits))


class Crash(BaseModel, frozen=True):
    kind: CrashKind = "kill"
    within_s: Annotated[int, Field(ge=1, le=LONGEST_WITHIN_S)] = DEFAULT_WITHIN_S
