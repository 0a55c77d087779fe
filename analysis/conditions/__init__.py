"""What each condition on a data node means for a phase's figures.

A module here has the name of a condition in `collect.conditions.CONDITIONS`, and offers a
`CONDITION`. Every condition needs one, or phases with and without it would be pooled.
"""

import functools
from importlib import import_module

from ycsb_testbed.analysis.conditions.condition import Condition
from ycsb_testbed.collect.conditions import CONDITIONS


@functools.cache
def all_conditions() -> list[Condition]:
    """In the order in which they are worded."""
    moved = {"disk_model": "ycsb_testbed.analysis.judge.conditions"}
    modules = [
        import_module(moved.get(each.name, f"{__name__}.{each.name}")) for each in CONDITIONS
    ]
    conditions: list[Condition] = [module.CONDITION for module in modules]
    return sorted(conditions, key=lambda condition: condition.rank)
