"""Whether a phase ran to its end, did the planned work, and reads back as it was written."""

from collections.abc import Iterator

from ycsb_testbed.analysis.facts import Finding, invalid
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.read.phase_files import EarlyEnd
from ycsb_testbed.planning.access import BATCH
from ycsb_testbed.planning.kinds import kind_of


def read_back_faults(measured: Measurement) -> list[Finding]:
    found = measured.clients[0].read_back
    if not found or not found["checked"]:
        return [invalid("load-unread")]
    if not (found["missing"] or found["wrong"] or found["errors"]):
        return []
    return [invalid("load-damaged", **found)]


def written_faults(measured: Measurement) -> Iterator[Finding]:
    planned = kind_of(measured.manifest, measured.phase)
    for files in measured.clients if planned.keeps_journal else []:
        found = files.writes_read_back
        if not found or (found["errors"] and not found["checked"]):
            yield invalid("writes-unread", host=files.host.name)
        else:
            if found.get("undeleted"):
                yield invalid("deletes-dropped", **found)
            if found["stale"] or found["missing"] or found["wrong"] or found["errors"]:
                yield invalid("writes-damaged", **found)


def why_cut_short(measured: Measurement) -> list[Finding]:
    """What the agents said ended the phase. One that only heard it from another adds nothing."""
    ends: dict[str, EarlyEnd] = {}
    for end in measured.early_ends:
        if end.host == end.told_by.host.name or end.host not in ends:
            ends[end.host] = end
    found = []
    # The host that noticed another's death knows less than that host's own record does.
    for code, host, text, files in sorted(ends.values(), key=lambda end: end.code == "peer-lost"):
        stage = files.record.get("stage")
        found.append(invalid("cut-short", host=host, stage=stage, cause=text, cause_code=code))
    if not found:
        return []
    if measured.clients[0].read_back:
        found += read_back_faults(measured)
    kept = {folder for files in measured.servers if (folder := files.record.get("kept"))}
    return found + [invalid("earlier-database-kept", results=folder) for folder in kept]


def _shortfall(measured: Measurement, summary: PhaseSummary, said: str) -> Iterator[Finding]:
    planned = measured.phase.operations
    if measured.kind.fills_database and summary.succeeded != planned:
        yield invalid("load-short", done=summary.succeeded, planned=planned, said=said)
    elif summary.operations != planned and not measured.reached_time_limit(summary):
        yield invalid("run-short", done=summary.operations, planned=planned, said=said)


def _failures(measured: Measurement, summary: PhaseSummary, said: str) -> Iterator[Finding]:
    """Operations that failed, or that are missing from the histogram logs."""
    for name, codes in measured.returns.items():
        for code, count in codes.items():
            which = {"count": count, "of": codes.total(), "operation": name, "said": said}
            if code == "NOT_FOUND":
                yield invalid("keys-missing", **which)
            elif code != "OK":
                yield invalid("operations-failed", **which, status=code)
        logged = summary.latency[name].count if name in summary.latency else 0
        if logged != codes["OK"]:
            yield invalid("latencies-miscounted", operation=name, logged=logged, done=codes["OK"])


def _client_faults(measured: Measurement, summary: PhaseSummary, said: str) -> Iterator[Finding]:
    threads = int(measured.phase.properties["threadcount"])
    with_work = min(threads, (measured.phase.operations or 0) // len(measured.clients))
    for files in measured.clients:
        # A time limit excuses a short count, and a last batch is written after it is counted. So
        # the threads that reached their end are counted.
        ended = files.auxiliary("CLEANUP")
        must_end = measured.reached_time_limit(summary) or BATCH in measured.phase.properties
        if must_end and ended < with_work:
            yield invalid("threads-lost", ended=ended, threads=threads, said=said)
        if corrupt := files.auxiliary("VERIFY", "failed"):
            yield invalid("values-corrupt", records=corrupt)


def miscounts(measured: Measurement, summary: PhaseSummary) -> Iterator[Finding]:
    clients = measured.clients
    if silent := [files for files in clients if not files.ycsb]:
        for files in silent:
            yield invalid("summary-missing", host=files.host.name, said=files.first_error())
        return
    said = next(filter(None, (files.first_error() for files in clients)), "")
    for check in (_shortfall, _failures, _client_faults):
        yield from check(measured, summary, said)
    yield from (invalid("histogram-unreadable", problem=why) for why in measured.unreadable)
    counts_agree = summary.operations == measured.phase.operations and not summary.failed
    for files in clients:
        if counts_agree and files.ycsb and files.ycsb["outcome"] == "reject":
            yield invalid("summary-rejected", host=files.host.name, problem=files.ycsb["message"])
