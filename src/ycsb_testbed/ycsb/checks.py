"""Decides whether to believe one run of YCSB, from what it printed: exit 0 proves nothing."""

import math
import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.ycsb.records import LatencyName, RunFigures
from ycsb_testbed.ycsb.scan import CPP_ROW, Block, Printed

CORE_OPERATIONS = ("READ", "UPDATE", "INSERT", "SCAN", "DELETE")
# Connecting and closing also show as no progress, so at either end only a long pause is a stall.
EDGE_STALL_S = 10
# A series with this many operations to a window has no empty windows by chance.
DENSE_SERIES = 20
# The share of a count that YCSB may lose, since it counts a time series without a lock.
SERIES_LOSS = 0.02
# Closing the connections is in the runtime. It is worth a warning once it reaches both of these.
SLOW_CLEANUP_SHARE, SLOW_CLEANUP_S = 0.05, 0.1


def refuse_a_jumble(runs: list[Printed]) -> None:
    """Refuses a log whose lines cannot be told apart by their order."""
    bare = [at for at, run in enumerate(runs) if run.overall and not run.openings]
    if any(not runs[at].blocks for at in bare) and any(
        run.blocks and not run.overall for run in runs
    ):
        raise Refusal(
            "The [OVERALL] rows come last, as in some forks of YCSB, and that layout is not read. "
            "Move them to the top of their summary, and delete any numbered rows of a histogram."
        )
    if bare and any(run.openings and not run.summarised for run in runs[: bare[-1]]):
        raise Refusal(
            "The lines of several clients or runs are mixed: one begins before another's summary. "
            "Give each a file of its own. If the lines are labelled, `grep LABEL` does that."
        )


def judge(run: RunFigures, printed: Printed) -> tuple[list[str], list[str]]:
    """The reasons to reject the run, and the reasons for caution."""
    thrown = [printed.exception] if printed.exception else []
    if printed.cpp_phase:
        broken = printed.damage or _cpp_cut_short(run, printed)
    else:
        broken = printed.damage or _unfinished(run, printed) or _cut_short(run, printed)
    if broken:
        return [broken], thrown
    findings = [*_shortfall(run, printed), *_failures(run)]
    errors = [text for fatal, text in findings if fatal]
    warnings = [text for fatal, text in findings if not fatal]
    warnings += [*thrown, *_stalls(printed)]
    if printed.go:
        warnings += _go_doubts(run, printed)
    elif not printed.cpp_phase:
        warnings += _java_doubts(run, printed)
    elif not run["operations"]:
        remedy = "YCSB-cpp gives them in status lines. Run it with -s."
        warnings.append(f"Failures and latencies are unknown: {remedy}")
    return errors, warnings


def workload_operations(run: RunFigures) -> int:
    """As throughput counts them: a read-modify-write is one, though it is in READ and UPDATE."""
    if "total_operations" in run:
        return run["total_operations"]
    return sum(entry["count"] for entry in run["operations"].values()) - _read_modify_writes(run)


def operations_done(run: RunFigures) -> int:
    """What the printed throughput counts."""
    return round((run["throughput_ops_s"] or 0) * (run["runtime_ms"] or 0) / 1000)


def uncounted_failures(run: RunFigures) -> int:
    """The throughput of a load by Java's YCSB leaves its failed inserts out. Others count them."""
    may_be_a_load = run["phase"] != "run" and run["operations"].keys() == {"INSERT"}
    failed = run["operations"]["INSERT"]["failed"] if may_be_a_load else 0
    return failed if workload_operations(run) - operations_done(run) > failed / 2 else 0


def _read_modify_writes(run: RunFigures) -> int:
    names = [name for name in run["auxiliary"] if re.fullmatch("READ.MODIFY.WRITE", name)]
    return sum(_count(run, name) for name in names)


def _count(run: RunFigures, name: str) -> int:
    entry = run["operations"].get(name) or run["auxiliary"].get(name)
    return entry["count"] if entry else 0


def _runtime_s(run: RunFigures) -> float:
    return (run["runtime_ms"] or 0) / 1000


