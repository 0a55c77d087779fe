"""The sections on whether to believe each phase, how it was set up, and how to repeat it."""

import shlex
from collections.abc import Callable, Iterable, Iterator

from ycsb_testbed.analysis.compare.descriptions import flattened, treatment
from ycsb_testbed.analysis.compare.groups import grouped
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.render import timelines
from ycsb_testbed.analysis.render.binaries import software
from ycsb_testbed.analysis.render.document import Block, Commands, Items, Section
from ycsb_testbed.analysis.render.verdicts import findings_table
from ycsb_testbed.analysis.results import Results
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.collect.masking import mask_properties, mask_text
from ycsb_testbed.model.manifest import Manifest, Phase, PlannedHost
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.units import ABSENT
from ycsb_testbed.planning import embedded
from ycsb_testbed.planning.caveats import caveats, read_ahead_users

_MOST_NAMED, _MOST_CHARTED = 4, 4
_OF_A_SYSTEM = ("binaries", "build", "assertions")


def cautions(results: Results, lines: list[str], buckets: int) -> Section:
    blocks: list[Block] = [Items([*lines, *results.notes]), *findings_table(results)]
    invalid = [m for m in results.measurements if m.summary.verdict == "invalid"]
    for measured in invalid[:_MOST_CHARTED]:
        if plots := list(timelines.over_time([measured], buckets, brief=True)):
            title = f"What the invalid phase {measured.phase.id} recorded"
            blocks.append(Section(title, [*plots]))
    return Section("Cautions and verdicts", blocks)


def _holders(some: list[Measurement], everyone: list[Measurement]) -> str:
    """The shortest way to say which phases these are."""
    traits: list[Callable[[Measurement], str]] = [
        lambda m: f"{m.phase.kind}s",
        lambda m: m.phase.system,
        lambda m: m.phase.experiment or "",
        lambda m: " ".join(f"{key}={value}" for key, value in m.phase.sweep.items()),
        lambda m: f"{m.phase.system} {m.phase.kind}s",
        lambda m: m.phase.id,
    ]
    for trait in traits:
        names = dict.fromkeys(map(trait, some))
        if "" not in names and sum(trait(measured) in names for measured in everyone) == len(some):
            break
    named, more = ", ".join(list(names)[:_MOST_NAMED]), len(names) - _MOST_NAMED
    return f"{named} and {more} more" if more > 0 else named


def _fact_cell(held: dict[str, list[Measurement]], phases: list[Measurement]) -> str:
    return "\n".join(
        value if len(some) == len(phases) else f"{value} ({_holders(some, phases)})"
        for value, some in held.items()
    )


def _facts(
    title: str,
    phases: list[Measurement],
    source: Callable[[Measurement], object],
    notes: Iterable[str] = (),
) -> Iterator[Section]:
    """Each fact once, with the phases named only where they differ."""
    found: dict[str, dict[str, list[Measurement]]] = {}
    for measured in phases:
        for key, value in mask_properties(dict(flattened(source(measured)))).items():
            found.setdefault(key, {}).setdefault(value, []).append(measured)
    rows = [[key, _fact_cell(held, phases)] for key, held in found.items()]
    if rows:
        yield Section(title, [Table("", ["", ""], rows, figures=False), *notes], folded=True)


def _software(measured: Measurement) -> dict[str, object]:
    """By host, if there are several."""
    system = measured.manifest.systems[measured.phase.system].name
    by_host = {files.host.name: software(files.setup, system) for files in measured.hosts}
    if len(by_host) == 1:
        return next(iter(by_host.values()))
    return {f"{name}:": facts for name, facts in by_host.items()}


