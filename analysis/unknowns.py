"""Arithmetic on figures that may be unknown. What is made from an unknown figure is unknown."""

from collections.abc import Iterable
from typing import TypeVar

Value = TypeVar("Value")


def all_known(values: Iterable[Value | None]) -> list[Value]:
    """The values, or none of them if any is unknown."""
    listed = list(values)
    known = [value for value in listed if value is not None]
    return known if len(known) == len(listed) else []


def total(values: Iterable[float | None]) -> float | None:
    parts = all_known(values)
    return sum(part or 0 for part in parts) if parts else None


def over(top: float | None, bottom: float | None, unit: float = 1) -> float | None:
    return top * unit / bottom if top is not None and bottom else None


def whole(value: float | None) -> int | None:
    return None if value is None else int(value)
