"""What the agent is sent, what it answers, and what it records.

Both ends are checked against these types.
"""

from __future__ import annotations

from typing import Any, Literal, Protocol, TypedDict

Kind = Literal["load", "run", "crash"]
Stage = Literal[
    "starting",
    "refilling",
    "checking the load",
    "warming up",
    "measuring",
    "recovering",
    "settling",
    "verifying",
    "stopping",
    "finished",
]

# The job: one host's part in a phase.

JOURNAL = "private/writes.journal"  # within its folder: what YCSB wrote, for the read-back
# Ledgers of keys: the one that its Java programs start from, and the one that they leave.
KEYS_BEFORE, KEYS_AFTER = "private/keys.before", "private/keys.after"
PAYLOAD = "payload.json"  # among its output: the bytes of values that YCSB wrote
TaskKind = Literal["server", "coordinator", "client", "helper"]


class Ready(TypedDict):
    """How to tell that a step has taken effect."""

    shows: str
    times: int
    log: str
    command: list[str]


class _EveryTask(TypedDict):
    name: str  # of its log files too
    title: str  # for messages
    kind: TaskKind
    command: list[str]
    environment: dict[str, str]


class Task(_EveryTask, total=False):
    """A process to start."""

    measured: bool  # it is "the server" of the figures, and runs under the limits
    waits: bool  # a YCSB that gets ready, and then waits to be told to begin
    # Only in the steps that start a system:
    serves: bool
    ready: Ready | None
    fatal: str
    input: str
    cwd: str


class JobSettings(TypedDict):
    """The settings that time a phase. A condition finds its own beside them, by name."""

    quiet_window_s: float
    settle_timeout_s: float
    stall_limit_s: float
    ready_timeout_s: float
    link_timeout_s: float
    control_port: int


class Endpoint(TypedDict):
    address: str
    port: int


class CrashOrder(TypedDict):
    cuts_power: bool
    at_s: float  # after the first write


class KeysOrder(TypedDict):
    """How a run may change which keys its load's database holds."""

    clients: int
    most_inserts: int
    deletes: bool
    earlier_inserts: int  # the most of any earlier run


class JobLabel(TypedDict):
    """What stays of a job when it has ended, since the rest may hold secrets."""

    id: str
    experiment: str
    results: str
    phase: str
    system: str
    kind: Kind
    host: str
    operations: int  # this host's share


class JobSpec(JobLabel):
    load: str  # the id of the job that made the database
    lock: str
    records: int
    time_limit_s: int
    writes: bool
    checks_load: bool
    trial: JobFiles | None  # what must work before an earlier database is removed
    hosts: list[str]
    hub_address: str
    labels: dict[str, str]
    holds_data: bool
    has_home: bool
    home: str
    is_shipped: bool  # its description is the test-bed's own
    copy_of: str | None  # the home of the load that it restores
    is_external: bool  # somebody else runs the server
    external_pid: int  # that server's process on this host, or 0
    is_embedded: bool  # the server is a JVM, which holds both the engine and YCSB
    prefix: str
    settings: JobSettings
    memory: int | None
    own_disk_bytes: int | None
    scale: int  # the data set stands for one this many times as large
    programs: dict[str, str]  # the path of each that a condition may run
    secret: str  # the experiment's, which keeps strangers out
    secrets: list[str]  # to be masked in logs
    start: list[Task | None]  # None where the step is another host's
    warms_up: bool
    ycsb: Task | None
    verify: Task | None
    verify_writes: Task | None  # looks for what this host's YCSB wrote
    keys: KeysOrder
    census: Task | None  # finds the records that a run which did not finish has left
    crash: CrashOrder | None
    make_room: Task | None  # before a phase on an external server
    refills: bool  # the server may have lost the load, so the run first inserts it again
    refill: Task | None
    settle: Task | None  # has the server do now what it would put off
    engine_log: str
    kvnode: Endpoint | None  # where to ask for the time inside the engine
    settle_at_least_s: float
    statistics: list[Task]
    binaries: list[list[str]]  # pairs of folder and glob


class JobFiles(TypedDict):
    spec: JobSpec
    files: dict[str, str]  # by path within the job's folder


class JobOrder(JobFiles):
    cache: str
    folder: str


# What a job records. Older releases recorded less, and so does an agent that is killed.

