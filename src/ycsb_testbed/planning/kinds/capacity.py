"""A capacity search, and each of its steps, is a run whose pace and length the search sets."""

from ycsb_testbed.model.capacity_and_crash import COLD_LEAD_IN_S
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.planning import capacity, shape
from ycsb_testbed.planning.caveats import title_of
from ycsb_testbed.planning.kinds.run import Run
from ycsb_testbed.planning.warmup import warms_binding

_WARM_LEAD_IN_S = 2
_BEYOND_ANY_SYSTEM_OPS_S = 10**7


class Capacity(Run):
    def set_timing(self) -> dict[str, str]:
        phase = self.phase
        assert phase.capacity
        lead_in_s = _WARM_LEAD_IN_S if warms_binding(self.manifest, phase) else COLD_LEAD_IN_S
        phase.capacity = phase.capacity.model_copy(update={"lead_in_s": lead_in_s})
        return capacity.properties(phase.capacity)

    def fit_to_workload(self) -> list[str]:
        phase = self.phase
        assert phase.capacity
        for limit in phase.capacity.parsed:
            if not capacity.share(phase, limit):
                mix = shape.mix_words(shape.mix(phase.properties))
                raise Refusal(f"{limit}: the workload has no {limit.operation}. It is {mix}.")
        if capacity.fewest_operations(phase)[0] > _BEYOND_ANY_SYSTEM_OPS_S * phase.capacity.step_s:
            raise Refusal(capacity.too_short(phase, _BEYOND_ANY_SYSTEM_OPS_S))
        if not self.writes:
            phase.restores = False
        elif not phase.restores:
            title = title_of(self.manifest, phase)
            return [f"{title} cannot be copied, so each step meets the updates of those before it."]
        return []

    def pacing_properties(self) -> dict[str, str]:
        assert self.phase.capacity
        return {"pace.forgive_s": str(self.phase.capacity.forgiven_s)}
