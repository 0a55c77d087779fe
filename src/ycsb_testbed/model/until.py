"""What `--until` asks, as the phases of its rounds hold it."""

import re
import secrets
from typing import Annotated

from pydantic import BaseModel, Field

DEFAULT_BUDGET_S = 30 * 60


class Until(BaseModel, frozen=True):
    """One phase for each system stands in the plan, and each round goes before them when due."""

    precision: Annotated[float, Field(gt=0)]  # 0.02 for 2%
    budget_s: int = DEFAULT_BUDGET_S
    # It draws each round's order, and tells these rounds from others of the plan.
    seed: int = Field(default_factory=lambda: secrets.randbits(31))
    needs_copies: bool = False  # nobody asked to restore, but the workload writes
    reached: float | None = None  # the precision before this round
    quiet_window_s: float | None = None  # in place of the setting


def parse_precision(text: str) -> float:
    """A bare 0.5 could be a half, or half a per cent."""
    found = re.fullmatch(r"([0-9]{0,9}\.?[0-9]{1,9}) ?%", str(text).strip())
    if not found or not 0 < float(found[1]) <= 100:
        raise ValueError(f"'{text}' is not a precision. Write it as 2% or 0.5%, up to 100%.")
    return float(found[1]) / 100


def percent(share: float) -> str:
    return f"{100 * share:,.0f}%" if share >= 0.1 else f"{100 * share:.3g}%"
