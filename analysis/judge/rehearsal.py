"""Whether YCSB's JVM had compiled its code before it was timed, from rehearsal.json."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

FILE = "rehearsal.json"
_COLD_MATTERS_UNDER_S = 60  # compiling takes a few seconds


def _everywhere(measured: "Measurement", what: str) -> bool:
    return all((files.intact_json(FILE) or {}).get(what) for files in measured.clients)


def _is_short(measured: "Measurement") -> bool:
    return 0 < (measured.runtime_s or 0) < _COLD_MATTERS_UNDER_S


def doubts(measured: "Measurement") -> Iterator[str]:
    is_asked = measured.phase.settings.warm_client
    if is_asked and _is_short(measured) and not _everywhere(measured, "finished"):
        yield "The rehearsal ran out of time, so YCSB's JVM was still compiling as it was timed."


def warnings(measured: "Measurement", summary: PhaseSummary) -> Iterator[str]:
    is_asked, runtime_s = measured.phase.settings.warm_client, summary.runtime_s
    if runtime_s and runtime_s < 1:
        what = "too short to give a steady rate" if is_asked else "mostly the JVM warming up"
        yield f"YCSB ran for only {runtime_s:.1f} s, which is {what}."
    elif is_asked and _is_short(measured) and not _everywhere(measured, "with_binding"):
        yield (
            "Its binding cannot be rehearsed, so the JVM compiled some of it as it was timed. "
            "Measure for a minute or more."
        )
