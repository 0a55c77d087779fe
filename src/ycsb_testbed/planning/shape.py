"""The size of a workload's records, and what follows from it."""

import json
import math
from collections.abc import Mapping
from typing import Any

from ycsb_testbed.model import layout
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.ycsb import field_lengths
from ycsb_testbed.ycsb.field_lengths import HISTOGRAM, Histogram, Law, parse_histogram
from ycsb_testbed.ycsb.trace_files import TraceSummary
from ycsb_testbed.ycsb.workload_keys import OPERATIONS, TRACE, YCSB_DEFAULTS

# A run that differs from its load in one of these reads other keys or records than were stored.
_RECORD_KEYS = ("table", "fieldcount", "fieldlength", "fieldnameprefix", "insertorder")
KEY_SETTINGS = {
    **{
        key: YCSB_DEFAULTS[key] for key in (*_RECORD_KEYS, "zeropadding", "fieldlengthdistribution")
    },
    "minfieldlength": "1",
    "dataintegrity": "false",
}
PARETO_KEYS = ("fieldlengthshape", "fieldlengthscale")  # which a run must share too
_PAGE, _LARGEST_IN_LEAF = 4096, 2000


def shares_of(total: int, parts: int) -> list[range]:
    return [range(total * part // parts, total * (part + 1) // parts) for part in range(parts)]


def mix(properties: Mapping[str, str]) -> dict[str, float]:
    weights = {name: float(properties.get(f"{name}proportion", 0)) for name in OPERATIONS}
    return {name: weight / (sum(weights.values()) or 1) for name, weight in weights.items()}


def mix_words(shares: Mapping[str, float]) -> str:
    done = sorted((name, share) for name, share in shares.items() if share)
    return ", ".join(f"{100 * share:.4g}% {name}" for name, share in done)


def writes(properties: Mapping[str, str]) -> bool:
    shares = mix(properties)
    return any(shares[name] for name in ("insert", "update", "readmodifywrite", "delete"))


def has_ycsbs_zipfian(properties: Mapping[str, str]) -> bool:
    is_zipfian = properties.get("requestdistribution") == "zipfian"
    return is_zipfian and "zipfianconstant" not in properties


def histogram_of(manifest: Manifest, phase: Phase) -> Histogram | None:
    """None too for a phase of an earlier release, which kept no copy."""
    name = phase.properties.get(HISTOGRAM, "")
    return parse_histogram(manifest.files[name], name) if name in manifest.files else None


def trace_of(manifest: Manifest, phase: Phase) -> TraceSummary | None:
    name = phase.properties.get(TRACE, "")
    return TraceSummary(**json.loads(manifest.files[name])) if name in manifest.files else None


def _law(keys: Mapping[str, str], name: str, least: int, most: int) -> Law:
    match keys[f"{name}distribution"]:
        case "uniform":
            return field_lengths.uniform_law(least, most)
        case "zipfian":
            return field_lengths.zipfian_law(least, most)
        case "pareto":
            shape, scale = (float(keys[name + each]) for each in ("shape", "scale"))
            return field_lengths.pareto_law(least, most, shape, scale)
    return field_lengths.counted_law({most: 1})


def scan_law(properties: Mapping[str, str]) -> Law:
    keys = YCSB_DEFAULTS | dict(properties)
    return _law(keys, "scanlength", int(keys["minscanlength"]), int(keys["maxscanlength"]))


def field_law(manifest: Manifest, phase: Phase) -> Law | None:
    keys = {**KEY_SETTINGS, **phase.properties}
    if keys["fieldlengthdistribution"] != "histogram":
        return _law(keys, "fieldlength", int(keys["minfieldlength"]), int(keys["fieldlength"]))
    histogram = histogram_of(manifest, phase)
    return field_lengths.counted_law(histogram.lengths) if histogram else None


def mean_field_bytes(manifest: Manifest, phase: Phase) -> float | None:
    if trace := trace_of(manifest, phase):
        return trace.field_bytes["mean"]
    return law.mean if (law := field_law(manifest, phase)) else None


def mean_record_bytes(manifest: Manifest, phase: Phase) -> int:
    """Of its values, for estimates."""
    keys = {**KEY_SETTINGS, **phase.properties}
    field_bytes = mean_field_bytes(manifest, phase) or int(keys["fieldlength"])
    return math.ceil(int(keys["fieldcount"]) * field_bytes)


def field_length_words(manifest: Manifest, phase: Phase) -> str:
    """Empty if an imported log does not say."""
    keys = phase.properties if phase.state == "imported" else KEY_SETTINGS | phase.properties
    drawn, longest = keys.get("fieldlengthdistribution", "constant"), keys.get("fieldlength")
    if drawn == "constant":
        return f"{longest} bytes a field" if longest else ""
    source = f"histogram {keys.get(HISTOGRAM, '')}".strip() if drawn == "histogram" else drawn
    source = "the trace's" if trace_of(manifest, phase) else source
    if phase.state != "imported" and (mean := mean_field_bytes(manifest, phase)):
        lengths = f"{keys['minfieldlength']} to {longest} bytes a field"
        return f"{lengths} ({source}), {round(mean, 1):.10g} on average"
    if longest and drawn != "histogram":
        return f"up to {longest} bytes a field ({source})"
    return f"fields of varying length ({source})"


def _part_bytes(length: int) -> int:
    """With its length in front, in digits of 7 bits."""
    return length + max(math.ceil(length.bit_length() / 7), 1)


def flat_record_bytes(properties: Mapping[str, str]) -> int | None:
    """A key and its value, as a key-value store is given them. None if their lengths vary."""
    keys = {**KEY_SETTINGS, **properties}
    if "keybytes" not in keys or keys["fieldlengthdistribution"] != "constant":
        return None
    names = (f"{keys['fieldnameprefix']}{number}" for number in range(int(keys["fieldcount"])))
    lengths = (
        length for name in names for length in (len(name.encode()), int(keys["fieldlength"]))
    )
    return int(keys["keybytes"]) + sum(map(_part_bytes, lengths))


def template_values(manifest: Manifest, phase: Phase) -> dict[str, Any]:
    """What a description's templates may refer to, paths and addresses aside."""
    keys = {**KEY_SETTINGS, **phase.properties}
    fields = [f"{keys['fieldnameprefix']}{number}" for number in range(int(keys["fieldcount"]))]
    record_bytes = mean_record_bytes(manifest, phase)
    stored = record_bytes + sum(len(field) + 6 for field in fields)
    if layout.is_hyperdex(phase.engine):
        stored = record_bytes + layout.HEADER_BYTES + layout.FIELD_HEADER_BYTES * len(fields)
    # Leaves that split stay half empty, and large records fill them worse.
    in_leaf = min((stored + 40) * 3.2, _PAGE + 100)
    in_whole_pages = math.ceil((stored + 16) / _PAGE) * _PAGE + 150
    btree_bytes = in_leaf if stored < _LARGEST_IN_LEAF else in_whole_pages
    if keys["fieldlengthdistribution"] != "constant":  # any record may leave most of a page empty
        btree_bytes = min((stored + 40) * 3.2, stored + _PAGE + 166)
    system = manifest.systems[phase.system].description
    is_optional = system.with_prefix and system.with_prefix.prefix_files == system.prefix_files
    return {
        "scale": phase.scale,
        "memory_limit": phase.memory,
        "own_build": bool(system.prefix_files) and not is_optional,
        **dict.fromkeys(system.settings),
        **phase.engine,
        "table": keys["table"],
        "fields": fields,
        "records": phase.records,
        "threads": int(keys.get("threadcount", 1)) * len(manifest.ycsb_hosts(phase)),
        "record_bytes": record_bytes,
        "btree_bytes": btree_bytes,
        "disk_bytes": phase.disk_bytes,
        "data_nodes": sum(host.holds_data for host in manifest.hosts),
    }