def _unfinished(run: RunFigures, printed: Printed) -> str | None:
    if not printed.started:
        if printed.start_error:
            return f"YCSB did not start. It said: {printed.start_error}"
        if printed.openings or printed.exception:
            return "YCSB did not start: the log ends before the test began."
        return "No YCSB output was found: there is no [OVERALL] summary and no status line."
    if "RunTime" not in printed.overall:
        if printed.summarised:
            return "The log is cut short at its start: the summary has no [OVERALL] RunTime row."
        last = ""
        if printed.status:
            last = f" The last whole status line is at {printed.status[-1][0]} s."
        if "exportfile" in printed.properties:
            last += " YCSB was told to write its summary to an export file: read that as well."
        summary = "'Run finished' line" if printed.go else "[OVERALL] summary"
        if CPP_ROW.search(printed.last_status_line):
            summary = "'runtime(sec)' line from YCSB-cpp"
        return f"There is no {summary}: the run did not finish, or the log is cut short.{last}"
    if printed.overall["RunTime"] < 0:
        return "The runtime is negative: the clock of the load generator moved during the run."
    if not printed.go and "Throughput" not in printed.overall:
        return "The log is cut short: the summary has no Throughput row."
    if run["runtime_ms"] is None:
        return "The runtime is not above zero, so there is no throughput."
    if not run["operations"]:
        if printed.overall.get("Throughput") == 0:
            return "YCSB did not start any operation."
        if (style := printed.properties.get("outputstyle")) in ("table", "json"):
            return f"go-ycsb's {style} output is not read. Run it with outputstyle=plain."
        return "The log is cut short: the summary lists no operations."
    return None if run["throughput_ops_s"] is not None else "The throughput is not a number."


def _cut_short(run: RunFigures, printed: Printed) -> str | None:
    """A summary has no end mark, but it is redundant enough to show what is missing."""
    name, last = next(reversed(printed.blocks.items()))
    if printed.cut or not _is_whole(name, run, printed):
        return f"The log is cut short, in or after the {name} rows of its summary."
    for other, block in printed.blocks.items():
        if "Operations" not in block.figures:
            return f"The log is cut short or damaged: {other} has no Operations row."
        ordered = [block.percentiles[rank] for rank in sorted(block.percentiles)]
        if ordered != sorted(ordered):
            return f"The log is cut short or damaged: the percentiles of {other} are out of order."
    if printed.unended and _could_go_on(*printed.unended, last):
        doubt = "The log may be cut short inside its last number, as no line end follows."
        return f"{doubt} If it is whole, add one."
    if absent := _companions(run, printed) - printed.blocks.keys():
        return f"The log is cut short: its summary has no {min(absent)} rows."
    listed, done = workload_operations(run), _operations_done(run, printed)
    if listed < done - _slack(run, printed):
        evidence = f"its summary lists {listed} of the {done} operations that were done"
        return f"The log is cut short: {evidence}."
    halves = min(_count(run, "READ"), _count(run, "UPDATE"))
    if not printed.go and done / 100 + _slack(run, printed) < _surplus(run, printed) <= halves:
        evidence = f"{listed} operations for {done} done imply READ-MODIFY-WRITE rows"
        return f"The log is cut short: {evidence}."
    return None


def _cpp_cut_short(run: RunFigures, printed: Printed) -> str | None:
    """YCSB-cpp's three totals must agree with each other, and with its last status line."""
    if len(printed.overall) < 3:
        return "The log is cut short: it lacks YCSB-cpp's runtime, operations or throughput line."
    done, runtime_s = workload_operations(run), printed.overall["RunTime"] / 1000
    if not done or not runtime_s:
        return "YCSB-cpp did not complete any operation."
    if not math.isclose(done / runtime_s, printed.overall["Throughput"], rel_tol=2e-5):  # 6 digits
        return "The log is cut short or damaged: its throughput is not operations over runtime."
    if not printed.status:
        return None
    seconds, counted, _ = printed.status[-1]
    if counted < done or seconds < runtime_s * 0.99 - 2:
        return f"The log is cut short: YCSB-cpp's last status line, after {seconds} s, is missing."
    counts = {name: entry["count"] for name, entry in run["operations"].items()}
    if counts and sum(counts.values()) != counted:
        return "The log is cut short or damaged in YCSB-cpp's last status line."
    if counts and counted - done > min(counts.get("READ", 0), counts.get("UPDATE", 0)):
        return f"The status lines count {counted} operations of {done}. Are they from another run?"
    return None


def _companions(run: RunFigures, printed: Printed) -> set[str]:
    """The blocks that the settings call for beside the operations."""
    if printed.go or any(_family(name) for name in printed.blocks):
        return set()
    names = set()
    if printed.properties.get("dataintegrity") == "true" and "READ" in run["operations"]:
        names.add("VERIFY")
    asked_for_intended = printed.properties.get("measurement.interval") == "both"
    if asked_for_intended or any("Intended-" in name for name in printed.blocks):
        timed = [name for name, entry in run["operations"].items() if entry["latency_samples"]]
        names |= {f"Intended-{name}" for name in timed}
    return names


