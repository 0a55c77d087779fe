"""Resolves and installs conda-forge's packages. `releases.py` runs it as a program.

It is a process of its own because rattler's threads can abort an interpreter that is ending.
It reads one request as JSON, and prints the answer or, with status 1, the problem.
"""

import asyncio
import json
import os
import sys
from pathlib import Path

import rattler

from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.releases import Package, Release, Releases, is_within

_CHANNELS = ["conda-forge"]
# Debian 11's and Ubuntu 20.04's. With each node's own, nodes could get different builds.
_GLIBC = "2.31"


def _package(record: rattler.RepoDataRecord) -> Package:
    return Package(
        name=record.name.normalized,
        version=str(record.version),
        build=str(record.build),
        sha256=(record.sha256 or b"").hex(),
    )


async def _records(
    gateway: rattler.Gateway, names: list[str], platform: str
) -> list[rattler.RepoDataRecord]:
    subdirs = [rattler.Subdir(platform), rattler.Subdir("noarch")]
    found = await gateway.query(
        _CHANNELS, subdirs, names, recursive=False, channel_relations="disabled"
    )
    return [record for records in found for record in records]


async def _resolve(
    gateway: rattler.Gateway, releases: Releases, series: str, platform: str
) -> Release:
    name, oldest = releases.package, rattler.Version(releases.oldest)
    usable = [each for each in await _records(gateway, [name], platform) if each.version >= oldest]
    # Of a version's builds, the newest with the C library's allocator, as the other engines have.
    usable.sort(key=lambda r: (r.version, "jemalloc" not in str(r.build), r.build_number))
    if not (matching := [each for each in usable if is_within(str(each.version), series)]):
        versions = ", ".join(dict.fromkeys(str(each.version) for each in usable))
        choice = f"Choose from: {versions}." if versions else "conda-forge has none for it."
        raise Refusal(f"There is no usable release {series} of {name} for {platform}. {choice}")
    best = _package(matching[-1])
    node = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(feature), rattler.Version(version), rattler.BuildString("0")
        )
        for feature, version in (("__glibc", _GLIBC), ("__linux", "5"), ("__unix", "0"))
    ]
    solved = await rattler.solve(
        _CHANNELS,
        [f"{name} =={best.version} {best.build}"],
        gateway=gateway,
        platforms=[rattler.Subdir(platform), rattler.Subdir("noarch")],
        virtual_packages=node,
        channel_relations="disabled",
    )
    packages = sorted(map(_package, solved), key=lambda package: package.name)
    return Release(
        package=name, version=best.version, build=best.build, platform=platform, packages=packages
    )


async def _install(gateway: rattler.Gateway, release: Release, scratch: Path) -> None:
    names = [package.name for package in release.packages]
    offered = {
        _package(record).sha256: record
        for record in await _records(gateway, names, release.platform)
        if record.sha256
    }
    for gone in (package for package in release.packages if package.sha256 not in offered):
        raise Refusal(f"conda-forge no longer has {gone.name} {gone.version} {gone.build}.")
    await rattler.install(
        [offered[package.sha256] for package in release.packages],
        scratch / "prefix",
        cache_dir=scratch / "downloads",
        platform=rattler.Subdir(release.platform),
        execute_link_scripts=False,
        show_progress=False,
    )


async def _answer() -> str:
    request = json.load(sys.stdin)
    gateway = rattler.Gateway(cache_dir=request["index"])
    if "release" in request:
        await _install(gateway, Release(**request["release"]), Path(request["scratch"]))
        return ""
    releases = Releases(**request["releases"])
    release = await _resolve(gateway, releases, request["series"], request["platform"])
    return release.model_dump_json()


if __name__ == "__main__":
    try:
        status, said = 0, asyncio.run(_answer())
    except Refusal as refusal:
        status, said = 1, str(refusal)
    except Exception as error:  # rattler's errors have no base class of their own
        cause = str(error).strip().replace("\nCaused by", "").rstrip(".")
        status, said = 1, f"Could not get the release from conda-forge: {cause}."
    print(said, flush=True)
    os._exit(status)
