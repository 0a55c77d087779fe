"""Where a system's engine runs. Code asks what follows from that, and never for its name."""

from dataclasses import dataclass
from typing import Literal

Via = Literal["kvnode", "hyperdex", "server", "in-process", "external", "embedded"]


@dataclass(frozen=True)
class Placement:
    is_managed: bool = True  # the test-bed starts it and owns its files, so it can copy or crash it
    has_kvnode: bool = False  # which times the engine, writes batches and walks
    can_embed: bool = False  # `embedded=true` moves it into YCSB's JVM
    server_runs_ycsb: bool = False  # the server's process is a JVM, with YCSB in it
    binding_opens_store: bool = False  # there is no server, and YCSB's own process is measured
    can_rehearse: bool = True  # our binding for it has a stand-in
    longest_background_period_s: float = 0  # that older descriptions may have understated

    @property
    def shares_ycsbs_jvm(self) -> bool:
        """Then YCSB runs on the data node, and the engine's CPU time and memory include it."""
        return self.server_runs_ycsb or self.binding_opens_store


PLACEMENTS: dict[Via, Placement] = {
    "server": Placement(),
    "kvnode": Placement(has_kvnode=True, can_embed=True),
    "embedded": Placement(has_kvnode=True, server_runs_ycsb=True),
    "in-process": Placement(binding_opens_store=True),
    "external": Placement(is_managed=False),
    "hyperdex": Placement(can_rehearse=False, longest_background_period_s=90),
}
