"""Quantities as people read them."""

import re

ABSENT = "\N{EN DASH}"
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Without the characters that steer a terminal or break XML."""
    return _UNPRINTABLE.sub("\ufffd", text)


def _three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def format_number(value: float | None) -> str:
    if value is None or value != value:
        return ABSENT
    if abs(value) >= 99.95:
        return f"{value:,.0f}"
    return f"{value:.1f}" if abs(value) >= 9.995 else f"{value:.2f}"


def format_latency(us: float | None, resolution_us: float | None = None) -> str:
    """A figure rounded down to `resolution_us` is not zero when it prints as 0: it is under that resolution."""
    if us is None or us != us:
        return ABSENT
    if resolution_us and us < resolution_us:
        return f"under {format_latency(resolution_us)}"
    if us == 0:
        return "under 1 µs"
    if us < 999.5:
        return f"{_three_digits(us)} µs"
    if us < 999_500:
        return f"{_three_digits(us / 1e3)} ms"
    return f"{_three_digits(us / 1e6)} s"


def format_bytes(count: float | None) -> str:
    if count is None or count != count:
        return ABSENT
    for unit in ("B", "KiB", "MiB", "GiB"):
        if abs(count) < 1023.5:
            return f"{_three_digits(count)} {unit}"
        count /= 1024
    return f"{_three_digits(count)} TiB"
