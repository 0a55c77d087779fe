"""What one host needs installed for its systems and conditions. provision.yml installs it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypedDict

from ycsb_testbed.collect.conditions import CONDITIONS
from ycsb_testbed.collect.conditions.condition import Condition
from ycsb_testbed.collect.profilers import ASYNC_PROFILER
from ycsb_testbed.collect.protocol import Stamp
from ycsb_testbed.hosts.inventory import Host
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import PlannedSystem
from ycsb_testbed.model.settings import Settings
from ycsb_testbed.planning import embedded, sources
from ycsb_testbed.planning.build import variant_prefix
from ycsb_testbed.planning.build_file import read_build_file

# With the command that makes each needless.
_JAVA = {"default-jdk-headless": "javac", "maven": "mvn"}


class Install(TypedDict):
    """What a system's role gets as `system`."""

    name: str
    label: str
    role: str
    variables: dict[str, str]
    prefix_source: str | None
    prefix_files: list[str]
    release: dict[str, Any] | None
    prefix: str
    kvnode: str | None
    embedded: bool  # kvnode is needed as a library too
    tools: str


class YcsbBuild(TypedDict):
    folder: str
    profile: str


class Needs(TypedDict):
    packages: dict[str, str | None]
    systems: list[Install]
    ycsb_builds: list[YcsbBuild]
    programs: dict[str, str]  # the folder of each that a condition runs
    sources: dict[str, str]
    stamp: Stamp


def _prefix(name: str, system: PlannedSystem, cache: str, build_file: str | None) -> str | None:
    if system.description.releases or not system.description.prefix_files:
        return None
    if system.prefix:
        return system.prefix
    variant = system.variant or name  # an earlier release stored none
    if build_file and variant in read_build_file(Path(build_file)).variant_names:
        return variant_prefix(cache, Path(build_file), variant)
    raise Refusal(
        f"{name} runs from an install that you bring. Give --prefix {name}=DIR, "
        "or set testbed_prefixes or testbed_build_file in the inventory."
    )


def _install(name: str, planned: PlannedSystem, cache: str, build_file: str | None) -> Install:
    system = planned.description
    return Install(
        name=planned.name,
        label=name,
        role=system.role,
        variables=system.role_variables,
        prefix_source=_prefix(name, planned, cache, build_file),
        prefix_files=system.prefix_files,
        release=planned.release.model_dump() if planned.release else None,
        prefix=sources.prefix_link(cache, planned.install),
        kvnode=sources.kvnode_build(cache, planned.install)
        if system.placement.has_kvnode
        else None,
        embedded=planned.is_embedded,
        tools=sources.tools(cache, planned.install),
    )


def conditions_in(settings: Iterable[Settings]) -> dict[str, object]:
    """The settings among these that ask for a condition."""
    names = {condition.name for condition in CONDITIONS}
    asked = (each.model_dump(include=names, exclude_defaults=True) for each in settings)
    return {name: value for each in asked for name, value in each.items()}


def conditions_on(host: Host, settings: Iterable[Settings]) -> list[Condition[Any]]:
    asked = conditions_in(settings) if host.holds_data else {}
    return [condition for condition in CONDITIONS if condition.name in asked]


def served_by(host: Host, systems: dict[str, PlannedSystem]) -> dict[str, PlannedSystem]:
    """Those that run something besides YCSB on this host."""
    return {
        label: system
        for label, system in systems.items()
        if host.holds_data or any(step.host == "coordinator" for step in system.description.start)
    }


def needs(
    host: Host,
    cache: str,
    systems: dict[str, PlannedSystem],
    build_file: str | None,
    settings: Iterable[Settings] = (),
) -> Needs:
    packages: dict[str, str | None] = {}
    profiles, by_build = {}, dict[str, Install]()
    for name, planned in systems.items():
        system = planned.description
        runs_ycsb = host.holds_data if system.placement.binding_opens_store else host.is_client
        if runs_ycsb or (planned.is_embedded and host.holds_data):
            packages |= _JAVA
            profiles[sources.ycsb_build(cache, system.maven_profile)] = system.maven_profile
        if name in served_by(host, systems):
            packages |= dict.fromkeys(system.packages)
            install = _install(name, planned, cache, build_file)
            by_build.setdefault(planned.install, install)["embedded"] |= planned.is_embedded
    installs, programs = list(by_build.values()), {}
    has_java_store = any(
        each.description.placement.binding_opens_store for each in systems.values()
    )
    for condition in conditions_on(host, settings):
        packages |= condition.packages
        if condition.name == "profile" and has_java_store:
            profiles[sources.ycsb_build(cache, ASYNC_PROFILER)] = ASYNC_PROFILER
        if condition.program:
            programs[condition.program] = sources.folder_of(cache, condition.program)
    built = [f"{folder}/lib" for folder in profiles]
    built += [sources.program(cache, name) for name in programs]
    built += [f"{install['kvnode']}/kvnode" for install in installs if install["kvnode"]]
    built += [f"{each['kvnode']}/{embedded.LIBRARY}" for each in installs if each["embedded"]]
    built += [install["prefix"] for install in installs if install["release"]]
    unlabelled = [{**install, "label": ""} for install in installs]
    key = sources.digest(
        [list(packages), unlabelled, profiles, programs, sources.files_of("ansible")]
    )
    return Needs(
        packages=packages,
        systems=installs,
        ycsb_builds=[YcsbBuild(folder=folder, profile=name) for folder, name in profiles.items()],
        programs=programs,
        sources={name: sources.folder_of(cache, name) for name in ("kvnode", "bindings")},
        stamp=Stamp(cache=cache, key=key, folders=built),
    )


def always_provision(host: Host, needed: Needs) -> bool:
    """The stamp on a node cannot vouch for a volume, a user's prefix or a user's role."""
    own_prefix = any(system["prefix_source"] for system in needed["systems"])
    own_role = any(Path(system["role"]).is_absolute() for system in needed["systems"])
    return bool(host.volume) or own_prefix or own_role
