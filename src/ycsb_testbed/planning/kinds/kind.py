"""What a kind of phase must provide, and what it may."""

from collections.abc import Mapping

from ycsb_testbed.collect.protocol import CrashOrder
from ycsb_testbed.model.manifest import Manifest, Phase


class Kind:
    ycsb_flag: str
    is_timed = True
    samples_journal = True  # otherwise it holds every write, and the load is read back too

    def __init__(self, manifest: Manifest, phase: Phase) -> None:
        self.manifest, self.phase = manifest, phase
        self.system = manifest.description_of(phase)
        self.clients = len(manifest.ycsb_hosts(phase))
        self.placement = self.system.placement

    @property
    def writes(self) -> bool:
        raise NotImplementedError

    @property
    def reads_back(self) -> bool:
        raise NotImplementedError

    @property
    def refills(self) -> bool:
        """Whether the load's records are first inserted again, untimed."""
        return False

    @property
    def keeps_journal(self) -> bool:
        """Whether each client notes its writes, and looks for them afterwards."""
        return False

    @property
    def needs_own_disk(self) -> bool:
        return self.phase.settings.own_disk

    def crash_order(self) -> CrashOrder | None:
        return None

    def client_properties(self, client: int) -> dict[str, str]:
        """What gives one of the clients its share of the keys."""
        raise NotImplementedError

    def pacing_properties(self) -> dict[str, str]:
        """For a YCSB that has a target rate."""
        return {}

    def verify_writes_properties(self) -> dict[str, str]:
        """For the program that looks for the journal's writes."""
        return {"verify.load": "false"}

    def set_timing(self) -> dict[str, str]:
        """Returns the properties that go over the workload's."""
        return {}

    def fit_to_workload(self) -> list[str]:
        """Decides what depends on the finished properties. Returns warnings."""
        return []

    def refuse_what_cannot_run(self, where: Mapping[str, str]) -> None:
        """`where` has the place at which each property and setting was given."""

    def fit_to_memory(self, memory: int, hard_disk: bool) -> None:
        """Decides what depends on the memory that the system will have, and on the host's disk."""
