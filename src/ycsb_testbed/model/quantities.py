"""Counts, sizes, durations and lists of names, as users type and read them."""

import re
from decimal import Decimal

LARGEST_COUNT = 2**31 - 1

_COUNTS = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9}
_SIZES = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}
_DURATIONS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_NUMBER = r"([0-9]{1,18}(?:\.[0-9]{1,9})?) ?"


def split_names(names: str) -> list[str]:
    return [name.strip() for name in names.split(",") if name.strip()]


def parse_count(text: str | int, least: int = 1) -> int:
    found = re.fullmatch(_NUMBER + "([kmb]?)", str(text).strip().lower())
    # Without a suffix, 1.000 may be a thousand.
    ambiguous = found and "." in found[1] and not found[2]
    if not found or ambiguous or (count := Decimal(found[1]) * _COUNTS[found[2]]) % 1:
        raise ValueError(f"'{text}' is not a count. Write it as 250000, 100k, 10m or 1b.")
    if not least <= count <= LARGEST_COUNT:
        allowed = f"from {least} to {LARGEST_COUNT:,} (2147483647)"
        raise ValueError(f"{text} is out of range: YCSB counts {allowed}.")
    return int(count)


def parse_size(text: str | int) -> int:
    found = re.fullmatch(_NUMBER + "(?:([kmgt])i?)?b?", str(text).strip().lower())
    if not found or ("." in found[1] and not found[2]):
        raise ValueError(f"'{text}' is not a size. Write it as 4096, 64K, 256M or 8G.")
    return int(Decimal(found[1]) * _SIZES[found[2] or ""])


def parse_duration(text: str | int) -> int:
    """In whole seconds, which is what YCSB takes."""
    found = re.fullmatch(_NUMBER + "(s|sec|m|min|h|d)?", str(text).strip().lower())
    if not found or (seconds := Decimal(found[1]) * _DURATIONS[(found[2] or "s")[0]]) % 1:
        raise ValueError(
            f"'{text}' is not a duration in whole seconds. Write it as 30s, 10m or 2h."
        )
    if not 1 <= seconds <= LARGEST_COUNT:
        raise ValueError(f"{text} is out of range: a duration is from 1 s to {LARGEST_COUNT:,} s.")
    return int(seconds)


def format_duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
