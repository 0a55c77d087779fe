"""Pins and downloads release builds on the controller, since a node may have no way out.

Both are kept in the controller's cache, so only the first use of a version needs the network.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from ycsb_testbed.collect.protocol import Calls
from ycsb_testbed.collect.storage import read_json, write_json
from ycsb_testbed.model.errors import Failure, Refusal
from ycsb_testbed.model.manifest import PlannedSystem
from ycsb_testbed.model.releases import DISTRIBUTIONS, Release, Releases
from ycsb_testbed.planning import sources


def _conda_forge(package: str, **request: object) -> str:
    done = subprocess.run(
        [sys.executable, "-P", "-m", "ycsb_testbed.hosts.conda_forge"],
        input=json.dumps(
            request | {"index": sources.release(sources.controllers_cache(), "index")}
        ),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        problem = done.stdout.strip() or done.stderr.strip()[-500:]
        raise Failure(f"{problem} {package}@{DISTRIBUTIONS} is the distribution's library.")
    return done.stdout


def platform_of(machine: str) -> str:
    """conda's name for Linux on what `uname -m` prints."""
    return f"linux-{machine.replace('x86_64', '64')}"


def resolve(releases: Releases, series: str, platform: str) -> Release:
    """The newest of the series when it was first asked for, so that it does not drift."""
    pin = Path(
        sources.release(sources.controllers_cache(), f"{releases.package}@{series}.{platform}.json")
    )
    if not (kept := read_json(pin)):
        asked = {"releases": releases.model_dump(), "series": series, "platform": platform}
        kept = json.loads(_conda_forge(releases.package, **asked))
        pin.parent.mkdir(parents=True, exist_ok=True)
        write_json(pin, kept)
    return Release.model_validate(kept)


def pin(systems: dict[str, PlannedSystem], node: Calls) -> None:
    """Gives each system that runs on a release its exact build, for this node's processor."""
    for label, system in systems.items():
        if not (releases := system.description.releases):
            continue
        platform, earlier = platform_of(node.machine()), system.release  # a rerun brings one
        if not (earlier and earlier.platform == platform):
            series = earlier.version if earlier else system.version or releases.default
            try:
                system.release = resolve(releases, series, platform)
            except (Failure, OSError) as error:
                raise Refusal(f"{label}: {error}") from error


def download(release: Release) -> Path:
    """Its prefix on the controller, which is whole if it exists."""
    prefix = Path(sources.release(sources.controllers_cache(), release.folder))
    if prefix.exists():
        return prefix
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=prefix.parent, prefix=".") as scratch:
        _conda_forge(release.package, release=release.model_dump(), scratch=scratch)
        for static_library in Path(scratch).glob("prefix/lib/*.a"):  # half of RocksDB's size
            static_library.unlink()
        try:
            Path(scratch, "prefix").rename(prefix)
        except OSError:
            if not prefix.exists():  # otherwise another command was quicker
                raise
    return prefix
