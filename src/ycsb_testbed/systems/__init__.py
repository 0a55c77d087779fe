"""Descriptions of the systems that can be measured. docs/adding-a-system.md explains each key."""

import functools
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import jinja2

from ycsb_testbed.errors import Refusal, unknown
from ycsb_testbed.settings import EngineSetting
from ycsb_testbed.yamlfile import Strict, read_model

SHIPPED = Path(__file__).parent
_TEMPLATES = jinja2.Environment(undefined=jinja2.StrictUndefined, keep_trailing_newline=True)


class Ready(Strict):
    shows: str
    times: str = "1"
    log: str = ""
    command: list[str] = []


class Step(Strict):
    name: str
    host: Literal["data", "coordinator"] = "data"
    only: Literal["load", "run"] | None = None
    serve: list[str] = []
    run: list[str] = []
    per_setting: list[str] = []
    input: str = ""
    ports: list[str] = []
    ready: Ready | None = None


class System(Strict):
    like: str = ""
    title: str
    via: Literal["kvnode", "hyperdex", "server", "in-process"] = "server"
    role: str = ""
    role_variables: dict[str, str] = {}
    packages: list[str] = []
    prefix_files: list[str] = []
    settings: dict[str, EngineSetting] = {}
    requires: dict[str, str] = {}
    copies: str = "1"
    environment: dict[str, str] = {}
    start: list[Step] = []
    fatal: str = ""
    version: str = ""
    binaries: list[tuple[str, str]] = []
    binding: str = ""
    maven_profile: str = ""
    classpath: list[str] = []
    java_options: list[str] = []
    properties: dict[str, str] = {}
    engine_log: str = ""
    background_period_s: float = 0
    statistics: dict[str, list[str]] = {}
    bytes_per_record: str = "{{ record_bytes * 2 + 100 }}"
    bytes_for_updates: str = "0"
    memory_floor: str = "64M"
    scans: bool = True
    many_data_nodes: bool = False
    slowdown_hint: str = ""
    unscaled: str = ""


def shipped_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.yml"))


def locate(word: str) -> Path:
    """A shipped system by name, or anyone's by the path of its description."""
    if word.endswith((".yml", ".yaml")):
        path = Path(word).absolute()
        if not re.fullmatch("[a-z0-9][a-z0-9-]*", path.stem):
            raise Refusal(f"{word}: the file's name is the system's. Use lower-case letters, digits and hyphens.")
        return path
    if word.lower() not in shipped_names():
        raise Refusal(unknown("system", word, shipped_names()))
    return SHIPPED / f"{word.lower()}.yml"


@functools.cache
def describe(path: Path) -> System:
    system = read_model(path, System)
    if system.role and (own_role := path.parent / "roles" / system.role).is_dir():
        system.role = str(own_role)
    if system.like:
        own = {key: getattr(system, key) for key in system.model_fields_set}
        system = describe(locate(system.like)).model_copy(update=own)
    if not system.binding:
        raise Refusal(f"{path}: binding: name the YCSB binding's class.")
    return system


def all_settings(words: Iterable[str]) -> dict[str, dict[str, EngineSetting]]:
    """By system, for these and the shipped ones: a file may hold settings of systems that are not chosen this time."""
    return {path.stem: describe(path).settings for path in map(locate, [*shipped_names(), *words])}


def render(template: str, context: Mapping[str, Any]) -> str:
    """One pass only: a value that itself holds braces stays text."""
    try:
        return _TEMPLATES.from_string(template).render(context)
    except jinja2.TemplateError as error:
        raise Refusal(f"In the system's description, {template!r}: {error}.") from error