def _is_whole(name: str, run: RunFigures, printed: Printed) -> bool:
    """Whether the last block has all the rows that its kind and its neighbours call for."""
    *earlier, last = printed.blocks.values()
    if printed.go:
        return printed.go_names <= printed.blocks.keys()
    if name in run["operations"] and not last.returns:
        return False
    failures = _count(run, f"{name}-FAILED")
    if last.returns and not last.is_series and sum(last.returns.values()) < last.samples + failures:
        return False
    if last.bucketed and last.offsets and "overflow" not in last.figures:
        return False
    family = _family(name)
    alike = [block for other, block in printed.blocks.items() if _family(other) == family][:-1]
    model = next((block for block in reversed(alike) if block.samples), None)
    if model is None or not last.samples:
        return True
    if model.is_series and not last.offsets:
        return False
    stops_early = last.offsets and any(_outlasts(block, last) for block in earlier)
    if name in run["operations"] and stops_early:
        return False
    # A bucketed percentile is left out when it lies beyond the last bucket.
    beyond = last.bucketed and last.figures.get("Max", 0) >= 1e6
    return model.figures.keys() <= last.figures.keys() and (
        beyond or "overflow" in last.figures or model.percentiles.keys() <= last.percentiles.keys()
    )


def _family(name: str) -> str:
    return next((prefix for prefix in ("Bucket", "Raw") if name.startswith(prefix)), "")


def _could_go_on(kind: str, value: float, block: Block) -> bool:
    """Whether a further digit would also make sense. Counts are checked against their totals."""
    if kind == "overflow":
        return block.offsets_total + value < block.samples
    if kind == "percentiles":
        return 0 < value * 10 <= block.figures.get("Max", math.inf)
    return kind in ("Average", "Min", "Max")


def _operations_done(run: RunFigures, printed: Printed) -> int:
    if printed.go:
        return _count(run, "TOTAL") - _read_modify_writes(run)
    return operations_done(run)


def _slack(run: RunFigures, printed: Printed) -> float:
    """How far the rows may be from throughput times runtime."""
    rate = run["throughput_ops_s"] or 0
    if any(block.is_series for block in printed.blocks.values()):
        return rate * _runtime_s(run) * SERIES_LOSS
    rounded = not printed.go and round(rate, 2) == rate
    return _runtime_s(run) * 0.005 if rounded else 0


def _surplus(run: RunFigures, printed: Printed) -> int:
    # A load does not count a failed insert as done.
    inserts = run["operations"].get("INSERT")
    failed_inserts = inserts["failed"] if inserts else 0
    return workload_operations(run) - failed_inserts - _operations_done(run, printed)


def _shortfall(run: RunFigures, printed: Printed) -> Iterator[tuple[bool, str]]:
    def asked(*keys: str) -> int:
        text = next((printed.properties[key] for key in keys if key in printed.properties), "")
        return int(text) if re.fullmatch(r"\d{1,19}", text) else 0

    done = workload_operations(run)
    time_limited = printed.time_limited or asked("maxexecutiontime")
    inserts = run["operations"].get("BATCH_INSERT" if "batch_size" in run else "INSERT")
    finished = _count(run, "CLEANUP")
    if inserts and (run["phase"] == "load" or uncounted_failures(run)):
        failed, threads = inserts["failed"], finished or run["threads"]
        stored, records = inserts["count"] - failed, asked("insertcount", "recordcount")
        if stored < records:
            fatal = failed > 0 and stored < records / 2
            yield fatal, f"The load inserted {stored} of {records} records."
        # With more failures than threads, they were retried.
        elif not records and 0 < uncounted_failures(run) <= (threads or failed):
            who = f"every thread ({failed})" if failed == threads else f"{failed} of its threads"
            cause = f"{who} may have stopped at a failed insert"
            yield False, f"The load is probably incomplete: {cause}."
    elif run["phase"] == "run" and done < asked("operationcount") and not time_limited:
        yield False, f"The run did {done} of {asked('operationcount')} operations."
    if finished and run["threads"] and finished < min(run["threads"], done):
        yield False, f"Only {finished} of {run['threads']} threads finished."


def _failures(run: RunFigures) -> Iterator[tuple[bool, str]]:
    checks = {name: entry for name, entry in run["auxiliary"].items() if name == "VERIFY"}
    for name, entry in {**run["operations"], **checks}.items():
        count, failed, returns = entry["count"], entry["failed"], entry["returns"]
        if name == "VERIFY" and "UNEXPECTED_STATE" in returns:
            corrupt = returns["UNEXPECTED_STATE"]
            yield True, f"VERIFY found corrupt data in {corrupt} of {count} reads."
        elif failed:
            by_code = [f"{code}: {n}" for code, n in returns.items() if not code.endswith("OK")]
            codes = ", ".join(by_code) or "no code given"
            yield failed > count / 2, f"{failed} of {count} {name} operations failed ({codes})."
    if run["operations"] and not any(entry["count"] for entry in run["operations"].values()):
        yield True, "YCSB did not complete any operation."


