"""Descriptions of the systems that can be measured. docs/adding-a-system.md explains each key."""

import functools
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, get_args

import jinja2

from ycsb_testbed import ASSETS
from ycsb_testbed.model import layout
from ycsb_testbed.model.errors import Refusal, unknown
from ycsb_testbed.model.placement import PLACEMENTS, Placement, Via
from ycsb_testbed.model.releases import Releases, split_version
from ycsb_testbed.model.settings import (
    ANY_OPTION,
    EMBEDDED,
    OPTION,
    EngineSetting,
    Promise,
    explain,
)
from ycsb_testbed.model.yamlfile import Strict, read_model
from ycsb_testbed.model.ycsb_bindings import how_to_measure

SHIPPED = ASSETS / "systems"
_TEMPLATES = jinja2.Environment(undefined=jinja2.StrictUndefined, keep_trailing_newline=True)
# A description with `role_variables` of its own does not inherit these.
_NOT_OF_ANOTHER_ENGINE: dict[str, object] = {
    "uses_read_ahead": "",
    "caveats": [],
    "engine_readers": [],
    "with_prefix": None,
    "options": None,
}
# A description with one of these has a library of its own, and so inherits no `releases`.
_OF_THE_LIBRARY = {"role", "role_variables", "packages", "prefix_files", "with_prefix"}
EngineReader = Literal["leveldb", "leveldb-fork", "rocksdb", "lmdb", "hyperdex"]


class Ready(Strict):
    shows: str
    times: str = "1"
    log: str = ""
    command: list[str] = []


class StartStep(Strict):
    name: str
    host: Literal["data", "coordinator"] = "data"
    only: Literal["load", "run"] | None = None
    serve: list[str] = []
    run: list[str] = []
    per_setting: list[str] = []
    per_option: list[str] = []
    input: str = ""
    ports: list[str] = []
    ready: Ready | None = None


class Caveat(Strict):
    """What a reader of the results must know. Without `setting`, it is beside every comparison."""

    says: str
    when: dict[str, str] = {}  # the values that settings must have for it to hold
    setting: str = ""  # it is said only where this setting is given or listed
    figure: Literal["cpu_us_per_op", "write_amplification", "space_amplification"] | None = None


class Hint(Strict):
    """What to try when throughput slows down."""

    says: str
    unless: dict[str, str] = {}  # it is left out if the phase had all these settings


class WithPrefix(Strict):
    """What differs when a system runs from a user's install, and not the distribution's."""

    prefix_files: list[str]
    packages: list[str] = []
    binaries: list[tuple[str, str]] = []
    statistics: dict[str, list[str]] = {}


class OptionRules(Strict):
    """Patterns of the names of an engine's own options."""

    reserved: list[str] = []
    fixed_by_load: list[str] = []
    shape_files: list[str] = []  # only a run on a copy can change these,
    any_run: list[str] = []  # less these
    separator: str = ""  # between the parts of a value


class Durability(Strict):
    """For each promise that a system can make, the settings with which it does."""

    flush: dict[str, str] | None = None
    kill: dict[str, str] | None = None
    neither: dict[str, str] | None = None
    unknown_with: list[str] = []  # patterns of other keys that can change the promise

    @property
    def levels(self) -> dict[Promise, dict[str, str]]:
        each = {level: getattr(self, level) for level in get_args(Promise)}
        return {level: settings for level, settings in each.items() if settings is not None}


