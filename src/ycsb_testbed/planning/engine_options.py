"""Takes an engine's options apart, so that no rule about a name is escaped inside a value."""

import re
from collections.abc import Iterator, Mapping

_OPENING, _CLOSING = "([{", ")]}"


def _split(text: str, separator: str) -> Iterator[str]:
    """At each separator that is outside all brackets."""
    depth = start = 0
    for place, letter in enumerate(text):
        depth += (letter in _OPENING) - (letter in _CLOSING)
        if depth < 0:
            break
        if letter == separator and not depth:
            yield text[start:place]
            start = place + 1
    if depth:
        raise ValueError("its brackets do not match.")
    yield text[start:]


def _parts(name: str, value: str, separator: str) -> Iterator[tuple[str, str]]:
    value = value.strip().strip('"').strip()
    is_group = value.startswith(tuple(_OPENING))
    if not is_group and "=" not in value:
        yield name, value
        return
    for piece in _split(value[1:-1] if is_group else value, separator):
        if found := re.fullmatch(r'["\s]*([^=:"\s]+)["\s]*(?:[=:](.*))?', piece, re.DOTALL):
            yield from _parts(f"{name}.{found[1]}", found[2] or "", separator)
        elif piece.strip():
            yield name, piece


def parts(options: Mapping[str, object], separator: str) -> dict[str, str]:
    """`log=(enabled=true)` becomes `log.enabled=true`, for an engine that has a separator."""
    if not separator:
        return {name: str(value) for name, value in options.items()}
    return dict(part for name in options for part in _parts(name, str(options[name]), separator))


def names_set_by(name: str, value: str, separator: str) -> list[str]:
    """A ValueError says why this is not one option."""
    if not re.fullmatch(r"[\w.]+", name):
        raise ValueError("that is not the name of an option.")
    if separator and any(piece.strip() for piece in list(_split(value, separator))[1:]):
        raise ValueError(
            "it holds several options. Set each by itself, or put a group in brackets."
        )
    # Whatever stands before a sign may be a name to the engine, however the value is quoted.
    inner = re.findall(r'([\w.]+)["\s]*[=:]', value) if separator else []
    return [name, *(f"{name}.{word}" for word in inner)]
