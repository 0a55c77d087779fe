"""What `--set` can change: the test-bed's own settings, and those of each system."""

import re
import shlex
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    Field,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from ycsb_testbed.collect.masking import is_secret
from ycsb_testbed.model.errors import Refusal, unknown
from ycsb_testbed.model.mistakes import in_plain_words
from ycsb_testbed.model.quantities import parse_count, parse_size
from ycsb_testbed.model.yamlfile import Strict

Seconds = Annotated[float, Field(gt=0, le=1e7)]
Port = Annotated[int, Field(ge=1, le=65535)]
Promise = Literal["flush", "kill", "neither"]
OPTION = "option."  # starts the key of one of an engine's own options
ANY_OPTION = f"{OPTION}NAME"
EMBEDDED = "embedded"  # a setting of every kvnode engine
_LINUX_READ_AHEAD_KB = 128


class Settings(BaseModel):
    """docs/commands.md explains each."""

    warmup_timeout_s: Seconds | None = None  # planned from the count, unless it is given
    quiet_window_s: Seconds = 5
    settle_timeout_s: Seconds = 6 * 3600
    stall_limit_s: Seconds = 2 * 3600
    ready_timeout_s: Seconds = 600
    link_timeout_s: Annotated[Seconds, Field(ge=2)] = 300
    reconnect_timeout_s: Seconds = 3600
    warmup: int | None = None
    # Unless it is given, the plan makes it true. Older releases had none.
    warm_client: bool | None = None
    verify_count: Annotated[int, Field(ge=2, le=10**9)] = 1000
    # Unless it is given, a load makes it true and a run takes its load's. Older releases had none.
    check_contents: bool | None = None
    durability: Promise | None = None
    read_ahead_kb: Annotated[int, Field(ge=0, le=1 << 20, multiple_of=4)] | None = None
    read_iops: Annotated[int, Field(ge=1, le=10**8)] | None = None
    own_disk: bool = False
    disk_model: Literal["hdd"] | None = None
    profile: bool = False
    port: Port = 7471
    control_port: Port = 7470
    java_options: str = ""

    @field_validator("warmup", mode="before")
    @classmethod
    def _count_or_off(cls, value: Any) -> int | None:
        word = str(value).lower()
        if word in ("none", "auto"):
            return None
        return 0 if word in ("off", "false", "no") else parse_count(word, 0)

    @field_validator(
        *("read_ahead_kb", "read_iops", "disk_model", "check_contents", "durability"),
        "warm_client",
        mode="before",
    )
    @classmethod
    def _value_or_none(cls, value: Any) -> Any:
        word = str(value).lower()
        return None if word == "none" else word

    @field_validator("java_options")
    @classmethod
    def _splits(cls, value: str) -> str:
        shlex.split(value)
        return value

    @model_validator(mode="after")
    def _what_a_modelled_disk_brings(self) -> Self:
        if self.disk_model:
            self.own_disk = True
            if self.read_ahead_kb is None:  # a loop device's own may be 20 times a disk's
                self.read_ahead_kb = _LINUX_READ_AHEAD_KB
        return self


class EngineSetting(Strict):
    kind: Literal["size", "count", "flag", "text", "file", "paths"] = "text"
    default: str = ""  # a template; empty leaves the choice to the engine
    choices: list[str] = []  # of a text; empty allows any
    scales: bool = False  # a study's --scale divides it
    fixed_by_load: bool = False  # a run cannot change it
    shapes_files: bool = False  # only a run on a copy can
    replaced_by: list[str] = []  # patterns of the keys that set the same thing

    def parse(self, text: str) -> int | bool | str:
        if self.choices and text not in self.choices:
            raise ValueError(unknown("value", text, self.choices))
        if self.kind == "flag":
            return TypeAdapter(bool).validate_python(text)
        if self.kind == "size":
            return parse_size(text)
        return parse_count(text, 0) if self.kind == "count" else text


def explain(error: ValueError) -> str:
    if isinstance(error, ValidationError):
        return in_plain_words(error.errors()[0])
    return str(error)


def split_setting(name: str) -> tuple[str, str]:
    """Its system, if it names one, and its key. An option's name may have dots."""
    system, is_option, option = f".{name}".partition(f".{OPTION}")
    if is_option:
        return system[1:], OPTION + option
    system, _, key = name.rpartition(".")
    return system, key


def check_names(
    given: Mapping[str, str], declared: Mapping[str, Mapping[str, EngineSetting]]
) -> None:
    """`declared` is by system. `SYSTEM.key` sets an engine setting for that system alone."""
    plain = {*Settings.model_fields, *(key for keys in declared.values() for key in keys)}
    for name in given:
        system, key = split_setting(name)
        if system and system not in declared:
            raise Refusal(f"Setting {name}: {unknown('system', system, declared)}")
        choices = declared[system] if system else plain
        if (ANY_OPTION if re.fullmatch(rf"{OPTION}[\w.]+", key) else key) not in choices:
            raise Refusal(unknown(f"{system} setting".strip(), key, choices))


def layered(*layers: Mapping[str, str]) -> dict[str, str]:
    """A later `key` replaces an earlier `SYSTEM.key` too."""
    given: dict[str, str] = {}
    for layer in layers:
        given = {
            name: value for name, value in given.items() if split_setting(name)[1] not in layer
        } | dict(layer)
    return given


def located(where: Mapping[str, str], key: str) -> str:
    """The start of a message about a key, if it is known where that was set."""
    return f"{where[key]}: " if key in where else ""


def general_settings(given: Mapping[str, str], where: Mapping[str, str] = {}) -> Settings:
    for key, value in given.items():
        if is_secret(key, value):
            raise Refusal(
                f"{located(where, key)}Setting {key} seems to hold a secret, and settings are "
                "stored openly. "
                "Pass it with -p."
            )
    try:
        return Settings.model_validate(
            {key: value for key, value in given.items() if key in Settings.model_fields}
        )
    except ValidationError as error:
        key = str(error.errors()[0]["loc"][0])
        raise Refusal(
            f"{located(where, key)}Setting {key}={given[key]}: {explain(error)}"
        ) from error
