"""The Java programs that a client host runs in a phase: YCSB and the read-back."""

import shlex
from dataclasses import dataclass, field

from ycsb_testbed.collect.probes import jvm_pauses
from ycsb_testbed.collect.protocol import PAYLOAD, Task, TaskKind
from ycsb_testbed.planning import (
    contents,
    embedded,
    external,
    key_changes,
    skew,
    sources,
    traces,
    volatile,
)
from ycsb_testbed.planning.kinds.kind import Kind
from ycsb_testbed.planning.shape import shares_of
from ycsb_testbed.planning.templates import Templates
from ycsb_testbed.planning.warmup import warmup_properties

# The analysis depends on these, so a workload cannot change them.
MEASUREMENT = {
    "measurementtype": "hdrhistogram",
    "hdrhistogram.fileoutput": "true",
    "hdrhistogram.output.path": "./",
    "hdrhistogram.percentiles": "50,95,99,99.9",
    "status.interval": "1",
    "exporter": "site.ycsb.measurements.exporter.TextMeasurementsExporter",
}
SECRETS_FILE = "private/secret.properties"
_JVM_OPTIONS = ("-Duser.language=en", "-Duser.country=US", "-XX:-UsePerfData")
_PACED_WORKLOAD = "testbed.PacedWorkload"


@dataclass
class JavaPrograms:
    """Empty for a host that is no client."""

    workloads: dict[str, dict[str, str]] = field(default_factory=dict)  # by program
    ycsb: Task | None = None
    verify: Task | None = None
    verify_writes: Task | None = None
    make_room: Task | None = None
    refill: Task | None = None
    census: Task | None = None
    with_engine: embedded.Jvm | None = None  # it runs as the server, and `ycsb` relays it


def _workloads(kind: Kind, templates: Templates, client: int) -> dict[str, dict[str, str]]:
    phase = kind.phase
    whole = phase.properties | templates.mapping(kind.system.properties)
    whole |= traces.java_properties(kind.manifest, phase, templates.host.cache)
    operations = len(shares_of(phase.operations or 0, kind.clients)[client])
    timed = whole | MEASUREMENT | {"measurement.interval": "op", "operationcount": str(operations)}
    keys = key_changes.of_a_client(kind.manifest, phase, client)
    timed |= kind.client_properties(client) | keys
    timed |= skew.client_properties(kind.manifest, phase, client)
    if whole["fieldlengthdistribution"] != "constant":
        timed["payload.file"] = PAYLOAD
    checking = contents.properties(kind.manifest, phase, client, kind.keeps_journal)
    timed |= checking | {"workload": "testbed.CheckedWorkload"}  # which the paced one extends
    if target := int(whole.get("target", 0)):
        own_target = len(shares_of(target, kind.clients)[client])
        timed |= {"target": str(own_target), "measurement.interval": "both"}
        timed["workload"] = _PACED_WORKLOAD
        timed |= kind.pacing_properties()
    if phase.is_true_to_scale:
        timed["miniature.scale"] = str(phase.scale)
    if kind.is_timed and phase.settings.warm_client:
        timed["client.rehearse_in"] = "../private/rehearsal"
    if kind.is_timed and kind.placement.binding_opens_store:
        timed["client.lingers"] = "true"
    workloads = {"ycsb": timed}
    sample = {"verify.count": str(phase.settings.verify_count)}
    sealed = contents.properties(kind.manifest, phase, client, keeps_journal=False)
    if client == 0 and kind.reads_back:
        workloads["verify"] = whole | sealed | sample | key_changes.of_the_database(phase)
    if client == 0 and not phase.creates_database:
        workloads["census"] = whole | sealed | key_changes.census_properties(phase)
    if kind.keeps_journal:
        if kind.samples_journal:
            timed["contents.sample"] = sample["verify.count"]
        workloads["verify-writes"] = whole | checking | keys | kind.verify_writes_properties()
    if client == 0 and not kind.placement.is_managed:
        workloads["room"] = whole | external.room_properties(kind.manifest, phase)
    if client == 0 and kind.refills:
        workloads["refill"] = whole | volatile.refill_properties(kind.manifest, phase)
    if client == 0 and phase.warmup_keys:
        walks = shares_of(phase.records or 0, kind.clients)
        timed |= warmup_properties(phase, walks)
    return workloads


