"""Quantities as people read them."""

import math
import re

ABSENT = "\N{EN DASH}"
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Without the characters that steer a terminal or break XML."""
    return _UNPRINTABLE.sub("\ufffd", text)


def _three_digits(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def format_number(value: float | None) -> str:
    """A small number keeps two significant digits, so that only zero reads as zero."""
    if value is None or not math.isfinite(value):
        return ABSENT
    size = abs(value)
    if size >= 99.95:
        return f"{value:,.0f}"
    if size >= 9.995:
        return f"{value:.1f}"
    if size >= 0.0995:
        return f"{value:.2f}"
    if size >= 0.0001:
        return f"{value:.2g}"
    return "under 0.0001" if value > 0 else "0.00"


def format_latency(us: float | None, resolution_us: float | None = None) -> str:
    """A figure that was rounded down to `resolution_us` is not zero, but under that resolution."""
    if us is None or not math.isfinite(us):
        return ABSENT
    if resolution_us and us < resolution_us:
        return f"under {format_latency(resolution_us)}"
    size = abs(us)
    if size < 0.001:
        return "under 1 µs"
    if size < 0.9995:
        return f"{us * 1e3:.0f} ns"
    if size < 999.5:
        return f"{_three_digits(us)} µs"
    if size < 999_500:
        return f"{_three_digits(us / 1e3)} ms"
    return f"{_three_digits(us / 1e6)} s"


def format_whole_ms(low_us: float, high_us: float) -> str:
    """A latency that is known only to lie between two whole milliseconds."""
    low, high = low_us // 1000, high_us // 1000
    return f"{low:,.0f} to {high:,.0f} ms" if low else f"under {high:,.0f} ms"


def format_bytes(count: float | None) -> str:
    """A mean or a rate may be a fraction, but is shown in whole bytes."""
    if count is None or not math.isfinite(count):
        return ABSENT
    if 0 < count < 1:
        return "under 1 B"
    if abs(count) < 1023.5:
        return f"{round(count):,} B"
    for unit in ("KiB", "MiB", "GiB"):
        count /= 1024
        if abs(count) < 1023.5:
            return f"{_three_digits(count)} {unit}"
    return f"{_three_digits(count / 1024)} TiB"
