"""What differs between the kinds of phase when they are planned."""

from ycsb_testbed.collect import protocol
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.planning.kinds.capacity import Capacity
from ycsb_testbed.planning.kinds.crash import Crash
from ycsb_testbed.planning.kinds.kind import Kind
from ycsb_testbed.planning.kinds.load import Load
from ycsb_testbed.planning.kinds.run import Run

KINDS: dict[protocol.Kind, type[Kind]] = {"load": Load, "run": Run, "crash": Crash}


def kind_of(manifest: Manifest, phase: Phase) -> Kind:
    """To the agent and in the manifest, a capacity search's phases are plain runs."""
    return (Capacity if phase.capacity else KINDS[phase.kind])(manifest, phase)