Counter = Literal[
    "time",
    "server_cpu_s",
    "server_rss",
    "server_read_bytes",
    "server_write_bytes",
    "server_stopped",
    "client_cpu_s",
    "operations",
    "host_busy_s",
    "host_user_s",
    "host_iowait_s",
    "host_steal_s",
    "host_load",
    "swapped_bytes",
    "disk_reads",
    "disk_read_bytes",
    "disk_write_bytes",
    "clock_step_s",
    "minor_faults",
    "major_faults",
]
Sample = dict[Counter, float]  # a row of samples.csv
Mark = Literal["start", "end", "settled"]
# The columns of machine.csv.
MachineCounter = Literal[
    "time",
    "cpu_pressure_s",
    "io_pressure_s",
    "memory_pressure_s",
    "group_cpu_pressure_s",
    "group_io_pressure_s",
    "group_memory_pressure_s",
    "memory_limit_hits",
    "disk_busy_s",
    "disk_read_s",
    "disk_write_s",
    "dirty_bytes",
    "throttled_s",
    "threads_running",
    "threads_waiting_for_disk",
    "busiest_thread_cores",
]


class EngineTime(TypedDict):
    """kvnode's answer to STATS. It counts from the server's start."""

    calls_by_ns: dict[str, dict[str, int]]  # by operation
    counters: dict[str, int]


class ThreadCpu(TypedDict):
    """thread-cpu.json."""

    engine_s: float
    jvm_s: float


class Interface(TypedDict):
    """An entry of network.json."""

    name: str
    received_bytes: int
    sent_bytes: int
    speed_bytes_s: int | None


# These two have a key that is a word of Python's.
Silence = TypedDict("Silence", {"peer": str, "from": float, "to": float})
Neighbour = TypedDict(
    "Neighbour",
    {
        "name": str,
        "pid": int,
        "unit": "str | None",  # systemd's, if stopping that is the way to stop it
        "is_user_unit": bool,
        "from": float,
        "to": float,
        "cpu_s": float,
        "heavy_cpu_s": float,  # the part that it used in busy stretches
        "disk_bytes": int,
    },
)


class _EverySettling(TypedDict):
    flush_s: float
    quiet: Sample | None  # the sample at which the work ended, or None after a time-out
    last_flush_s: float | None
    window_s: float


class Settling(_EverySettling, total=False):
    idle_s: float  # between bursts of work
    idle_cpu_s: float
    closing_s: float  # of a store inside YCSB, which stays open until it has settled
    closing_cpu_s: float


class _EveryCrash(TypedDict):
    at_s: float
    acknowledged: int  # to this host's YCSB


class CrashRecord(_EveryCrash, total=False):
    restart_s: float  # until the system was ready again


CauseCode = Literal[
    "stopped",  # on request
    "system-failed",  # a start step or a server ended, failed, logged a fatal line or was not ready
    "client-failed",  # YCSB
    "stalled",
    "disk-full",
    "peer-lost",  # another host went away or fell silent. It arises on the host that noticed
    "agent-died",  # it was killed, or its node restarted
    "other",
]


class _EveryRecord(TypedDict):
    cause: str | None  # why the phase was cut short. Another host's begins with "HOST: "
    marks: dict[Mark, Sample]


class ExitRecord(_EveryRecord, total=False):
    """record.json. Times are seconds since 1970 on this host's clock."""

    cause_code: CauseCode | None
    cause_host: str | None  # where the cause arose
    stage: Stage  # the last that it reached
    began: float
    ended: float
    notes: list[str]
    clock_offset_s: float
    round_trip_s: float | None
    silences: list[Silence]
    kept: str | None  # the results folder of the database that a failed load did not replace
    earlier_runs: list[str]
    harmless_runs: list[str]  # those of them that wrote nothing
    checked_load: bool
    took_census: bool
    records_before: int  # by the ledger
    served_from: float
    restless: bool  # the server had not settled when the run began
    warmup_s: float
    ycsb_began: float | None
    freezes: list[tuple[float, float]]  # of the server by a signal: from and to
    neighbours: list[Neighbour]
    neighbours_until_settled: list[Neighbour]
    visible_cpu_s: float
    settle: Settling
    disk_bytes: int
    crash: CrashRecord


class Mount(TypedDict):
    mount: str
    device: str
    file_system: str | None
    mount_options: str


class HostFacts(Mount):
    hostname: str
    boot_id: str
    os: str | None
    kernel: str
    cpu: str
    cores: int
    host_cores: int
    memory_bytes: int
    swap_bytes: int
    governor: str | None
    on_battery: bool
    open_files: int
    cgroup_version: int | None
    java: str | None
    sees_all_io: bool
    rotational: bool | None
    read_ahead_kb: int | None
    free_bytes: int


class Setup(HostFacts):
    """setup.json. `assertions.py` may add to it."""

    binaries: dict[str, str]
    build: Any  # a prefix's testbed-build.json, which users may have written themselves
    labels: dict[str, str]


class _EveryMarker(TypedDict):
    load: str
    results: str
    phases: list[str]  # the load's job, then each run's
    unflushed_in: str | None  # the boot in which a phase last had it open


