"""A limit on latency, as in `READ.p99=2ms`."""

import re
from decimal import Decimal
from typing import NamedTuple, Self

from ycsb_testbed.model.errors import unknown

# By the name that YCSB gives its latency: the parts of the mix that do it.
OPERATIONS = {
    "READ": ("read", "readmodifywrite", "missingread"),
    "UPDATE": ("update", "readmodifywrite"),
    "INSERT": ("insert",),
    "SCAN": ("scan",),
    "DELETE": ("delete",),
    "READ-MODIFY-WRITE": ("readmodifywrite",),
}
_UNITS_US = {"us": 1, "µs": 1, "μs": 1, "ms": 1000, "s": 10**6}
_NUMBER = r"[0-9]{1,9}(?:\.[0-9]{1,9})?"
_LIMIT = re.compile(rf"([a-z_-]+)\.(?:p({_NUMBER})|max)(?:=|<=?)({_NUMBER})({'|'.join(_UNITS_US)})")


def _plain(number: Decimal) -> str:
    return f"{number.normalize():f}"


class Limit(NamedTuple):
    operation: str
    percentile: Decimal  # 100 is the maximum
    most_us: Decimal

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (found := _LIMIT.fullmatch("".join(text.lower().split()))):
            raise ValueError(
                f"'{text}' is not a limit. Write it as READ.p99=2ms or UPDATE.max=1s, "
                "in us, ms or s."
            )
        name, digits, amount, unit = found.groups()
        by_letters = {each.replace("-", "").lower(): each for each in OPERATIONS}
        if not (operation := by_letters.get(re.sub("[_-]", "", name))):
            raise ValueError(unknown("operation", name.upper(), OPERATIONS))
        # The summary calls the 99.9th percentile p999.
        percentile = Decimal(re.sub(r"^99(9+)$", r"99.\1", digits or "100"))
        if not 0 < percentile <= 100:
            raise ValueError(f"{text}: a percentile is over 0 and at most 100.")
        if (most_us := Decimal(amount) * _UNITS_US[unit]) < 1:
            raise ValueError(f"{text}: YCSB measures nothing under 1us.")
        return cls(operation, percentile, most_us)

    @property
    def figure(self) -> str:
        """As in `READ p99`."""
        rank = "max" if self.percentile == 100 else f"p{_plain(self.percentile)}"
        return f"{self.operation} {rank}"

    @property
    def fewest_samples(self) -> float:
        """With fewer, none lies beyond the percentile."""
        return float(100 / (100 - self.percentile)) if self.percentile < 100 else 1

    def __str__(self) -> str:
        unit = next(unit for unit in ("s", "ms", "us") if self.most_us >= _UNITS_US[unit])
        return f"{self.figure.replace(' ', '.')}={_plain(self.most_us / _UNITS_US[unit])}{unit}"
