"""Reads what the agent's probes recorded.

A module here has the name of a probe in `collect.probes.PROBES`, and offers a `READER`.
A probe that nothing reads has no module.
"""

import functools
from importlib import import_module
from importlib.util import find_spec

from ycsb_testbed.analysis.figures.reader import Reader
from ycsb_testbed.collect.probes import PROBES


@functools.cache
def probe_readers() -> list[Reader]:
    modules = [f"{__name__}.{probe.name}" for probe in PROBES]
    return [import_module(module).READER for module in modules if find_spec(module)]
