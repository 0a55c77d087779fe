"""A crash writes to a copy of its load until the system is killed, and then checks every write."""

import math
import random
from collections.abc import Mapping

from ycsb_testbed.collect.protocol import CrashOrder
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.planning import contents
from ycsb_testbed.planning.kinds.run import Run

_FEWEST_RANDOM_BYTES = 8
_HUNG_READ_S = 30


class Crash(Run):
    keeps_journal = True
    is_timed = samples_journal = False

    def client_properties(self, client: int) -> dict[str, str]:
        return {"maxexecutiontime": "0"}

    def verify_writes_properties(self) -> dict[str, str]:
        settings = self.phase.settings
        open_s = math.ceil(settings.ready_timeout_s)
        sample = {"verify.count": str(settings.verify_count)}
        patience = {"verify.open_s": str(open_s), "verify.read_s": str(min(open_s, _HUNG_READ_S))}
        return sample | patience

    def set_timing(self) -> dict[str, str]:
        """For the estimates."""
        assert self.phase.crash
        return {"maxexecutiontime": str(self.phase.crash.within_s)}

    def crash_order(self) -> CrashOrder:
        phase = self.phase
        assert phase.crash
        within_s = phase.crash.within_s
        # The same for each system.
        chance = random.Random(f"{self.manifest.id} {phase.turn} {phase.repeat}")
        at_s = round(chance.uniform(within_s / 5, within_s), 3)
        return CrashOrder(cuts_power=phase.crash.kind == "power", at_s=at_s)

    @property
    def needs_own_disk(self) -> bool:
        return super().needs_own_disk or self.crash_order()["cuts_power"]

    def refuse_what_cannot_run(self, where: Mapping[str, str]) -> None:
        name, properties = self.phase.system, self.phase.properties
        has_server = any(step.host == "data" for step in self.system.start)
        if not (self.placement.is_managed and (has_server or self.placement.binding_opens_store)):
            raise Refusal(f"{name}: the test-bed does not run this server, so it cannot crash it.")
        if not self.writes:
            raise Refusal("This workload only reads, so a crash loses nothing. Try -P workloada.")
        if properties["dataintegrity"] == "true":
            raise Refusal(
                "With dataintegrity=true every write of a key is the same, so a lost one would "
                "not show. Load again without it."
            )
        if contents.random_bytes(properties) < _FEWEST_RANDOM_BYTES:
            raise Refusal(
                f"Values with under {_FEWEST_RANDOM_BYTES} random bytes are too alike for a lost "
                "write to show. Load again with a larger fieldlength."
            )
        if self.phase.settings.profile:
            raise Refusal("A crash is not timed, so there is nothing to profile.")
        super().refuse_what_cannot_run(where)

    def fit_to_memory(self, memory: int, hard_disk: bool) -> None:
        """It is not timed, so it needs no warm-up."""
