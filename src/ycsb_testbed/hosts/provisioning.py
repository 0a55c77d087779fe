"""What one host needs installed for the chosen systems. playbooks/provision.yml installs it."""

from pathlib import Path
from typing import Any

from ycsb_testbed.hosts.inventory import Host
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import PlannedSystem
from ycsb_testbed.planning import sources
from ycsb_testbed.planning.build import variant_prefix
from ycsb_testbed.planning.build_file import read_build_file

# With the command that makes each needless.
_JAVA = {"default-jdk-headless": "javac", "maven": "mvn"}


def _prefix(name: str, system: PlannedSystem, cache: str, build_file: str | None) -> str | None:
    if not system.description.prefix_files:
        return None
    if system.prefix:
        return system.prefix
    if build_file and name in read_build_file(Path(build_file)).variant_names:
        return variant_prefix(cache, Path(build_file), name)
    raise Refusal(
        f"{name} runs from an install that you bring. Give --prefix {name}=DIR, or set testbed_prefixes or "
        "testbed_build_file in the inventory."
    )


def needs(host: Host, cache: str, systems: dict[str, PlannedSystem], build_file: str | None) -> dict[str, Any]:
    packages: dict[str, str | None] = {}
    ycsb_builds, installs = {}, []
    for name, planned in systems.items():
        system = planned.description
        if host.holds_data if system.via == "in-process" else host.is_client:
            packages |= _JAVA
            ycsb_builds[sources.ycsb_build(cache, system.maven_profile)] = system.maven_profile
        if host.holds_data or any(step.host == "coordinator" for step in system.start):
            packages |= dict.fromkeys(system.packages)
            installs.append(
                {
                    "name": name,
                    "role": system.role,
                    "variables": system.role_variables,
                    "prefix_source": _prefix(name, planned, cache, build_file),
                    "prefix_files": system.prefix_files,
                    "prefix": sources.prefix_link(cache, name),
                    "kvnode": sources.kvnode_build(cache, name) if system.via == "kvnode" else None,
                    "tools": sources.tools(cache, name),
                }
            )
    roles = sources.files_of("ansible")
    return {
        "packages": packages,
        "systems": installs,
        "ycsb_builds": [{"folder": folder, "profile": profile} for folder, profile in ycsb_builds.items()],
        "sources": {name: sources.folder_of(cache, name) for name in ("kvnode", "bindings")},
        "stamp": {
            "cache": cache,
            "key": sources.digest([list(packages), installs, ycsb_builds, roles]),
            "folders": [
                *(f"{folder}/lib" for folder in ycsb_builds),
                *(f"{install['kvnode']}/kvnode" for install in installs if install["kvnode"]),
            ],
        },
    }


def always_provision(host: Host, needed: dict[str, Any]) -> bool:
    """The stamp on a node cannot vouch for a volume, a user's prefix or a user's role."""
    users_own = (system["prefix_source"] or Path(system["role"]).is_absolute() for system in needed["systems"])
    return bool(host.volume) or any(users_own)
