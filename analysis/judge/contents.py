"""Judges what was read back after a load, and after a run that wrote."""

from collections.abc import Iterator

from ycsb_testbed.analysis.facts import Finding, invalid
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.planning.kinds import KINDS


def read_back_faults(measured: Measurement) -> list[Finding]:
    found = measured.clients[0].read_back
    if not found or not found["checked"]:
        return [invalid("load-unread")]
    if not (found["missing"] or found["wrong"] or found["errors"]):
        return []
    return [invalid("load-damaged", **found)]


def written_faults(measured: Measurement) -> Iterator[Finding]:
    planned = KINDS[measured.phase.kind](measured.manifest, measured.phase)
    for files in measured.clients if planned.keeps_journal else []:
        found = files.writes_read_back
        if not found or (found["errors"] and not found["checked"]):
            yield invalid("writes-unread", host=files.host.name)
        elif found["first_bad"]:
            yield invalid("writes-damaged", **found)
