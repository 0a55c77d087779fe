"""What the readers of YCSB's files return. Each record is also the JSON that the commands print."""

from typing import Literal, NotRequired, TypedDict, final, get_args

Outcome = Literal["ok", "warn", "reject"]
PhaseKind = Literal["load", "run"]
LatencyName = Literal["min_us", "avg_us", "p50_us", "p95_us", "p99_us", "p999_us", "max_us"]
LATENCIES: dict[str, LatencyName] = dict(  # by the names that users know
    zip(("min", "mean", "p50", "p95", "p99", "p99.9", "max"), get_args(LatencyName), strict=True)
)
# Seconds since the start, operations so far, and the current rate.
StatusRow = tuple[int, int, float | None]


class Reading(TypedDict):
    """Whether to believe what was read, and why not."""

    outcome: Outcome
    message: str | None


class Latencies(TypedDict):
    avg_us: float | None
    min_us: float | None
    max_us: float | None
    p50_us: float | None
    p95_us: float | None
    p99_us: float | None
    p999_us: float | None
    latency_samples: int
    percentile_resolution_us: int | None
    latency_resolution_us: NotRequired[int]
    overflow: NotRequired[int]
    series_points: NotRequired[int]
    percentiles_rounded_up: NotRequired[bool]


class Operation(Latencies):
    """The figures of one kind of operation. `count` includes the attempts that failed."""

    count: int
    failed: int
    returns: dict[str, int]


class RunFigures(TypedDict):
    """One load or run, before it is judged."""

    phase: PhaseKind | None
    version: str | None
    threads: int | None
    properties: dict[str, str]
    runtime_ms: float | None
    throughput_ops_s: float | None
    operations: dict[str, Operation]
    auxiliary: dict[str, Operation]
    status: list[list[float | None]]
    runtime_printed_ms: NotRequired[int]
    # YCSB-cpp only
    total_operations: NotRequired[int]
    # go-ycsb only
    batch_size: NotRequired[int]
    throughput_ok_ops_s: NotRequired[float]
    throughput_is_derived: NotRequired[bool]


class YcsbRun(RunFigures, Reading):
    """One load or run."""


@final
class YcsbLog(Reading):
    runs: list[YcsbRun]


class Lengths(TypedDict):
    least: int
    median: int
    mean: float
    p99: int
    most: int


class Outlook(TypedDict):
    """What a workload will do on a load of `records`. Bytes are those of the values."""

    records: int
    trace_requests: int | None
    fields: int
    field_bytes: Lengths | None
    scan_records: Lengths | None
    hottest_percent_share: float | None
    hot_set_period: int | None
    loaded_bytes: int | None
    records_added_per_op: float
    bytes_added_per_op: float | None


class CheckedWorkload(Reading):
    """What YCSB would be given, with secrets masked."""

    properties: dict[str, str]
    effective_mix: dict[str, float] | None
    outlook: Outlook | None
