"""What the lower layers hand on in place of sentences. The `wording` layer words them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

# The first two set a phase's verdict. A caution is among its reasons, and a note its warnings.
Severity = Literal["invalid", "suspect", "caution", "note"]


@dataclass(frozen=True)
class Fact:
    """A piece of evidence. Its numbers may hold names, quoted output and other facts."""

    code: str
    numbers: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Finding:
    """What a judge found of one phase. Users' programs rely on its code, so never rename one."""

    code: str
    severity: Severity
    message: str = ""  # until it is worded
    numbers: dict[str, Any]


def fact(code: str, /, **numbers: object) -> Fact:
    return Fact(code, numbers)


def in_turn(*sentences: Fact) -> Fact:
    return fact("sentences", parts=list(sentences))


def _findings_of(severity: Severity) -> Callable[..., Finding]:
    return lambda code, /, **numbers: Finding(code=code, severity=severity, numbers=numbers)


invalid, suspect = _findings_of("invalid"), _findings_of("suspect")
caution, note = _findings_of("caution"), _findings_of("note")
