"""Whether YCSB's JVM had compiled its code before it was timed, from rehearsal.json."""

from collections.abc import Iterator

from ycsb_testbed.analysis.facts import Finding, note, suspect
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary

FILE = "rehearsal.json"
_COLD_MATTERS_UNDER_S = 60  # compiling takes a few seconds


def _everywhere(measured: Measurement, what: str) -> bool:
    return all((files.intact_json(FILE) or {}).get(what) for files in measured.clients)


def _is_short(measured: Measurement) -> bool:
    return 0 < (measured.runtime_s or 0) < _COLD_MATTERS_UNDER_S


def rehearsal_doubts(measured: Measurement) -> Iterator[Finding]:
    is_asked = measured.phase.settings.warm_client
    if is_asked and _is_short(measured) and not _everywhere(measured, "finished"):
        yield suspect("rehearsal-unfinished")


def warnings(measured: Measurement, summary: PhaseSummary) -> Iterator[Finding]:
    is_asked, runtime_s = measured.phase.settings.warm_client, summary.runtime_s
    if runtime_s and runtime_s < 1:
        yield note("very-short", runtime_s=runtime_s, rehearsed=bool(is_asked))
    elif is_asked and _is_short(measured) and not _everywhere(measured, "with_binding"):
        yield note("binding-not-rehearsed")
