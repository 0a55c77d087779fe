"""Decides whether to believe a phase: from counts and records, never from YCSB's exit status."""

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ycsb_testbed.analysis.figures import interruptions, settling
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.figures.steady_state import SHORTEST_WARNED_S
from ycsb_testbed.analysis.judge import contamination, history, integrity, plausibility, rehearsal
from ycsb_testbed.analysis.judge import slowdowns as findings
from ycsb_testbed.analysis.judge.contents import read_back_faults
from ycsb_testbed.collect.procfs import IN_MEMORY
from ycsb_testbed.model.units import format_bytes
from ycsb_testbed.planning.access import BATCH

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

_OVERCHARGE_SHARE, _LEAST_OVERCHARGE_BYTES = 0.05, 1 << 20
_LONGEST_LATENCY_S = 2**31 // 10**6


def _causes(measured: "Measurement") -> list[str]:
    """What the agents said ended the phase. One that only heard it from another adds nothing."""
    names = [files.host.name for files in measured.hosts]
    causes: dict[str, str] = {}
    for files in measured.hosts:
        if cause := files.record["cause"]:
            origin, _, told = cause.partition(": ")
            origin, told = (origin, told) if origin in names else (files.host.name, cause)
            if origin == files.host.name or origin not in causes:
                stage = files.record.get("stage")
                causes[origin] = f"On {origin}{f', while {stage}' if stage else ''}: {told}."
    # The host that noticed another's death knows less than that host's own record does.
    return sorted(causes.values(), key=lambda cause: "went away" in cause)


def _why_cut_short(measured: "Measurement") -> list[str]:
    if not (causes := _causes(measured)):
        return []
    if measured.clients[0].read_back:
        causes += read_back_faults(measured)
    for results in {kept for files in measured.servers if (kept := files.record.get("kept"))}:
        command = f"testbed run COUNT --results {shlex.quote(results)}"
        causes.append(f"The earlier database is kept: `{command}`.")
    return causes


def _failures(measured: "Measurement", summary: PhaseSummary, trouble: str) -> Iterator[str]:
    """Operations that failed, or that are missing from the histogram logs."""
    for name, codes in measured.returns.items():
        for code, count in codes.items():
            which = f"{count:,} of {codes.total():,} {name} operations"
            if code == "NOT_FOUND":
                yield f"{which} did not find their key (NOT_FOUND): keys are missing.{trouble}"
            elif code != "OK":
                yield f"{which} failed with {code}.{trouble}"
        logged = summary.latency[name].count if name in summary.latency else 0
        if logged != codes["OK"]:
            held = f"{logged:,} {name} latencies"
            yield f"The histogram logs hold {held}, but YCSB counted {codes['OK']:,}."


