"""A study file as a manifest keeps it: without its properties and phases."""

from typing import Annotated, Any, Literal, NotRequired, TypedDict

from pydantic import GetPydanticSchema

Measure = Literal[
    "speed", "cpu", "space", "overhead", "rate-kept", "steadiness", "settle", "page-model"
]


class StoredClaim(TypedDict):
    statement: str
    measure: Measure
    phase: Literal["load", "run"]
    published: float | None
    at_least: bool
    cores: float
    # Older results lack these:
    at_most: NotRequired[bool]
    least_cores: NotRequired[int]
    of: NotRequired[str | None]
    against: NotRequired[list[str]]
    at: NotRequired[dict[str, str]]
    against_at: NotRequired[dict[str, str]]
    turn: NotRequired[int]


class StoredExperiment(TypedDict):
    workload: str | None
    settings: dict[str, str]
    name: str
    sweep: dict[str, list[str]]
    disk: str
    claims: dict[str, StoredClaim]


class StoredStudy(TypedDict):
    workload: str | None
    settings: dict[str, str]
    format_version: str
    title: str
    credit: str
    analogue: str
    systems: list[str]
    pairs: list[list[str]]
    repeats: int
    memory: int | None
    in_memory: NotRequired[bool]
    original: dict[str, str]
    departures: list[str]
    experiments: list[StoredExperiment]
    changed: list[str]  # on the command line
    set_by_inventory: NotRequired[list[str]]


# Pydantic would drop the keys that another release wrote, so it is shown a plain dictionary.
KeptAsWritten = Annotated[StoredStudy, GetPydanticSchema(lambda _, schema: schema(dict[str, Any]))]
