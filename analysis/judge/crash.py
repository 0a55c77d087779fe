"""A crash is not timed. What it loses is a result, and only a fault of the test-bed spoils it."""

import re

from ycsb_testbed.analysis.facts import Fact, Finding, fact, invalid
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.judge import integrity
from ycsb_testbed.analysis.judge.history import load_faults


def acknowledged(measured: Measurement) -> int | None:
    """None unless every host got as far as the crash."""
    records = [files.record["crash"] for files in measured.hosts if "crash" in files.record]
    is_whole = len(records) == len(measured.hosts)
    return sum(record["acknowledged"] for record in records) if is_whole else None


def failure_to_reopen(measured: Measurement) -> Fact | None:
    """What one of the system's own programs did after the crash, if that ended the check."""
    ends = {end.host: end for end in measured.early_ends if end.host == end.told_by.host.name}
    for files in measured.hosts:
        end = ends.get(files.host.name)
        if "crash" in files.record and end and end.code == "system-failed":
            return fact("quoted", text=end.text)
        if hung := re.search(r"^testbed: (no answer.*)", files.head("verify-writes.out"), re.M):
            return fact("hung", said=hung[1])
    return None


def faults(measured: Measurement, cut_short: list[Finding]) -> list[Finding]:
    is_a_result = failure_to_reopen(measured)
    if cut_short and not is_a_result:
        return cut_short
    found = [*integrity.faults(measured), *load_faults(measured)]
    if not acknowledged(measured):
        found.append(invalid("nothing-acknowledged"))
    # An in-process store that cannot open may take the read-back's JVM with it.
    if not (is_a_result or measured.placement.binding_opens_store):
        silent = [files for files in measured.clients if not files.writes_read_back]
        found += [invalid("crash-unread", host=files.host.name) for files in silent]
    return found
