"""`own_disk`: the data is on a loop device of its own."""

from typing import TYPE_CHECKING

from ycsb_testbed.analysis.conditions.condition import Condition

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement


class OwnDisk(Condition):
    label = "own_disk"
    rank = 4

    def value(self, measured: "Measurement") -> bool:
        return measured.phase.settings.own_disk

    def device(self, measured: "Measurement") -> str | None:
        return "a loop device" if self.value(measured) else None


CONDITION = OwnDisk()
