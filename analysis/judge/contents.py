"""Judges what was read back after a load, and after a run that wrote."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ycsb_testbed.planning.kinds import KINDS

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement


def read_back_faults(measured: "Measurement") -> list[str]:
    found = measured.clients[0].read_back
    if not found or not found["checked"]:
        return ["The read-back after the load gave no result."]
    if not (found["missing"] or found["wrong"] or found["errors"]):
        return []
    return [
        f"Of {found['checked']:,} keys read back after the load, "
        f"{found['missing']:,} were missing, {found['wrong']:,} wrong "
        f"and {found['errors']:,} gave errors, the first being {found['first_bad']}."
    ]


def written_faults(measured: "Measurement") -> Iterator[str]:
    planned = KINDS[measured.phase.kind](measured.manifest, measured.phase)
    for files in measured.clients if planned.keeps_journal else []:
        found = files.writes_read_back
        if not found or (found["errors"] and not found["checked"]):
            yield f"The read-back after the run gave no result on {files.host.name}."
        elif found["first_bad"]:
            yield (
                f"Of {found['checked']:,} keys that the run wrote and read back, "
                f"{found['stale']:,} were stale (an acknowledged write was gone), "
                f"{found['missing']:,} missing, {found['wrong']:,} wrong "
                f"and {found['errors']:,} gave errors, the first being {found['first_bad']}."
            )
