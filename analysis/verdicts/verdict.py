"""Whether to believe a phase. It is decided from counts and records, never from YCSB's exit status."""

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ycsb_testbed.analysis.figures import interruptions, settling
from ycsb_testbed.analysis.verdicts import contamination, findings, history, integrity, plausibility
from ycsb_testbed.collect.procfs import IN_MEMORY
from ycsb_testbed.model.units import format_bytes

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

_OVERCHARGE_SHARE, _LEAST_OVERCHARGE_BYTES = 0.05, 1 << 20
_LONGEST_LATENCY_S = 2**31 // 10**6


def _causes(measured: "Measurement") -> list[str]:
    """What the agents said ended the phase. A host that only heard of it from another adds nothing."""
    names, causes = [files.host.name for files in measured.hosts], {}
    for files in measured.hosts:
        if cause := files.record["cause"]:
            origin, _, told = cause.partition(": ")
            origin, told = (origin, told) if origin in names else (files.host.name, cause)
            if origin == files.host.name or origin not in causes:
                stage = files.record.get("stage")
                causes[origin] = f"On {origin}{f', while {stage}' if stage else ''}: {told}."
    # The host that noticed another's death knows less than that host's own record does.
    return sorted(causes.values(), key=lambda cause: "went away" in cause)


def _miscounts(measured: "Measurement", summary: dict[str, Any]) -> Iterator[str]:
    phase, clients = measured.phase, measured.clients
    if silent := [files for files in clients if not files.ycsb]:
        yield from (f"YCSB on {files.host.name} left no whole summary.{files.first_trouble()}" for files in silent)
        return
    trouble = next(filter(None, (files.first_trouble() for files in clients)), "")
    done, planned = summary["operations"] - summary["failed"], phase.operations
    limit_s = int(phase.properties.get("maxexecutiontime", 0))
    timed_out = phase.kind == "run" and 0 < limit_s <= summary["runtime_s"] and done
    if phase.kind == "load" and done != planned:
        yield f"The load is short: it inserted {done:,} of {planned:,} records.{trouble}"
    elif summary["operations"] != planned and not timed_out:
        yield f"The run is short: it did {summary['operations']:,} of {planned:,} operations.{trouble}"
    for name, codes in measured.returns.items():
        for code, count in codes.items():
            if code != "OK":
                what = (
                    "did not find their key (NOT_FOUND): keys are missing"
                    if code == "NOT_FOUND"
                    else f"failed with {code}"
                )
                yield f"{count:,} of {codes.total():,} {name} operations {what}.{trouble}"
        logged = summary["latency"].get(name, {}).get("count", 0)
        if logged != codes["OK"]:
            yield f"The histogram logs hold {logged:,} {name} latencies, but YCSB counted {codes['OK']:,}."
    for files in clients:
        # A time limit excuses a short count, so the threads that reached their end are counted too.
        threads, ended = int(phase.properties["threadcount"]), files.auxiliary("CLEANUP")
        if timed_out and ended < min(threads, (planned or 0) // len(clients)):
            yield f"Only {ended} of YCSB's {threads} threads ran to the end.{trouble}"
        if corrupt := files.auxiliary("VERIFY", "failed"):
            yield f"{corrupt:,} records failed YCSB's data integrity check."
    yield from measured.unreadable
    for files in clients:
        if (
            files.ycsb
            and files.ycsb["outcome"] == "reject"
            and summary["operations"] == planned
            and not summary["failed"]
        ):
            yield f"YCSB's summary on {files.host.name} cannot be trusted: {files.ycsb['message']}"


def _unread(measured: "Measurement") -> Iterator[str]:
    found = measured.clients[0].read_back
    if not found or not found["checked"]:
        yield "The read-back after the load gave no result."
    elif found["missing"] or found["wrong"] or found["errors"]:
        yield (
            f"Of {found['checked']:,} keys read back after the load, {found['missing']:,} were missing, "
            f"{found['wrong']:,} wrong and {found['errors']:,} gave errors, the first being {found['first_bad']}."
        )


def _faults(measured: "Measurement", summary: dict[str, Any]) -> list[str]:
    phase = measured.phase
    if phase.state == "skipped":
        return ["Not measured, because its load is invalid."]
    if causes := _causes(measured):
        if measured.clients[0].read_back:
            causes += _unread(measured)
        kept = {results for files in measured.servers if (results := files.record.get("kept"))}
        return causes + [
            f"The earlier database is kept: `testbed run COUNT --results {shlex.quote(results)}`." for results in kept
        ]
    faults = [*_miscounts(measured, summary), *integrity.faults(measured)]
    if phase.kind == "load":
        return faults or list(_unread(measured))
    return faults + history.load_faults(measured)


def _doubts(measured: "Measurement", summary: dict[str, Any]) -> Iterator[str]:
    if summary["settled"] is False:
        yield (
            f"The server did not settle within {measured.phase.settings.settle_timeout_s:g} s (settle_timeout_s), "
            "so its settle time and write amplification are unknown."
        )
    if measured.phase.kind == "run" and any(files.record.get("restless") for files in measured.servers):
        yield "The server did not settle before the run began."
    if (reads := measured.phase.warmup_reads) and (done := measured.clients[0].warmup_reads()) != reads:
        yield f"The warm-up made {done:,} of its {reads:,} reads, so the run began colder than the others."
    if (summary["steadiness"] or {}).get("longest_stall_s", 0) >= _LONGEST_LATENCY_S:
        yield f"YCSB cannot hold a latency over {_LONGEST_LATENCY_S:,} s, so the maximum is too low."
    yield from history.doubts(measured)
    yield from (each.reason for each in measured.impossible if each.reason)
    yield from interruptions.doubts(measured.interruptions)
    yield from contamination.doubts(measured)


def _warnings(measured: "Measurement", summary: dict[str, Any]) -> Iterator[str]:
    for files in measured.hosts:
        yield from (f"On {files.host.name}: {note}." for note in files.record.get("notes", []))
    yield from integrity.warnings(measured)
    if measured.hosts[0].record.get("checked_load"):
        yield "Its load is invalid as a measurement, so the database was settled and read back before this run."
    yield from settling.warnings(measured)
    if not measured.has_server and summary["runtime_s"]:
        yield "The test-bed started no server, so the server's CPU time, I/O and settling are unknown."
    for file_system in sorted({files.setup.get("file_system") or "" for files in measured.servers}):
        if file_system in IN_MEMORY:
            yield "The data was on tmpfs, so there are no disk figures."
        elif file_system not in ("", *plausibility.COUNTS_WRITES):
            yield (
                f"The data was on {file_system}, where the server's own counts may differ from what the disk read "
                "and wrote. For disk figures and write amplification, use ext4 or XFS."
            )
    for files in measured.servers:
        charged, written = files.change("server_write_bytes", "settled") or 0, files.write_bytes or 0
        if charged - written > max(_LEAST_OVERCHARGE_BYTES, _OVERCHARGE_SHARE * written):
            yield (
                f"On {files.host.name} the kernel charged the server with {format_bytes(charged)} of writes, but its "
                f"data's disk wrote {format_bytes(written)}. The totals are the disk's; the timeline is the charge."
            )
    if "mdb_stat" in measured.system.statistics and not summary["mdb_stat"] and summary["runtime_s"]:
        yield f"mdb_stat gave no figures. {measured.servers[0].head('mdb_stat.err').strip()[:200]}".strip()
    if summary["runtime_s"] and summary["runtime_s"] < 1:
        yield f"YCSB ran for only {summary['runtime_s']:.1f} s: the rate is mostly that of the JVM warming up."


def judge(measured: "Measurement", summary: dict[str, Any]) -> dict[str, Any]:
    faults = _faults(measured, summary)
    doubts = [] if faults else list(_doubts(measured, summary))
    return {
        "verdict": "invalid" if faults else "suspect" if doubts else "valid",
        "reasons": [*faults, *doubts, *findings.in_words(measured, summary["steadiness"])],
        "warnings": list(_warnings(measured, summary)),
    }