class System(Strict):
    like: str = ""
    title: str
    via: Via = "server"
    role: str = ""
    role_variables: dict[str, str] = {}
    packages: list[str] = []
    prefix_files: list[str] = []
    with_prefix: WithPrefix | None = None
    releases: Releases | None = None  # once planned, None unless it runs on one
    settings: dict[str, EngineSetting] = {}
    without_settings: list[str] = []
    options: OptionRules | None = None  # None if the engine takes none
    options_shown: str = ""
    check: StartStep | None = None
    requires: dict[str, str] = {}
    copies: str = "1"
    environment: dict[str, str] = {}
    start: list[StartStep] = []
    settle: list[str] = []
    fatal: str = ""
    version: str = ""
    binaries: list[tuple[str, str]] = []
    binding: str = ""
    maven_profile: str = ""
    classpath: list[str] = []
    java_options: list[str] = []
    properties: dict[str, str] = {}
    secret_property: str = ""
    engine_log: str = ""
    engine_readers: list[EngineReader] | None = None
    background_period_s: float = 0
    statistics: dict[str, list[str]] = {}
    bytes_per_record: str = "{{ record_bytes * 2 + 100 }}"
    bytes_for_updates: str = "0"
    memory_floor: str = "64M"
    volatile: bool = False  # it keeps nothing across a restart
    scans: bool = True
    deletes: bool = True
    many_data_nodes: bool = False
    slowdown_hint: str | Hint = ""
    unscaled: str = ""
    uses_read_ahead: str = ""  # true, false, or the flag among its settings that decides
    caveats: list[Caveat] = []
    durability: Durability = Durability()

    @property
    def declared(self) -> dict[str, EngineSetting]:
        """Its own settings, and those that kvnode brings."""
        of_kvnode = {EMBEDDED: EngineSetting(kind="flag"), **layout.SETTINGS}
        return self.settings | (of_kvnode if self.placement.can_embed else {})

    @property
    def settable(self) -> dict[str, EngineSetting]:
        return self.declared | ({ANY_OPTION: EngineSetting()} if self.options else {})

    @property
    def placement(self) -> Placement:
        return PLACEMENTS[self.via]

    def embedded(self) -> "System":
        title = f"{self.title.removesuffix(' (kvnode)')} (embedded)"
        return self.model_copy(update={"via": "embedded", "title": title})

    def in_hyperdex_layout(self) -> "System":
        start = f"{self.title[:-1]}, " if self.title.endswith(")") else f"{self.title} ("
        return self.model_copy(update={"scans": False, "title": f"{start}layout=hyperdex)"})


@functools.cache
def shipped_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in SHIPPED.glob("*.yml")))


def locate(word: str) -> Path:
    """A shipped system by name, or anyone's by the path of its description."""
    if word.endswith((".yml", ".yaml")):
        path = Path(word).absolute()
        if not re.fullmatch("[a-z0-9][a-z0-9-]*", path.stem):
            raise Refusal(
                f"{word}: the file's name is the system's. Use lower-case letters, digits and "
                "hyphens."
            )
        return path
    if word.lower() not in shipped_names():
        raise Refusal(how_to_measure(word) or unknown("system", word, shipped_names()))
    return SHIPPED / f"{word.lower()}.yml"


def labelled(word: str) -> tuple[str, Path]:
    """The label and the description of `LABEL=SYSTEM@VERSION`. The default label is its name."""
    word = split_version(word)[0]
    label, is_labelled, source = (part.strip() for part in word.partition("="))
    if not is_labelled or "/" in label:
        return locate(word).stem, locate(word)
    label, path = label.lower(), locate(source)
    if not re.fullmatch("[a-z0-9][a-z0-9-]*", label):
        raise Refusal(f"{word}: a label has only letters, digits and hyphens, as in v7-8={source}.")
    if label != path.stem and label in ("all", "option", *shipped_names()):
        raise Refusal(f"{word}: {label} means something else already. Choose another label.")
    return label, path


def word_for(label: str, source: str) -> str:
    """What `labelled` takes."""
    return source if label == Path(source).stem else f"{label}={source}"


def label_among(word: str, labels: Collection[str]) -> str:
    """A system that has a label can be named by that alone."""
    if version := split_version(word)[1]:  # or another version's database would be taken for it
        raise Refusal(f"{word}: a database goes by its label alone. Leave @{version} out.")
    if word.lower() in labels:
        return word.lower()
    if re.fullmatch(r"[\w-]+", word) and word.lower() not in shipped_names():
        raise Refusal(unknown("system", word, {*labels, *shipped_names()}))
    return labelled(word)[0]


