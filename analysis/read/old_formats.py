"""Gets from their sentences what earlier releases stored in no other way. Nothing else may."""

import re

from ycsb_testbed.model.systems import Hint, System


def code_and_host(cause: str, own_host: str, hosts: list[str], system: System) -> tuple[str, str]:
    """For an exit record without `cause_code` and `cause_host`."""
    host, _, told = cause.partition(": ")
    host, told = (host, told) if host in hosts else (own_host, cause)
    titles = [(f"the {step.name} ", f"step '{step.name}' ") for step in system.start]
    if told.endswith("stopped on request"):
        return "stopped", host
    if any(map(told.startswith, titles)):
        return "system-failed", host
    return "peer-lost" if "went away" in told else "other", host


def hint_of(system: System) -> Hint:
    """A hint that is only a sentence is left out if the phase had each `--set` that it names."""
    if isinstance(hint := system.slowdown_hint, Hint):
        return hint
    return Hint(says=hint, unless=dict(re.findall(r"--set (\w+)=(\w+)", hint)))
