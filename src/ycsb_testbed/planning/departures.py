"""How a results folder's plan departs from the defaults, and what of that needs trust.

The folder may be anybody's. So whatever is not known to be harmless needs trust, and nothing of
the folder's is rendered or run here.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ycsb_testbed.model import systems
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.settings import OPTION, Settings, split_setting
from ycsb_testbed.planning import access, compression, external
from ycsb_testbed.planning.request import Options
from ycsb_testbed.ycsb.field_lengths import HISTOGRAM
from ycsb_testbed.ycsb.workload_keys import CORE_KEYS, CORE_WORKLOAD, TRACE, YCSB_DEFAULTS

# A number with its unit, a switch, or one of RocksDB's constants. Any other word may be a command.
_PLAIN_VALUE = re.compile(r"-?\d[\d.]*[A-Za-z]{0,3}|(?i:true|false|on|off)|k[A-Z]\w+")
_PLAIN_JVM = re.compile(r"(\s*(-X(mx|ms|mn|ss)\d+[kKmMgG]?|-XX:[+-]Use\w+GC))*\s*")
_NAMING_A_FILE = {
    HISTOGRAM,
    "exportfile",
    "hdrhistogram.output.path",
    "measurement.raw.output_file",
}
_PLAIN_PROPERTIES = {*CORE_KEYS, *access.KEYS, compression.KEY} - _NAMING_A_FILE
_USUAL_PROPERTIES = YCSB_DEFAULTS | {"workload": CORE_WORKLOAD, "threadcount": "4"}
_USUAL_SETTINGS = Settings(check_contents=True, warm_client=True).model_dump()


class Departure(NamedTuple):
    words: str
    needs_trust: bool  # it can run a program or name a path


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _of_a_setting(system: systems.System, key: str, text: str) -> Departure:
    setting, levels = system.declared.get(key), system.durability.levels.values()
    if key == "java_options":
        is_plain = bool(_PLAIN_JVM.fullmatch(text))
    elif key in Settings.model_fields:
        is_plain = True
    elif key.startswith(OPTION):
        is_plain = bool(re.fullmatch(r"[\w.]+", key) and _PLAIN_VALUE.fullmatch(text))
    else:
        is_typed = not setting or setting.kind in ("size", "count", "flag")
        is_typed |= bool(setting and text in setting.choices)
        is_plain = is_typed or any(level.get(key) == text for level in levels)
        is_plain &= key not in external.SETTINGS
    return Departure(f"--set {key}={text}", not is_plain)


def _is_default(system: systems.System, key: str, value: object, scale: int) -> bool:
    if not (setting := system.declared.get(key)):
        return False
    if "{" in setting.default:  # it follows from the plan. One that was given is listed as such
        return isinstance(value, int)
    default = setting.parse(setting.default) if setting.default else None
    return value == (int(default) // scale if default and setting.scales else default)


def _settings(system: systems.System, phase: Phase) -> dict[str, str]:
    general = phase.settings.model_dump(exclude_none=True, exclude={"warmup_timeout_s"})
    changed = {key: value for key, value in general.items() if value != _USUAL_SETTINGS[key]}
    for key, value in phase.engine.items():
        if key not in Settings.model_fields and not _is_default(system, key, value, phase.scale):
            changed[key] = value
    return {key: _text(value) for key, value in changed.items()}


def _of_properties(system: systems.System, properties: Mapping[str, str]) -> Iterator[Departure]:
    for key, value in properties.items():
        if key not in ("recordcount", "operationcount") and value != _USUAL_PROPERTIES.get(key):
            is_plain = key in _PLAIN_PROPERTIES and re.fullmatch(r"[\w.,+-]*", value)
            is_the_users_table = key == "table" and not system.placement.is_managed
            yield Departure(f"-p {key}={value}", is_the_users_table or not is_plain)


def is_own(source: str) -> bool:
    """Whether a system's source is a description that is not shipped."""
    return source.endswith((".yml", ".yaml"))


def departures(original: Manifest, label: str, options: Options) -> Iterator[Departure]:
    """Of one system, less what the command line replaces. Some may come several times."""
    planned = original.systems[label]
    owners = ["", *original.names_of(label)]
    if is_own(planned.source):
        system = planned.description
        yield Departure("a description that is not shipped, whose commands will be run", True)
    else:
        system = systems.describe(systems.locate(planned.source))
    replaced = {key for who, key in map(split_setting, options.settings) if who in owners}
    replaced |= external.SETTINGS if not planned.description.placement.is_managed else set()
    # These stay in the new folder, for its later runs, whether or not a phase has them.
    standing = ((*split_setting(name), text) for name, text in original.given_settings.items())
    settings = [(key, text) for who, key, text in standing if who in ("", label, planned.name)]
    phases = [phase for phase in original.phases if phase.system == label]
    of_phases = [item for phase in phases for item in _settings(system, phase).items()]
    in_phases = {key for key, _ in of_phases}
    for key, text in [*of_phases, *settings]:
        found = _of_a_setting(system, key, text)
        is_news = found.needs_trust or key not in in_phases or (key, text) in of_phases
        if key not in replaced and is_news:
            yield found
    for phase in phases:
        kept = {k: v for k, v in phase.properties.items() if k not in options.properties}
        if kept.get(HISTOGRAM) in original.files and re.fullmatch(r"\w[\w.-]*", kept[HISTOGRAM]):
            yield Departure(f"-p {HISTOGRAM}={kept.pop(HISTOGRAM)}", False)  # the folder's own copy
        if kept.get(TRACE) in original.files:  # it stands for a digest, and names no path
            yield Departure(f"-p {TRACE}={kept.pop(TRACE)}", False)
        yield from _of_properties(system, kept)
