"""A published finding, as a study file states it. docs/studies.md explains each key."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ycsb_testbed.model.errors import unknown
from ycsb_testbed.model.stored_study import Measure
from ycsb_testbed.model.wording import listed
from ycsb_testbed.model.yamlfile import Mistake, Strict
from ycsb_testbed.planning.word_lists import SystemNames

_OF_THE_PAIR: tuple[Measure, ...] = ("steadiness", "settle", "page-model")
_RATIOS: tuple[Measure, ...] = ("speed", "cpu", "space")
_NEED_A_FIGURE: tuple[Measure, ...] = ("settle", "page-model", "overhead")


class Claim(Strict):
    statement: str
    measure: Measure
    phase: Literal["load", "run"] = "load"
    published: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    at_least: bool = False
    at_most: bool = False
    cores: float = 0  # that the server used
    least_cores: Annotated[int, Field(ge=0)] = 0  # that the data node must have
    # Without `of`, it sets the two systems of the study's pair against each other.
    of: Annotated[str, BeforeValidator(lambda name: str(name).lower())] | None = None
    against: SystemNames = []
    at: dict[str, str] = {}
    against_at: dict[str, str] = {}
    turn: Annotated[int, Field(ge=1)] = 1

    @property
    def is_ratio(self) -> bool:
        return not self.of or bool(self.against or self.against_at)

    @model_validator(mode="after")
    def _has_figure(self) -> Self:
        if self.measure in _NEED_A_FIGURE and self.published is None:
            raise ValueError(f"a {self.measure} claim needs `published`")
        if self.at_most and (self.at_least or self.is_ratio):
            rule = "this is for one system's figure, without `at_least`"
            raise Mistake(f"{rule}. For a ratio, swap its sides and use `at_least`", "at_most")
        return self

    @model_validator(mode="after")
    def _has_its_sides(self) -> Self:
        if (self.against or self.against_at) and not self.of:
            raise ValueError("`against` and `against_at` need `of`, the system that it is about")
        if self.of and self.measure in _OF_THE_PAIR:
            raise Mistake(f"a {self.measure} claim is about the study's `pairs`", "of")
        if self.measure in _RATIOS and not self.is_ratio:
            raise ValueError(f"a {self.measure} claim is a ratio: add `against` or `against_at`")
        if self.measure == "overhead" and self.is_ratio:
            raise ValueError("an overhead claim is `of` one system. To compare two, use `space`")
        if len(self.against) > 1 and not self.at_least:
            raise Mistake("several rivals have no one ratio, so add `at_least: true`", "against")
        is_own_rival = self.of in self.against if self.against else bool(self.against_at)
        if is_own_rival and self.against_at.items() <= self.at.items():
            raise ValueError(f"it sets {self.of} against itself")
        return self

    def check_points(self, sweep: Mapping[str, list[str]], *location: str) -> None:
        """Phases from several points would be taken for repeats of one."""
        for section, point in (("at", self.at), ("against_at", self.against_at)):
            for key, value in point.items():
                if key not in sweep:
                    raise Mistake(unknown("swept key", key, sweep), *location, section, key)
                if value not in sweep[key]:
                    message = f"the sweep has no {value}, but {listed(sweep[key])}"
                    raise Mistake(message, *location, section, key)
        if missing := [key for key in sweep if key not in self.at]:
            example = f"`at: {{{missing[0]}: {sweep[missing[0]][0]}}}`"
            raise Mistake(f"name the point of the sweep, as in {example}", *location)
