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
    moved = {
        "samples": "figures.resources",
        "machine": "figures.machine",
        "jvm_pauses": "read.jvm_pauses",
        "engine_time": "figures.engine_time",
        "engine_log": "figures.engine",
    }
    names = [moved.get(probe.name, f"probes.{probe.name}") for probe in PROBES]
    modules = [f"ycsb_testbed.analysis.{name}" for name in names]
    return [import_module(module).READER for module in modules if find_spec(module)]
