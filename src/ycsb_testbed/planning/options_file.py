"""What is measured of a RocksDB OPTIONS file. RocksDB itself checks the file, on the data node."""

import re
from collections.abc import Iterator

from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.wording import listed

_MEASURED = "default"
_HEADING = re.compile(r'\[[^"]*(?:"(.*)")?\s*\]')


def _by_family(manifest: Manifest, phase: Phase) -> dict[str, dict[str, str]]:
    """Options that are of no column family are under the empty name."""
    families: dict[str, dict[str, str]] = {}
    options = families[""] = {}
    text = manifest.files.get(str(phase.engine.get("options_file")), "")
    for line in (line.partition("#")[0].strip() for line in text.splitlines()):
        name, equals, value = line.partition("=")
        if heading := _HEADING.fullmatch(line):
            options = families.setdefault(heading[1] or "", {})
        elif equals:
            options[name.strip()] = value.strip()
    return families


def measured_options(manifest: Manifest, phase: Phase) -> dict[str, str]:
    """Those of the database and its default column family. Empty without a file."""
    families = _by_family(manifest, phase)
    if _MEASURED not in families:
        return {}
    # RocksDB compresses unless the file says otherwise.
    return {"compression": "kSnappyCompression"} | families[""] | families[_MEASURED]


def warnings(manifest: Manifest, phase: Phase) -> Iterator[str]:
    if others := [name for name in _by_family(manifest, phase) if name not in ("", _MEASURED)]:
        yield (
            f"Only the default column family of {phase.engine['options_file']} is measured, and "
            f"not {listed(others)}. To measure another, keep only its sections, and name it "
            f'"{_MEASURED}".'
        )
