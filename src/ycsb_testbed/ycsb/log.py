"""Reads the output of any YCSB since 2011, of go-ycsb and of YCSB-cpp."""

import math
import re
from collections.abc import Iterable
from pathlib import Path

from ycsb_testbed.collect.masking import mask_properties
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.ycsb.checks import (
    CORE_OPERATIONS,
    SERIES_LOSS,
    judge,
    operations_done,
    refuse_a_jumble,
    workload_operations,
)
from ycsb_testbed.ycsb.records import (
    Latencies,
    Operation,
    Outcome,
    PhaseKind,
    RunFigures,
    YcsbLog,
    YcsbRun,
)
from ycsb_testbed.ycsb.scan import Block, Printed, Scanner
from ycsb_testbed.ycsb.textfile import read_lines

LIMIT_MIB = 4096
_SUCCESS = ("OK", "BATCHED_OK")
_BEST_FIRST: list[Outcome] = ["ok", "warn", "reject"]
_PHASES: dict[str, PhaseKind] = {"true": "run", "false": "load"}  # by dotransactions
_NEVER_AN_OPERATION = re.compile(r"CLEANUP|VERIFY|TOTAL|READ.MODIFY.WRITE|(Intended-|Bucket|Raw).+")
# measurement.trackjvm prints these as if they were latencies.
_JVM_GAUGES = ("THREAD_COUNT", "USED_MEM_MB", "SYS_LOAD_AVG", "GCS", "GCS_TIME")
_FAILURES_OF = re.compile(rf"(.+)(?:-FAILED|_ERROR)|({'|'.join(CORE_OPERATIONS)})-[A-Z_]+")


def read_ycsb_log(*paths: Path) -> YcsbLog:
    """Reads the files as one stream. If a run's streams were kept apart, give stderr first."""
    return parse_ycsb_log(*(read_lines(path, LIMIT_MIB) for path in paths))


def parse_ycsb_log(*streams: Iterable[str], scanner: Scanner | None = None) -> YcsbLog:
    scanner = scanner or Scanner()
    try:
        for lines in streams:
            scanner.feed(lines)
        refuse_a_jumble(scanner.runs)
    except Refusal as refusal:
        return {"outcome": "reject", "message": str(refusal), "runs": []}
    runs = [_run(printed) for printed in scanner.runs]
    messages = [run["message"] for run in runs if run["message"]]
    if len(runs) > 1:
        messages = [f"{len(runs)} runs in this file."]
        numbered = enumerate((run["message"] for run in runs), 1)
        messages += [f"Run {number}: {message}" for number, message in numbered if message]
    return {
        "outcome": max((run["outcome"] for run in runs), key=_BEST_FIRST.index),
        "message": "\n".join(messages) or None,
        "runs": [run for run, printed in zip(runs, scanner.runs, strict=True) if printed.started],
    }


def _run(printed: Printed) -> YcsbRun:
    figures = _figures(printed)
    errors, warnings = judge(figures, printed)
    outcome: Outcome = "reject" if errors else "warn" if warnings else "ok"
    return {**figures, "outcome": outcome, "message": " ".join(errors + warnings) or None}


def _figures(printed: Printed) -> RunFigures:
    # With two measurement types at once, the Hdr blocks are the ones that carry the return codes.
    printed.blocks = {name.removeprefix("Hdr"): block for name, block in printed.blocks.items()}
    operations, auxiliary = _blocks(printed)
    threads = printed.properties.get("threadcount", "")
    runtime = printed.overall.get("RunTime", math.nan)
    timed = 0 < runtime < math.inf
    run: RunFigures = {
        "phase": _PHASES.get(printed.properties.get("dotransactions", "").lower()),
        "version": "go-ycsb" if printed.go else printed.version,
        "threads": int(threads) if re.fullmatch(r"\d{1,9}", threads) else None,
        "properties": mask_properties(printed.properties),
        "runtime_ms": _figure(runtime) if timed else None,
        "throughput_ops_s": _figure(printed.overall.get("Throughput")) if timed else None,
        "operations": operations,
        "auxiliary": auxiliary,
        "status": [list(row) for row in printed.status],
    }
    if printed.cpp_phase:
        _add_cpp_totals(run, printed)
    elif printed.go:
        _count_records_of_batches(run)
    else:
        _set_counters_aside(run, printed)
    if -math.inf < runtime <= 0:
        run["runtime_printed_ms"] = int(runtime)
    if printed.go and timed and operations:
        attempts = workload_operations(run)
        failed = sum(entry["failed"] for entry in operations.values())
        run["throughput_ops_s"] = 1000 * attempts / runtime
        run["throughput_ok_ops_s"] = 1000 * max(attempts - failed, 0) / runtime
        run["throughput_is_derived"] = True
    return run


