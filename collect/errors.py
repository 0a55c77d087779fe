"""What goes wrong on a node: a sentence for the user, and a code for programs."""

from __future__ import annotations

from typing import NamedTuple

from .protocol import CauseCode, ExitRecord

STOPPED = "stopped on request"


class Problem(Exception):
    """Something the user should read.

    The message is the cause, as a sentence without its full stop.
    """

    def __init__(self, message: str, code: CauseCode = "other") -> None:
        super().__init__(message)
        self.code = code


class Cause(NamedTuple):
    """Why a phase is cut short."""

    sentence: str
    code: CauseCode
    peer: str | None = None  # the other host on which it arose

    def write_into(self, record: ExitRecord, own_host: str) -> None:
        record["cause"], record["cause_code"] = self.sentence, self.code
        record["cause_host"] = self.peer or own_host


def cause_of(error: Exception) -> Cause:
    if isinstance(error, Problem):
        return Cause(str(error), error.code)
    said = str(error) if isinstance(error, OSError) else repr(error)
    return Cause(f"the agent failed: {said}", "other")


def was_stopped(record: ExitRecord) -> bool:
    if "cause_code" not in record:  # an earlier release stored only the sentence
        return (record["cause"] or "").endswith(STOPPED)
    return record["cause_code"] == "stopped"
