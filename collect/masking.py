"""Which properties are secret, and how they are hidden in text."""

from __future__ import annotations

import re
from collections.abc import Iterable

MASK = "********"
_SECRET_WORD = (
    r"(?:pass(?:word|wd|phrase)|pwd|secret|token|credential"
    r"|(?:api|access|account|auth|private|primary|master)[._-]?key|azure\.key)"
)
_SECRET_KEY = re.compile(rf"{_SECRET_WORD}|(?:^|[._-])(?:pass|auth)$", re.IGNORECASE)
_ASSIGNMENT = re.compile(
    rf"""((?:{_SECRET_WORD}[\w.-]*|(?<![a-z])(?:pass|auth))"?\s*=\s*)("[^"]*"|'[^']*'|\S+)""",
    re.IGNORECASE,
)
# A password in a URL, or in Oracle's user/password@host.
_URL_PASSWORD = re.compile(r"(://[^/\s:@]*:|:thin:[^/\s:@]+/)\S+(?=@)")


def mask_text(text: str, secrets: Iterable[str] = ()) -> str:
    """Hides the given values, the values of secret-looking keys, and passwords in URLs."""
    for secret in secrets:
        # A short secret such as "1" must not eat the digits of a measurement.
        if len(secret) >= 4 and not secret.isdigit():
            text = text.replace(secret, MASK)
    return _URL_PASSWORD.sub(rf"\1{MASK}", _ASSIGNMENT.sub(rf"\1{MASK}", text))


def is_secret(key: str, value: str) -> bool:
    return bool(value) and (bool(_SECRET_KEY.search(key)) or mask_text(value) != value)


def mask_properties(properties: dict[str, str]) -> dict[str, str]:
    return {key: MASK if is_secret(key, value) else value for key, value in properties.items()}