def _merged_settings(path: Path, parent: System, own: System) -> dict[str, EngineSetting]:
    """Key by key, and within a setting too."""
    for key in set(own.without_settings) - parent.settings.keys():
        raise Refusal(f"{path}: without_settings: {unknown('setting', key, parent.settings)}")
    merged = {key: each for key, each in parent.settings.items() if key not in own.without_settings}
    for key, setting in own.settings.items():
        merged[key] = merged.get(key, setting).model_copy(
            update=setting.model_dump(exclude_unset=True)
        )
    return merged


def _check_setting(place: str, system: System, key: str, value: str) -> None:
    if key not in system.settings:
        raise Refusal(f"{place}: {unknown('setting', key, system.settings)}")
    try:
        system.settings[key].parse(value)
    except ValueError as error:
        raise Refusal(f"{place}: {key}={value}: {explain(error)}") from error


def _check_caveats(path: Path, system: System, own_keys: set[str]) -> None:
    """Only the file's own are checked. An inherited one whose setting is gone just never holds."""
    flags = [key for key, setting in system.settings.items() if setting.kind == "flag"]
    answers = ["true", "false", *flags]
    if "uses_read_ahead" in own_keys and system.uses_read_ahead not in ("", *answers):
        mistake = unknown("value", system.uses_read_ahead, answers)
        raise Refusal(f"{path}: uses_read_ahead: {mistake}")
    for caveat in system.caveats if "caveats" in own_keys else []:
        for key, value in caveat.when.items():
            _check_setting(f"{path}: caveats", system, key, value)


def _check_durability(path: Path, system: System) -> None:
    for needs in system.durability.levels.values():
        for key, value in needs.items():
            if key in system.settings or not (system.options and key.startswith(OPTION)):
                _check_setting(f"{path}: durability", system, key, value)


@functools.cache
def describe(path: Path) -> System:
    system = read_model(path, System)
    if system.role and (own_role := path.parent / "roles" / system.role).is_dir():
        system.role = str(own_role)
    own_keys = set(system.model_fields_set)
    if system.like:
        own = {key: getattr(system, key) for key in own_keys}
        parent = describe(locate(system.like))
        if own.keys() & {"role_variables", "start", "binding"}:  # then it is another program
            own.setdefault("durability", Durability())
        if own.keys() & {"start", "settle", "binding", "properties"}:  # which may not pass it on
            own.setdefault("secret_property", "")
        if own.keys() & _OF_THE_LIBRARY:
            own.setdefault("releases", None)
        if "role_variables" in own:
            own = _NOT_OF_ANOTHER_ENGINE | own
        else:
            own["settings"] = _merged_settings(path, parent, system)
        system = parent.model_copy(update=own)
    if system.volatile and "bytes_per_record" not in own_keys:
        system.bytes_per_record = "0"
    if not system.binding:
        raise Refusal(f"{path}: binding: name the YCSB binding's class.")
    if system.placement.server_runs_ycsb:
        raise Refusal(f"{path}: via: write kvnode here, and use --set embedded=true.")
    if system.releases and not system.with_prefix:
        raise Refusal(f"{path}: releases: a release is used as a prefix, so add with_prefix.")
    _check_caveats(path, system, own_keys)
    if "durability" in own_keys:
        _check_durability(path, system)
    return system


def all_settings(words: Iterable[str]) -> dict[str, dict[str, EngineSetting]]:
    """By system, for these and the shipped ones: a file may hold settings of systems that are not
    chosen this time.
    """
    found = map(labelled, [*shipped_names(), *words])
    return {name: describe(path).settable for label, path in found for name in (label, path.stem)}


@functools.cache
def _compiled(template: str) -> jinja2.Template:
    return _TEMPLATES.from_string(template)


def render(template: str, context: Mapping[str, Any]) -> str:
    """One pass only: a value that itself holds braces stays text."""
    try:
        return _compiled(template).render(context)
    except jinja2.TemplateError as error:
        raise Refusal(f"In the system's description, {template!r}: {error}.") from error