def _add_cpp_totals(run: RunFigures, printed: Printed) -> None:
    run["phase"], run["version"] = printed.cpp_phase, "YCSB-cpp"
    total = int(printed.overall.get("Operations", 0))
    # A read-modify-write is not timed as a whole. It shows only as one READ and one UPDATE.
    both = workload_operations(run) - total
    if both > 0:
        untimed = _latencies(Block(), go=False)
        entry: Operation = {"count": both, "failed": 0, "returns": {}, **untimed}
        run["auxiliary"]["READ-MODIFY-WRITE"] = entry
    run["total_operations"] = total


def _set_counters_aside(run: RunFigures, printed: Printed) -> None:
    """A fork may keep a counter as a Return row of a block that times nothing."""
    untimed = {
        name: entry["count"]
        for name, entry in run["operations"].items()
        if name not in CORE_OPERATIONS
        and not entry["latency_samples"]
        and f"{name}-FAILED" not in run["auxiliary"]
    }
    if 0 < operations_done(run) <= workload_operations(run) - sum(untimed.values()):
        for name in untimed:
            run["auxiliary"][name] = {**run["operations"].pop(name), "failed": 0}


def _count_records_of_batches(run: RunFigures) -> None:
    """With batch.size, each of go-ycsb's samples is a whole batch."""
    size = run["properties"].get("batch.size", "")
    batched = any(name.startswith("BATCH_") for name in run["operations"])
    if batched and re.fullmatch(r"[1-9]\d{0,8}", size):
        run["batch_size"] = records = int(size)
        for entry in [*run["operations"].values(), *run["auxiliary"].values()]:
            entry["count"] *= records
            entry["failed"] *= records
            entry["returns"] = {code: n * records for code, n in entry["returns"].items()}


def _blocks(printed: Printed) -> tuple[dict[str, Operation], dict[str, Operation]]:
    """Tells operations from the blocks that repeat or accompany them."""
    blocks = {name: block for name, block in printed.blocks.items() if name not in _JVM_GAUGES}
    failures = {
        name: match[1] or match[2]
        for name in blocks
        if name != "READ-MODIFY-WRITE" and (match := _FAILURES_OF.fullmatch(name))
    }
    has_no_codes = printed.go or bool(printed.cpp_phase)
    if has_no_codes:
        blocks |= {name: Block() for name in failures.values() if name not in blocks}
    operations: dict[str, Operation] = {}
    auxiliary: dict[str, Operation] = {}
    for name, block in blocks.items():
        returns = {code: int(count) for code, count in block.returns.items()}
        failure_blocks = [blocks[other] for other in failures if failures[other] == name]
        timed_failures = sum(other.samples for other in failure_blocks)
        is_operation = (
            name not in failures
            and not _NEVER_AN_OPERATION.fullmatch(name)
            and (has_no_codes or bool(returns) or name in CORE_OPERATIONS)
        )
        if has_no_codes and is_operation:
            by_code = {"OK": block.samples, "ERROR": timed_failures}
            returns = {code: count for code, count in by_code.items() if count}
        if returns:
            count = sum(returns.values())
            failed = sum(n for code, n in returns.items() if code not in _SUCCESS)
            # A time series counts return codes without a lock, and so loses a few.
            timed = block.samples + timed_failures
            if block.is_series and timed * (1 - SERIES_LOSS) <= count < timed:
                count = timed
        elif is_operation:
            count, failed = block.samples + timed_failures, timed_failures
        else:
            count, failed = block.samples, block.samples if name in failures else 0
        latencies = _latencies(block, printed.go)
        entry: Operation = {"count": count, "failed": failed, "returns": returns, **latencies}
        (operations if is_operation else auxiliary)[name] = entry
    return operations, auxiliary


def _latencies(block: Block, go: bool) -> Latencies:
    # An empty block prints NaN, 2^63-1, -1 and 0 where it has nothing to say.
    timed = block if block.samples else Block()
    entry: Latencies = {
        "avg_us": _figure(timed.figures.get("Average")),
        "min_us": _figure(timed.figures.get("Min")),
        "max_us": _figure(timed.figures.get("Max")),
        "p50_us": _figure(timed.percentiles.get(50)),
        "p95_us": _figure(timed.percentiles.get(95)),
        "p99_us": _figure(timed.percentiles.get(99)),
        "p999_us": _figure(timed.percentiles.get(99.9)),
        "latency_samples": block.samples,
        "percentile_resolution_us": 1000 if block.bucketed else None,
    }
    if "Min" in block.whole_ms:
        entry["latency_resolution_us"] = 1000
    if "overflow" in block.figures:
        entry["overflow"] = int(block.figures["overflow"])
    if block.is_series:
        entry["series_points"] = len(block.offsets)
    if go and block.percentiles and 50 not in block.percentiles:
        whole_ms = all(value % 1000 == 0 for value in block.percentiles.values())
        entry["percentiles_rounded_up"] = whole_ms
    return entry


def _figure(value: float | None) -> float | None:
    if value is None or not 0 <= value < math.inf:
        return None
    return int(value) if value == int(value) else value
