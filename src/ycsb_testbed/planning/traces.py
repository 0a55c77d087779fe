"""Takes the trace that a workload names into the plan. It replaces the mix, keys and sizes."""

import functools
import json
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from ycsb_testbed.collect.facts import sha256
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.quantities import LARGEST_COUNT
from ycsb_testbed.model.settings import located
from ycsb_testbed.planning import shape, sources
from ycsb_testbed.planning.named_files import candidates, kept_name
from ycsb_testbed.ycsb.trace_files import TraceSummary, write_trace
from ycsb_testbed.ycsb.trace_rows import read_rows
from ycsb_testbed.ycsb.workload_keys import OPERATIONS, TRACE

ALL = LARGEST_COUNT  # the count that stands for all of a trace
_FORMAT = 1  # of the files that are made of a trace
_SUMMARY = "summary.json"
_REPLACED = re.compile(
    r"\w+proportion|requestdistribution|\w*(field|scan)length\w*|fieldcount|zipfian\w+|hots\w+"
    r"|exponential\..*|key(bytes|ranges)|insertorder|zeropadding|walk|dataintegrity"
    r"|deleteorder|scanstart"
)


def folder_in(cache: str, name: str) -> str:
    """Of a trace's files, on the controller or a node. They are named after its content."""
    return f"{cache}/traces/{sources.digest([_FORMAT, name.rpartition('-')[2]])}"


@functools.cache
def _digest(path: Path, _changed_ns: int, _size: int) -> str:
    return sha256(path)[:16]


def _take_in(manifest: Manifest, given: str, place: str) -> str:
    tried, found = candidates(given, place)
    if not found:
        raise Refusal(f"{place}The trace is not at {' or '.join(tried)}.")
    if not os.path.samefile(found[0], found[-1]):
        raise Refusal(f"{place}{given} could be {found[0]} or {found[1]}. Give its whole path.")
    path, stat = found[0], found[0].stat()
    try:
        name = kept_name(path, _digest(path, stat.st_mtime_ns, stat.st_size))
        folder = Path(folder_in(sources.controllers_cache(), name))
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as staging:
                made = Path(staging, "trace")
                summary = write_trace(lambda: read_rows(path), made, str(path))
                (made / _SUMMARY).write_text(json.dumps(vars(summary)))
                made.rename(folder)
        manifest.files[name] = (folder / _SUMMARY).read_text()
    except OSError as error:
        raise Refusal(f"{place}Cannot prepare the trace: {error}.") from error
    return name


def _same_as_the_load(name: str | None, load: Phase, place: str) -> None:
    loaded = load.properties.get(TRACE)
    if name and not loaded:
        why = "A trace needs a load of its own keys"
        raise Refusal(f"{place}{why}. Give the trace to `testbed load` too.")
    if loaded and (name or "").rpartition("-")[2] != loaded.rpartition("-")[2]:
        raise Refusal(
            f"{place}The load has the keys of the trace {loaded}, so its runs replay that. "
            "For another workload, load again."
        )


def _properties(summary: TraceSummary) -> dict[str, str]:
    """The checks, estimates and bindings go by these."""
    shares = {name: summary.operations.get(name, 0) / summary.rows for name in OPERATIONS}
    return {f"{name}proportion": f"{share:.9g}" for name, share in shares.items()} | {
        "fieldcount": "1",
        "fieldlengthdistribution": "uniform",
        "minfieldlength": str(summary.field_bytes["least"]),
        "fieldlength": str(summary.field_bytes["most"]),
    }


def keep_trace(
    manifest: Manifest, phase: Phase, given: dict[str, str], where: Mapping[str, str]
) -> tuple[dict[str, str], list[str]]:
    """Sets the phase's records. Returns the properties, which name the summary, and warnings."""
    name, place = given.get(TRACE), located(where, TRACE)
    if name is not None and name not in manifest.files:
        name = _take_in(manifest, name, place)
    if not phase.creates_database:
        _same_as_the_load(name, manifest.phase(phase.load), place)
    if not name:
        return given, []
    if not os.path.isdir(folder_in(sources.controllers_cache(), name)):
        raise Refusal(f"This machine does not have the trace {name}. Give it with -p trace=FILE.")
    summary = TraceSummary(**json.loads(manifest.files[name]))
    replaced = [key for key in given if _REPLACED.fullmatch(key)]
    typed = [key for key in replaced if where.get(key) == f"-p {key}" or key in phase.sweep]
    warnings = [f"{key} is ignored: the trace gives the requests." for key in typed]
    if phase.creates_database:
        if phase.records not in (ALL, summary.loaded_records):
            counts = f"{summary.loaded_records:,} keys that it reads, and not {phase.records:,}"
            warnings.append(f"The load of the trace has the {counts}.")
        phase.operations = summary.loaded_records
    elif given.get("maxexecutiontime", "0") == "0":
        if phase.operations == ALL:
            phase.operations, phase.unscaled_operations = summary.rows, None
        elif (phase.operations or 0) > summary.rows:
            warnings.append(f"The trace has {summary.rows:,} requests, so the run begins it again.")
    phase.records = summary.loaded_records
    kept = {key: value for key, value in given.items() if key not in replaced}
    properties = kept | _properties(summary) | {TRACE: name}
    # Each row knows whether its key is there, which holds only of the database as it was loaded.
    phase.restores |= shape.writes(properties) and not phase.creates_database
    return properties, warnings


def java_properties(manifest: Manifest, phase: Phase, cache: str) -> dict[str, str]:
    if not (trace := shape.trace_of(manifest, phase)):
        return {}
    folder = folder_in(cache, phase.properties[TRACE])
    return {"trace.folder": folder, "trace.key_bytes": str(trace.longest_key)}


def faults(manifest: Manifest, phase: Phase) -> Iterator[str]:
    if TRACE not in phase.properties:
        return
    if not manifest.description_of(phase).placement.is_managed:
        yield "the test-bed does not run this server, so a trace could write over its own keys"
    if len(manifest.ycsb_hosts(phase)) > 1:
        yield "several clients could not keep a trace's requests in order. Use one client host"
    if shape.mix(phase.properties)["delete"] and not manifest.description_of(phase).deletes:
        yield "it cannot delete, and the trace does"
    if phase.scale > 1:
        yield "a trace cannot be scaled. Take a sample of its keys, and replay that"
