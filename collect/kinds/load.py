"""A load starts on an empty folder, and ends by reading a sample back."""

from __future__ import annotations

from .. import storage
from ..errors import Problem
from ..trial_load import inserted, try_load
from .kind import Kind


class Load(Kind):
    def open_home(self) -> None:
        spec = self.spec
        if spec["is_external"]:
            self._make_room()
        elif spec["trial"]:
            self._try_before_replacing()
        if spec["has_home"]:
            storage.begin_load(self.phase.home, spec["load"], spec["results"], spec["records"])

    def before_measuring(self) -> None:
        self.phase.enter("warming up")
        self.phase.prepare_ycsb()

    def after_settling(self) -> None:
        phase = self.phase
        phase.enter("verifying")
        is_read_back = self.read_back(self.spec["verify"])
        is_whole = is_read_back and inserted(phase.job) == self.spec["operations"]
        self.loaded = not phase.link.anyone(not is_whole)

    def _make_room(self) -> None:
        """Before the marker is replaced, so that a load that is refused leaves the last usable."""
        phase = self.phase
        if marker := storage.read_marker(phase.home):
            phase.record["kept"] = marker["results"]
        if self.spec["has_home"] and storage.holds_data(phase.home):
            raise Problem(f"{phase.home} holds a database. Give the server another label")
        phase.link.barrier()
        self.make_room()
        phase.record.pop("kept", None)

    def _try_before_replacing(self) -> None:
        phase = self.phase
        replaces = self.spec["has_home"] and storage.holds_data(phase.home)
        if replaces and (marker := storage.read_marker(phase.home)):
            phase.record["kept"] = marker["results"]
        if phase.link.anyone(replaces):
            try_load(phase.job, self.spec, phase.alarm, phase.processes.of_conditions)
            phase.link.barrier()
        phase.record.pop("kept", None)
