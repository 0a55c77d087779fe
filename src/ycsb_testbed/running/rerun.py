"""`testbed rerun`: the systems of an earlier experiment, and how today's hosts differ from its."""

import dataclasses
from collections.abc import Iterator, Mapping
from pathlib import Path

from ycsb_testbed.hosts.preflight import HostCheck
from ycsb_testbed.model import systems
from ycsb_testbed.model.errors import Refusal, unknown
from ycsb_testbed.model.manifest import Manifest, PlannedHost, PlannedSystem
from ycsb_testbed.model.releases import DISTRIBUTIONS, split_version, with_version
from ycsb_testbed.model.units import format_bytes, printable
from ycsb_testbed.planning.departures import Departure, departures, is_own
from ycsb_testbed.planning.new_experiment import Defaults, new_manifest
from ycsb_testbed.planning.plan import Planner
from ycsb_testbed.planning.request import RerunRequest
from ycsb_testbed.planning.rerun import plan_again
from ycsb_testbed.planning.variants import choose_systems
from ycsb_testbed.running import controller_state
from ycsb_testbed.running.inputs import INPUTS
from ycsb_testbed.running.user import User

_COMPARED = ("os", "kernel", "cpu", "cores", "memory_bytes", "file_system", "rotational", "java")


def _typed_versions(request: RerunRequest) -> dict[str, str]:
    """By the label of each system to repeat. Empty for one that keeps its library."""
    known = request.original.systems
    words = map(split_version, request.options.systems or known)
    versions = {systems.label_among(word, known): version for word, version in words}
    for label in versions.keys() - known.keys():
        raise Refusal(unknown("system", label, known))
    return versions


def _keep_library(label: str, now: PlannedSystem, then: PlannedSystem) -> PlannedSystem:
    """Where today's default release would take the place of the original's library."""
    if not now.description.releases:
        return now
    if then.description.releases:
        return now.model_copy(update={"release": then.release})
    if then.description.prefix_files:
        raise Refusal(f"{label} ran on an install of your own. Give --prefix {label}=DIR.")
    word = with_version(systems.word_for(label, now.source), DISTRIBUTIONS)
    return choose_systems([word], {})[label]


def _described_as_then(request: RerunRequest, label: str) -> Path:
    """From the manifest, since the user's file may be gone, changed, or on another machine."""
    planned = request.original.systems[label]
    system = planned.description.model_copy(update={"like": ""})
    system.title = system.title.removeprefix(f"{label}: ")
    if Path(system.role).is_absolute():
        kept = request.folder / INPUTS / "roles" / Path(system.role).name
        role = kept.absolute() if kept.is_dir() else Path(system.role)
        if not role.is_dir():
            raise Refusal(f"{label} needs the role {role.name}. Copy it to {kept}.")
        system.role = str(role)
    text = system.model_dump_json(exclude_defaults=True)
    return controller_state.keep_description(planned.name, text)


def _review(found: dict[str, list[Departure]], request: RerunRequest, user: User) -> None:
    """Even before a dry run, which renders descriptions and has the engines try their options."""
    labels: dict[Departure, dict[str, None]] = {}
    for label, of_the_system in found.items():
        for departure in of_the_system:
            labels.setdefault(departure, {})[label] = None
    for needs_trust, heading in (
        (False, "The folder's plan departs from the defaults:"),
        (True, "These can run a program or name a path on your machines:"),
    ):
        lines = [
            f"  {each.words}" + f" ({', '.join(whose)})" * (len(whose) < len(found))
            for each, whose in labels.items()
            if each.needs_trust == needs_trust
        ]
        for line in [heading, *lines] if lines else []:
            user.say(printable(line).replace("\n", "\\n"), "yellow" * needs_trust)
    must_ask = any(each.needs_trust for each in labels) and not request.options.yes
    if must_ask and not user.confirm("Do you trust them?", default=False, unattended=False):
        raise Refusal(
            f"Nothing was run. If you trust them, add --yes. {request.folder}/manifest.json has "
            "the descriptions and options files in full."
        )


def plan_rerun(
    request: RerunRequest, hosts: list[PlannedHost], defaults: Defaults, user: User
) -> Planner:
    original, options = request.original, request.options
    if not original.hosts:
        raise Refusal(f"{request.folder} was imported from logs, so it holds no plan to repeat.")
    versions = _typed_versions(request)
    labels = list(versions)
    # Without its prefix, a system would be the distribution's build under the same label.
    prefixes, builds, found = dict[str, str](), False, dict[str, list[Departure]]()
    for label, system in ((label, original.systems[label]) for label in labels):
        found[label] = list(departures(original, label, options))
        here = (defaults.prefixes | options.prefixes).keys() & original.names_of(label)
        if system.description.prefix_files and not (here or system.release or versions[label]):
            if system.prefix:
                prefixes[label] = system.prefix
                found[label].append(Departure(f"--prefix {system.prefix}", True))
            elif original.build_file and not defaults.build_file:
                builds = True
                found[label].append(Departure(f"the build file {original.build_file}", True))
    _review(found, request, user)
    sources = {label: original.systems[label].source for label in labels}
    sources |= {k: str(_described_as_then(request, k)) for k in labels if is_own(sources[k])}
    words = []
    for label, source in sources.items():
        has_prefix = label in defaults.prefixes | options.prefixes
        version = versions[label] or ("" if has_prefix else original.systems[label].version)
        words.append(with_version(systems.word_for(label, source), version))
    build_file = defaults.build_file or (builds and original.build_file) or ""
    defaults = dataclasses.replace(
        defaults, prefixes=prefixes | defaults.prefixes, build_file=build_file
    )
    manifest = new_manifest(dataclasses.replace(options, systems=words), hosts, defaults)
    for label in (label for label in labels if not versions[label]):
        now, then = manifest.systems[label], original.systems[label]
        manifest.systems[label] = _keep_library(label, now, then)
    planner = Planner(manifest, options)
    plan_again(planner, original)
    return planner


def _facts(part: str, count: int, setup: Mapping[str, object]) -> dict[str, str]:
    facts = {f"{part}s": str(count)}
    for key, value in setup.items():
        if key in _COMPARED:
            words = format_bytes(value) if isinstance(value, int) and "bytes" in key else value
            facts[f"{part} {key.removesuffix('_bytes')}"] = printable(str(words))
    return facts


def host_differences(original: Manifest, checks: list[HostCheck]) -> Iterator[str]:
    """What is known before anything has run. The rest comes with the results."""
    measured = next((phase.setup for phase in original.phases if phase.setup), {})
    then, now = dict[str, str](), dict[str, str]()
    for part, holds_data in (("data node", True), ("separate client", False)):
        old = [host for host in original.hosts if host.holds_data == holds_data]
        new = [check for check in checks if check.host.holds_data == holds_data]
        then |= _facts(part, len(old), measured.get(old[0].name, {}) if old else {})
        now |= _facts(part, len(new), new[0].survey if new else {})
    for label, system in checks[0].manifest.systems.items():
        if (old_release := original.systems[label].release) and system.release:
            then[label], now[label] = printable(str(old_release)), str(system.release)
    for key in (key for key in then if now.get(key, then[key]) != then[key]):
        yield f"Differs from the original: {key}: {now[key]}, where it had {then[key]}."
