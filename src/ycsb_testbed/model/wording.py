"""Small pieces of English that several messages need."""

from collections.abc import Iterable


def listed(words: Iterable[str]) -> str:
    """`a`, `a and b`, or `a, b and c`."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def with_verb(subjects: Iterable[str], singular: str, plural: str) -> str:
    """`a has`, or `a and b have`."""
    names = list(subjects)
    return f"{listed(names)} {singular if len(names) == 1 else plural}"


def named(names: Iterable[str], plural: str, most: int = 3) -> str:
    """`a, b and c`, or `4 systems` if they are too many to name."""
    found = list(names)
    return listed(found) if len(found) <= most else f"{len(found):,} {plural}"
