"""Has each engine try its options before the first phase, so that a wrong one costs no load."""

from ycsb_testbed.hosts.remote import Node
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.planning.job_spec import JobPlan


def phases_with_options(manifest: Manifest) -> list[Phase]:
    """One for each system and set of options."""
    distinct = {
        (phase.system, *phase.engine.items()): phase
        for phase in manifest.in_state("planned")
        if manifest.systems[phase.system].description.check
        and (phase.options or not manifest.files.keys().isdisjoint(phase.engine.values()))
    }
    return list(distinct.values())


def refuse_bad_options(manifest: Manifest, node: Node) -> None:
    """`node` is the first data node, and has been provisioned."""
    for phase in phases_with_options(manifest):
        task, files = JobPlan(manifest, phase, manifest.hosts[0]).option_check()
        if said := node.agent.objection(task=task, files=files):
            raise Refusal(f"{phase.system} does not accept its options. It said:\n{said}")