class Marker(_EveryMarker, total=False):
    """The file that makes a system's folder the test-bed's."""

    records: int  # as planned
    load_s: float
    cut_short: bool  # the load was stopped, or failed
    harmless: list[str]
    folder: str  # the name that it was made under
    # Entries of the folder and of its data folder:
    made: list[str]  # the test-bed's, as the last phase left them
    others: list[str]  # somebody else's, as the last phase found them


# The calls, and their answers.


class Process(TypedDict):
    """A process id alone is reused, so a process is known by its start time and the boot too."""

    pid: int
    start: int | None
    boot_id: str


class JobProcess(Process):
    kind: str
    name: str
    detached: bool  # it does not die with the agent


class WarmUpProgress(TypedDict):
    done: int
    reads: int
    elapsed_s: int


class SettleProgress(TypedDict):
    elapsed_s: float
    timeout_s: float
    cpu_cores: float | None  # the server's, over the last few seconds
    disk_bytes_s: float | None  # read and written


class JobStatus(JobLabel):
    running: bool
    stage: Stage | Literal["died"]
    processes: list[JobProcess]
    done: int
    rate: float | None
    mean_rate: float | None
    time_left_s: int | None
    warmup: WarmUpProgress | None
    settling: SettleProgress | None


class HostStatus(TypedDict):
    experiments: list[str]  # those that hold the host's lock
    jobs: list[JobStatus]


class PortProblem(TypedDict):
    sentence: str
    is_busy: bool


class Volume(TypedDict):
    device: str
    mount: str


class Home(TypedDict):
    obstacle: str | None  # to making a database there
    holds_data: bool
    marker: Marker | None
    bytes: int


class Survey(HostFacts):
    homes: dict[str, Home]
    writable: bool


class Database(TypedDict):
    """A folder with a marker. An interrupted load, or an earlier release's, leaves less in that."""

    path: str
    bytes: int
    load: str | None
    results: str | None
    records: int | None
    load_s: float | None
    cut_short: bool
    set_aside: bool  # somebody moved or copied it there
    others: list[str]  # its entries that the test-bed did not make


class OutputFile(TypedDict):
    name: str
    size: int
    sha256: str


class ReleaseBinding(TypedDict):
    """One of the bindings in a user's YCSB release."""

    class_name: str
    folders: list[str]  # of its configuration
    jars: list[str]


class Stamp(TypedDict):
    """Stands for all that provisioning installed."""

    cache: str
    key: str
    folders: list[str]


class Calls(Protocol):
    """`calls.Agent` answers these on a node, and `Node.agent` makes them from the controller."""

    # Looking at the host
    def absolute(self, *, path: str) -> str: ...
    def address(self, *, name: str) -> str: ...
    def can_be_root(self) -> bool: ...
    def clock(self) -> float: ...
    def condition_problems(self, *, specs: list[JobSpec]) -> list[str]: ...
    def exists(self, *, path: str) -> bool: ...
    def find_binding(self, *, ycsb_home: str, name: str) -> ReleaseBinding: ...
    def host_problem(self, *, condition: str, workdir: str) -> str | None: ...
    def kills_at_logout(self) -> bool: ...
    def machine(self) -> str: ...
    def may_suspend(self) -> bool: ...
    def neighbours(self, *, seconds: float) -> list[Neighbour]: ...
    def objection(self, *, task: Task, files: dict[str, str]) -> str | None: ...
    def port_problem(self, *, address: str, port: int) -> PortProblem | None: ...
    def survey(self, *, workdir: str, systems: list[str], volume: Volume | None) -> Survey: ...
    def why_unmeasurable(self, *, pid: int) -> str | None: ...

    # Provisioning
    def extract(self, *, archive: str, target: str) -> None: ...
    def link_prefix(self, *, link: str, target: str, archive: str | None) -> bool: ...
    def make_folder(self, *, path: str) -> None: ...
    def missing_packages(self, *, packages: dict[str, str | None]) -> list[str]: ...
    def prefix_problems(self, *, prefix: str, required: list[str]) -> list[str]: ...
    def provisioned(self, *, stamp: Stamp, record: bool) -> bool: ...
    def unpack(self, *, folder: str, files: dict[str, str]) -> bool: ...

    # Jobs
    def claim(self, *, experiment: str) -> None: ...
    def start(self, *, order: JobOrder) -> bool: ...
    def status(self, *, cache: str, host: str) -> HostStatus: ...
    def wait(self, *, folder: str, past: Stage) -> None: ...
    def files(self, *, folder: str) -> list[OutputFile] | None: ...
    def end_jobs(self, *, cache: str, experiment: str | None, collected: list[str]) -> bool: ...

    # Databases
    def databases(self, *, workdir: str) -> list[Database]: ...
    def remove(self, *, home: str) -> None: ...
    def unusable(self, *, marker: Marker | None, load: str) -> str | None: ...
