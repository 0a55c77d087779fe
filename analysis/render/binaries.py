"""Shortens a host's record of what it ran to what a reader can take in. The manifest has all."""

import hashlib
import json
import re

from ycsb_testbed.analysis.compare.descriptions import short_hash
from ycsb_testbed.collect.protocol import Setup

_FEW_LIBRARIES = 2


def _summed_up(hashes: dict[str, str]) -> str:
    """The digest changes if any of the files does."""
    digest = hashlib.sha256(json.dumps(hashes, sort_keys=True).encode()).hexdigest()
    return f"{len(hashes)} in all, with the joint digest {short_hash(digest)}"


def _that_matter(names: list[str], system: str) -> list[str]:
    """The programs, YCSB itself, and the engine's library."""
    libraries = [name for name in names if ".so" in name]

    def matters(name: str) -> bool:
        if name.endswith(".jar"):
            return name.startswith("core-") or system in name
        if name in libraries and len(libraries) > _FEW_LIBRARIES:
            return re.sub(r"^lib|\.so.*", "", name) in system.split("-")
        return True

    return list(filter(matters, names))


def software(setup: Setup, system: str) -> dict[str, object]:
    """From one host's set-up in one phase."""
    hashes = setup.get("binaries") or {}
    shown = {name: short_hash(hashes[name]) for name in _that_matter(list(hashes), system)}
    facts: dict[str, object] = {"SHA-256 of": shown}
    if others := {name: digest for name, digest in hashes.items() if name not in shown}:
        facts["other binaries"] = _summed_up(others)
    build = setup.get("build")
    if isinstance(build, dict) and "files" in build:
        build = build | {"files": _summed_up(build["files"])}
    return facts | ({"build": build} if build else {})