def _heap_options(kind: Kind) -> list[str]:
    placement, memory = kind.system.placement, kind.phase.memory
    if placement.shares_ycsbs_jvm and memory:
        # The heap gets a quarter of this. A JVM that misses its cgroup would go by the host's.
        return [f"-XX:MaxRAM={memory}"]
    # Faulting the young generation in would slow the first seconds by a fifth. An embedded
    # engine's is small enough for the rehearsal to have done it.
    is_cold = kind.phase.settings.warm_client and not placement.server_runs_ycsb
    return ["-XX:+AlwaysPreTouch"] if is_cold else []


def java_programs(kind: Kind, templates: Templates, client: int) -> JavaPrograms:
    phase, system = kind.phase, kind.system
    build = sources.ycsb_build(templates.host.cache, system.maven_profile)
    of_the_release = [*phase.binding.folders, *phase.binding.jars] if phase.binding else []
    classpath = ":".join([f"{build}/lib/*", *templates.words(system.classpath), *of_the_release])
    class_name = phase.binding.class_name if phase.binding else templates.text(system.binding)
    options = [*templates.words(system.java_options), *shlex.split(phase.settings.java_options)]

    def jvm(*ours: str) -> list[str]:
        return ["java", f"@{build}/jvm.args", *_JVM_OPTIONS, *ours, *options, "-cp", classpath]

    def java(name: str, title: str, role: TaskKind, *program: str) -> Task:
        # They end before optimised code would pay, unless the store and its recovery are inside.
        quick = [] if system.placement.binding_opens_store else ["-XX:TieredStopAtLevel=1"]
        return {**templates.task(name, title, role, [*jvm(*quick), *program]), "measured": False}

    def given(name: str) -> list[str]:
        is_direct = system.placement.server_runs_ycsb and name == "ycsb"
        binding = embedded.BINDING if is_direct else class_name
        return ["-db", binding, "-P", f"{name}.properties", "-P", f"../{SECRETS_FILE}"]

    programs = JavaPrograms(_workloads(kind, templates, client))
    ycsb = ["testbed.Ycsb", *given("ycsb"), "-s", kind.ycsb_flag]
    ours = [*_heap_options(kind), jvm_pauses.JVM_OPTION]
    if system.placement.server_runs_ycsb:
        small_jvm = jvm(*ours, *embedded.jvm_options(options))
        programs.with_engine = embedded.Jvm(small_jvm, ycsb, bool(system.prefix_files))
    command = embedded.RELAY if system.placement.server_runs_ycsb else [*jvm(*ours), *ycsb]
    programs.ycsb = templates.task("ycsb", "YCSB", "client", command)
    programs.ycsb.update({"measured": kind.placement.binding_opens_store, "waits": kind.is_timed})
    if "verify" in programs.workloads:
        verify = ["testbed.Verify", *given("verify")]
        programs.verify = java("verify", "the read-back", "helper", *verify)
    if "verify-writes" in programs.workloads:
        verify = ["testbed.Verify", *given("verify-writes")]
        programs.verify_writes = java("verify-writes", "the read-back", "helper", *verify)
    if "room" in programs.workloads:
        command = ["testbed.MakeRoom", *given("room")]
        programs.make_room = java("room", "the look for records", "helper", *command)
    if "refill" in programs.workloads:
        programs.refill = java("refill", "the refill", "helper", "testbed.Refill", *given("refill"))
    if "census" in programs.workloads:
        programs.census = java("census", "the census", "helper", "testbed.Census", *given("census"))
    return programs