def _system_facts(measured: Measurement) -> dict[str, object]:
    planned = measured.manifest.systems[measured.phase.system]
    system = planned.description
    prefix = planned.prefix if system.prefix_files else None  # no other system uses one
    binding = None if "{" in system.binding else system.binding  # then a setting names it
    binding = embedded.BINDING if measured.placement.server_runs_ycsb else binding
    facts = {"version": measured.summary.version, "binding": binding, "prefix": prefix}
    facts["release"] = str(planned.release or "")
    assertions = measured.summary.assertions
    return (
        {key: value for key, value in facts.items() if value}
        | ({} if assertions is None else {"assertions": assertions})
        | measured.phase.engine
        | measured.phase.setup.get("log", {})
        | _software(measured)
    )


def _system_notes(manifest: Manifest, phases: list[Phase]) -> list[str]:
    """The caveats of the system, and of the settings that its table lists."""
    listed = {key for phase in phases for key in phase.engine}
    notes = caveats(manifest, phases, lambda caveat: not caveat.setting or caveat.setting in listed)
    if any(phase.state == "collected" for phase in phases):
        notes.append("Hashes are shortened. manifest.json has the whole hash of every file.")
    return notes


def _host_facts(host: PlannedHost, phases: list[Measurement], notes: list[str]) -> list[Section]:
    """Without the software, which is listed under each system."""
    parts = ["data node"] * host.holds_data + ["client"] * host.is_client
    title = f"Host {host.name}: {' and '.join(parts) or 'coordinator'}"
    planned = {"address": host.address, "workdir": host.workdir, "labels": host.labels}

    def source(measured: Measurement) -> dict[str, object]:
        facts = measured.phase.setup.get(host.name, {})
        return {key: facts[key] for key in facts if key not in _OF_A_SYSTEM} | planned

    return list(_facts(title, phases, source, notes))


def _before_runs(phases: list[Measurement]) -> Iterator[Section]:
    rows = []
    runs = (measured for measured in phases if measured.kind.follows_mix)
    for run, *later in grouped(runs, lambda m: m.phase.planned_as if m.phase.round else m).values():
        name = run.phase.id + f", the first of {len(later) + 1:,} rounds" * bool(later)
        waits = run.summary.idle_before_s, run.summary.warmup_s
        durations = [format_duration(seconds) if seconds else ABSENT for seconds in waits]
        rows.append([name, run.phase.load, treatment(run), *durations])
    if rows:
        headings = ["Run", "Its load", "Database", "Idle before", "Warm-up"]
        table = Table("", headings, rows, figures=False)
        yield Section("Treatment before each run", [table], folded=True)


def setup(results: Results) -> Section:
    manifest, phases = results.manifest, results.measurements
    measured_here = [measured for measured in phases if measured.phase.state == "collected"]
    commands = [f"cd {shlex.quote(manifest.directory)}"] if manifest.directory else []
    commands += map(mask_text, manifest.commands)
    blocks: list[Block] = [
        "These commands made the results. "
        "`testbed rerun FOLDER` repeats them on other hosts, given any masked secret with -p.",
        Commands(commands),
    ]
    builds = dict.fromkeys(
        f"{measured.system.title}: {say(provenance.message)}"
        for measured in phases
        if (provenance := measured.summary.provenance)
    )
    if builds:
        blocks.append(Section("Provenance of the builds", [Items(list(builds))]))
    read_ahead = [read_ahead_users(manifest, [measured.phase for measured in measured_here])]
    for host in manifest.hosts:
        blocks += _host_facts(host, measured_here, read_ahead if host.holds_data else [])
    for name in manifest.systems:
        own = [measured for measured in phases if measured.phase.system == name]
        notes = _system_notes(manifest, [measured.phase for measured in own])
        blocks += _facts(manifest.title_of(name), own, _system_facts, notes)
        in_force = f"{manifest.title_of(name)}: the engine's options in force"
        blocks += _facts(in_force, own, lambda m: m.summary.engine_options or {})
    blocks += _facts("Workload properties", phases, lambda m: m.phase.properties)
    blocks += _facts(
        "Test-bed settings",
        measured_here,
        lambda m: {"memory_limit_bytes": m.phase.memory} | m.phase.settings.model_dump(),
        read_ahead,
    )
    return Section("Set-up", [*blocks, *_before_runs(measured_here)])