def _client_faults(measured: "Measurement", summary: PhaseSummary, trouble: str) -> Iterator[str]:
    threads = int(measured.phase.properties["threadcount"])
    with_work = min(threads, (measured.phase.operations or 0) // len(measured.clients))
    for files in measured.clients:
        # A time limit excuses a short count, and a last batch is written after it is counted. So
        # the threads that reached their end are counted.
        ended = files.auxiliary("CLEANUP")
        must_end = measured.reached_time_limit(summary) or BATCH in measured.phase.properties
        if must_end and ended < with_work:
            yield f"Only {ended} of YCSB's {threads} threads ran to the end.{trouble}"
        if corrupt := files.auxiliary("VERIFY", "failed"):
            yield f"{corrupt:,} records failed YCSB's data integrity check."


def _miscounts(measured: "Measurement", summary: PhaseSummary) -> Iterator[str]:
    clients = measured.clients
    if silent := [files for files in clients if not files.ycsb]:
        for files in silent:
            yield f"YCSB on {files.host.name} left no whole summary.{files.first_trouble()}"
        return
    trouble = next(filter(None, (files.first_trouble() for files in clients)), "")
    if shortfall := measured.kind.shortfall(measured, summary):
        yield shortfall + trouble
    yield from _failures(measured, summary, trouble)
    yield from _client_faults(measured, summary, trouble)
    yield from measured.unreadable
    counts_agree = summary.operations == measured.phase.operations and not summary.failed
    for files in clients:
        if counts_agree and files.ycsb and files.ycsb["outcome"] == "reject":
            yield f"YCSB's summary on {files.host.name} cannot be trusted: {files.ycsb['message']}"


def _faults(measured: "Measurement", summary: PhaseSummary) -> list[str]:
    if measured.phase.state == "skipped":
        return ["Not measured, because its load is invalid."]
    if not measured.kind.is_timed:
        return measured.kind.faults(measured, _why_cut_short(measured))
    if causes := _why_cut_short(measured):
        return causes
    found = list(_miscounts(measured, summary))
    for reader in measured.readers:
        found += reader.faults(measured, summary)
    found += integrity.faults(measured)
    return measured.kind.faults(measured, found)


def _doubts(measured: "Measurement", summary: PhaseSummary, impossible: list[str]) -> Iterator[str]:
    phase = measured.phase
    if summary.settled is False:
        yield (
            f"The server did not settle within {phase.settings.settle_timeout_s:g} s "
            "(settle_timeout_s), so its settle time and write amplification are unknown."
        )
    yield from measured.kind.doubts(measured)
    if phase.warmup_reads and (done := measured.clients[0].warmup_reads()) != phase.warmup_reads:
        yield (
            f"The warm-up made {done:,} of its {phase.warmup_reads:,} reads, "
            "so the run began colder than the others."
        )
    if summary.steadiness and summary.steadiness.longest_stall_s >= _LONGEST_LATENCY_S:
        longest = f"{_LONGEST_LATENCY_S:,} s"
        yield f"YCSB cannot hold a latency over {longest}, so the maximum is too low."
    yield from rehearsal.doubts(measured)
    yield from history.doubts(measured)
    raised = [doubt for reader in measured.readers for doubt in reader.doubts(measured, summary)]
    yield from dict.fromkeys(raised)
    yield from impossible
    yield from interruptions.doubts(measured.interruptions)
    yield from contamination.doubts(measured, summary)


def _disk_warnings(measured: "Measurement") -> Iterator[str]:
    for file_system in sorted({files.file_system or "" for files in measured.servers}):
        if file_system in IN_MEMORY:
            yield "The data was on tmpfs, so there are no disk figures."
        elif file_system not in ("", *plausibility.COUNTS_WRITES):
            yield (
                f"The data was on {file_system}, where the server's own counts may differ from "
                "what the disk read and wrote. "
                "For disk figures and write amplification, use ext4 or XFS."
            )
    for files in measured.servers:
        charged = files.change("server_write_bytes", "settled") or 0
        written = files.write_bytes or 0
        if charged - written > max(_LEAST_OVERCHARGE_BYTES, _OVERCHARGE_SHARE * written):
            yield (
                f"On {files.host.name} the kernel charged the server with {format_bytes(charged)} "
                f"of writes, but its data's disk wrote {format_bytes(written)}. "
                "The totals are the disk's; the timeline is the charge."
            )


def _of_the_files(measured: "Measurement") -> Iterator[str]:
    for files in measured.hosts:
        yield from (f"On {files.host.name}: {note}." for note in files.record.get("notes", []))
    yield from integrity.warnings(measured)


def _warnings(measured: "Measurement", summary: PhaseSummary) -> Iterator[str]:
    yield from _of_the_files(measured)
    if measured.hosts[0].record.get("checked_load"):
        yield (
            "Its load is invalid as a measurement, "
            "so the database was settled and read back before this run."
        )
    yield from settling.warnings(measured)
    if not measured.has_server and summary.runtime_s:
        yield (
            "The test-bed started no server, "
            "so the server's CPU time, I/O and settling are unknown."
            + " Nor can other busy programs be told from it. --set pid=NUMBER measures its process."
            * (not measured.placement.is_managed)
        )
    yield from _disk_warnings(measured)
    for reader in measured.readers:
        yield from reader.warnings(measured, summary)
    is_long_run = measured.kind.follows_mix and len(measured.throughput) >= SHORTEST_WARNED_S
    if is_long_run and summary.steady_from_s is None and measured.phase.is_compared:
        yield (
            "Its rate never reached a steady state, so its mean depends on how long it ran. "
            "Run for longer."
        )
    yield from rehearsal.warnings(measured, summary)


def judge_untimed(measured: "Measurement", summary: PhaseSummary) -> None:
    summary.reasons = _faults(measured, summary)
    summary.verdict = "invalid" if summary.reasons else "valid"
    summary.warnings = list(_of_the_files(measured))


def judge(measured: "Measurement", summary: PhaseSummary) -> None:
    """Withholds the figures that cannot be true, and sets the verdict, reasons and warnings."""
    impossible = plausibility.withhold_impossible(measured, summary)
    faults = _faults(measured, summary)
    doubts = [] if faults else list(_doubts(measured, summary, impossible))
    summary.verdict = "invalid" if faults else "suspect" if doubts else "valid"
    summary.reasons = [*faults, *doubts, *findings.in_words(measured, summary.steadiness)]
    summary.warnings = list(_warnings(measured, summary))