def _window(block: Block) -> int:
    return min(later - earlier for earlier, later in pairwise(block.offsets))


def _is_dense(block: Block) -> bool:
    points = len(block.offsets)
    busy = block.samples >= DENSE_SERIES * points
    return block.is_series and points > 2 and busy and _window(block) > 0


def _outlasts(series: Block, other: Block) -> bool:
    """Whether `other` stops early, though it is busy enough to fill every window of `series`."""
    busy = other.samples >= DENSE_SERIES * len(series.offsets)
    return busy and _is_dense(series) and series.offsets[-1] > other.offsets[-1] + _window(series)


def _stalls(printed: Printed) -> Iterator[str]:
    status = printed.status
    stalls: list[tuple[float, float]] = []
    for done, level in groupby(status, key=lambda row: row[1]):
        first, *rest = level
        if rest and rest[-1][0] - first[0] >= (EDGE_STALL_S if done in (0, status[-1][1]) else 1):
            stalls.append((rest[-1][0] - first[0], first[0]))
    dense = [block for block in printed.blocks.values() if _is_dense(block)]
    if dense and not stalls:
        # A time series leaves out the windows in which nothing finished.
        busiest = max(dense, key=lambda block: block.samples)
        window = _window(busiest)
        gaps = [(earlier + window, later) for earlier, later in pairwise(busiest.offsets)]
        stalls = [((end - start) / 1000, start / 1000) for start, end in gaps if end > start]
    if stalls:
        length, start = max(stalls)
        others = f" It is the longest of {len(stalls)} stalls." if len(stalls) > 1 else ""
        when = f"for {length:.10g} s, from {start:.10g} s"
        yield f"The run stalled: no operation finished {when}.{others}"
    if any(later[0] < earlier[0] for earlier, later in pairwise(status)):
        meaning = "the clock moved, so the runtime and throughput are wrong"
        yield f"The status lines go back in time: {meaning}."


def _go_doubts(run: RunFigures, printed: Printed) -> Iterator[str]:
    if _runtime_s(run) > 1.05 * printed.go_takes_s + 1:
        measured = f"Only {printed.go_takes_s:g} s of the runtime was measured"
        yield f"{measured}, so the derived throughput is too low."
    if "batch_size" in run:
        yield (
            f"go-ycsb counted and timed batches of {run['batch_size']}. The counts and throughput "
            "are given here in records, but each latency is that of a whole batch."
        )
    elif any(name.startswith("BATCH_") for name in run["operations"]):
        cause = "the log does not give batch.size"
        yield f"The counts, throughput and latencies are of batches, and not of records: {cause}."
    for name in run["operations"]:
        if name in printed.blocks and (ranks := printed.blocks[name].beyond_buckets):
            percentiles = ", ".join(f"p{rank:g}" for rank in ranks)
            yield f"{name} has no {percentiles}: go-ycsb prints 0 beyond its last bucket, 1,024 ms."


def _java_doubts(run: RunFigures, printed: Printed) -> Iterator[str]:
    if _surplus(run, printed) > _slack(run, printed):
        listed, done = workload_operations(run), _operations_done(run, printed)
        yield f"The rows list {listed} operations, but the throughput counts {done}."
    closing_s = (run["auxiliary"]["CLEANUP"]["max_us"] or 0) / 1e6 if _count(run, "CLEANUP") else 0
    if closing_s >= max(SLOW_CLEANUP_S, SLOW_CLEANUP_SHARE * _runtime_s(run)):
        yield (
            f"CLEANUP took {closing_s:.1f} s of the {_runtime_s(run):.1f} s runtime, so the "
            "throughput is below the rate at which requests were answered."
        )
    counted = printed.status[-1][1] if printed.status else None
    if counted is not None and counted > workload_operations(run) + _slack(run, printed):
        excess = f"The status lines count {counted} operations, more than the summary does."
        yield f"{excess} Are they from another run?"
    for name, entry in run["operations"].items():
        if not entry["returns"]:
            yield f"{name} has no Return rows, so its failures may be uncounted."
        expected: list[LatencyName] = ["avg_us", "min_us", "max_us"]
        if "series_points" not in entry:
            expected += ["p95_us", "p99_us"]
        missing = [key.removesuffix("_us") for key in expected if entry[key] is None]
        if missing and entry["latency_samples"]:
            beyond = ": a percentile beyond the last histogram bucket is left out"
            why = beyond if printed.blocks[name].bucketed else ""
            yield f"{name} has no {' or '.join(missing)} latency{why}."
