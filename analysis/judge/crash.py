"""A crash is not timed. What it loses is a finding, and only a fault of the test-bed spoils it."""

import re
from typing import TYPE_CHECKING

from ycsb_testbed.analysis.judge import integrity
from ycsb_testbed.analysis.judge.history import load_faults
from ycsb_testbed.analysis.kinds.run import Run

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement


def acknowledged(measured: "Measurement") -> int | None:
    """None unless every host got as far as the crash."""
    records = [files.record["crash"] for files in measured.hosts if "crash" in files.record]
    is_whole = len(records) == len(measured.hosts)
    return sum(record["acknowledged"] for record in records) if is_whole else None


def failure_to_reopen(measured: "Measurement") -> str | None:
    """What one of the system's own programs did after the crash, if that ended the check."""
    titles = [(f"the {step.name} ", f"step '{step.name}' ") for step in measured.system.start]
    for files in measured.hosts:
        cause = files.record["cause"] or ""
        if "crash" in files.record and any(map(cause.startswith, titles)):
            return cause
        if hung := re.search(r"^testbed: (no answer.*)", files.head("verify-writes.out"), re.M):
            return f"it gave {hung[1]}"
    return None


class Crash(Run):
    is_timed = False

    def title(self, turn: str, records: str) -> str:
        return f"Crash{turn} on {records}"

    def faults(self, measured: "Measurement", found: list[str]) -> list[str]:
        """`found` says why the phase was cut short, if it was."""
        is_a_finding = failure_to_reopen(measured)
        if found and not is_a_finding:
            return found
        faults = [*integrity.faults(measured), *load_faults(measured)]
        if not acknowledged(measured):
            faults.append("No write was acknowledged before the crash. Give a longer --within.")
        # An in-process store that cannot open may take the read-back's JVM with it.
        if not (is_a_finding or measured.placement.binding_opens_store):
            silent = [files for files in measured.clients if not files.writes_read_back]
            faults += [f"The read-back on {files.host.name} gave no result." for files in silent]
        return faults
