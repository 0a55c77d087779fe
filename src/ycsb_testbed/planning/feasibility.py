"""Refuses a phase that its system, its hosts or YCSB could not carry out."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path

from ycsb_testbed.model import layout
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.quantities import parse_size
from ycsb_testbed.model.settings import located
from ycsb_testbed.model.systems import render
from ycsb_testbed.model.units import format_bytes
from ycsb_testbed.planning import (
    access,
    embedded,
    external,
    foreign_binding,
    key_changes,
    traces,
    volatile,
)
from ycsb_testbed.planning.job_spec import JobPlan
from ycsb_testbed.planning.kinds import kind_of
from ycsb_testbed.planning.shape import has_ycsbs_zipfian, template_values
from ycsb_testbed.ycsb.workload_keys import LEAST_TARGET_PER_THREAD

_MOST_DRAWS_FOR_A_KEY = 10


def refuse_what_cannot_run(manifest: Manifest, phase: Phase, where: Mapping[str, str]) -> None:
    """`where` has the place at which each property and setting was given."""
    for fault in _faults(manifest, phase):
        raise Refusal(f"{phase.system}: {fault}.")
    kind_of(manifest, phase).refuse_what_cannot_run(where)
    for host in manifest.hosts:
        JobPlan(manifest, phase, host).order(Path(), {})  # finds a mistake in the description now
    _refuse_a_slow_target(phase, len(manifest.ycsb_hosts(phase)), where)


def _faults(manifest: Manifest, phase: Phase) -> Iterator[str]:
    system, values = manifest.description_of(phase), template_values(manifest, phase)
    yield from traces.faults(manifest, phase)
    yield from external.faults(manifest, phase)
    yield from foreign_binding.faults(manifest, phase)
    yield from volatile.faults(manifest, phase)
    yield from embedded.faults(manifest, phase)
    yield from access.faults(manifest, phase)
    yield from key_changes.faults(manifest, phase)
    is_passed_on = any(step.serve and step.per_setting for step in system.start)
    if layout.is_hyperdex(phase.engine) and not is_passed_on:
        yield "layout=hyperdex would not reach it, since its description has no per_setting"
    floor = parse_size(render(system.memory_floor, values))
    floor += embedded.JVM_BYTES if system.placement.server_runs_ycsb else 0
    if values["data_nodes"] > 1 and not system.many_data_nodes:
        yield "it uses one data node, and the inventory has several"
    if (phase.operations or 0) < len(manifest.ycsb_hosts(phase)):
        yield "there are more client hosts than operations"
    if phase.memory is not None and phase.memory < floor:
        yield (
            f"the memory limit is {format_bytes(floor - phase.memory)} under its floor of "
            f"{format_bytes(floor)}. Give more --memory, or a smaller --scale"
        )
    for rule, why in system.requires.items():
        if render("{{ " + rule + " }}", values) != "True":
            yield why


def _refuse_a_slow_target(phase: Phase, clients: int, where: Mapping[str, str]) -> None:
    target, threads = int(phase.properties.get("target", 0)), int(phase.properties["threadcount"])
    least = math.ceil(threads * LEAST_TARGET_PER_THREAD) * clients
    if 0 < target < least:
        hosts = f"{clients} client {'host' if clients == 1 else 'hosts'}"
        raise Refusal(
            f"{located(where, 'target')}target={target} is too low for {threads * clients} threads "
            f"on {hosts}. Each host needs a whole operation a second, "
            f"and YCSB's threads die under {LEAST_TARGET_PER_THREAD:.3f} each. "
            f"Give a target of at least {least}, or lower threadcount."
        )


def warnings(phase: Phase) -> Iterator[str]:
    yield from access.warnings(phase)
    if has_ycsbs_zipfian(phase.properties) and phase.time_limit_s:
        foreseen_keys = 2 * float(phase.properties["insertproportion"]) * (phase.operations or 0)
        if foreseen_keys > _MOST_DRAWS_FOR_A_KEY * (phase.records or 0):
            yield (
                f"YCSB's zipfian keys span the inserts of all {phase.operations:,} operations, "
                "whatever the time limit, and it draws again until it finds a key that exists. "
                "That slows the client and changes which keys are popular. "
                "Give a count near what the time allows."
            )
