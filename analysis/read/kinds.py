"""What the analysis must know of each kind of phase."""

from typing import NamedTuple


class Kind(NamedTuple):
    # It starts from nothing and writes all that the database then holds. Reports show how long
    # that took, and how the rate and the space went as the database grew.
    fills_database: bool = False
    # It does the workload's mix of operations on existing keys, perhaps to a time limit.
    # Reports show what came before it, and whether its reads reached the disk.
    follows_mix: bool = False
    is_timed: bool = True  # otherwise it has no figures


KINDS = {
    "load": Kind(fills_database=True),
    "run": Kind(follows_mix=True),
    "crash": Kind(follows_mix=True, is_timed=False),
}
