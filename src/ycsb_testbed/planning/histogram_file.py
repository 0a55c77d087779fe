"""Takes the histogram of field lengths that a workload names into the plan."""

from collections.abc import Mapping
from pathlib import Path

from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.settings import located
from ycsb_testbed.planning import sources
from ycsb_testbed.planning.named_files import candidates, kept_name
from ycsb_testbed.ycsb.field_lengths import DEFAULT_HISTOGRAM, HISTOGRAM, parse_histogram
from ycsb_testbed.ycsb.textfile import read_lines

_DISTRIBUTION = "fieldlengthdistribution"
_LIMIT_MIB = 1


class MissingHistogram(Refusal):
    """The workload itself may be sound."""


def _read(name: str, place: str) -> tuple[Path, str]:
    """YCSB would look in the current folder, but people keep it beside the file that names it."""
    tried, found = candidates(name, place)
    if not found:
        where = " or ".join(tried)
        raise MissingHistogram(f"{place}The histogram of field lengths is not at {where}.")
    texts = {"".join(read_lines(path, _LIMIT_MIB)) for path in found}
    if len(texts) > 1:
        raise Refusal(f"{place}{name} could be {found[0]} or {found[1]}. Give its whole path.")
    return found[0], texts.pop()


def keep_histogram(
    manifest: Manifest, phase: Phase, properties: dict[str, str], where: Mapping[str, str]
) -> Path | None:
    """Makes `properties` name the manifest's copy. Returns the file, if one had to be read."""
    of_the_load = None if phase.creates_database else manifest.phase(phase.load).properties
    # An earlier release kept no copy, so a run on its load uses the file on the node, as it did.
    has_no_copy = of_the_load and of_the_load.get(HISTOGRAM) not in manifest.files
    if properties[_DISTRIBUTION] != "histogram" or has_no_copy:
        return None
    for key in ("fieldlength", "minfieldlength"):
        if key in phase.sweep or where.get(key) == f"-p {key}":
            raise Refusal(f"{located(where, key)}The histogram sets the lengths. Leave {key} out.")
    name, path = properties.get(HISTOGRAM, DEFAULT_HISTOGRAM), None
    place = located(where, HISTOGRAM) or located(where, _DISTRIBUTION)
    if name not in manifest.files:
        path, text = _read(name, place)
        name = kept_name(path, sources.digest(text)[:6])
        manifest.files[name] = text
    lengths = parse_histogram(manifest.files[name], str(path or name)).lengths
    if of_the_load and of_the_load[HISTOGRAM] != name:
        raise Refusal(
            f"{place}The run has the histogram {name}, but the load had {of_the_load[HISTOGRAM]}. "
            "Leave it out, or load again."
        )
    # YCSB ignores the bounds here, but the checks and the bindings go by them.
    properties |= {"minfieldlength": str(min(lengths)), "fieldlength": str(max(lengths))}
    properties[HISTOGRAM] = name
    return path
