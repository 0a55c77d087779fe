"""A run meets every system alike: restarted, done recovering, out of the cache, then warmed up."""

from __future__ import annotations

from .. import storage
from ..alarm import now
from ..errors import Problem
from ..restore import copy_load
from .bookkeeper import Bookkeeper
from .kind import Kind, PhaseControl

_SHORT_WINDOW_S = 1.0


class Run(Kind):
    _copies_data_at_once = True

    def __init__(self, phase: PhaseControl) -> None:
        super().__init__(phase)
        self.bookkeeper = Bookkeeper(self)

    def open_home(self) -> None:
        spec, record = self.spec, self.phase.record
        self.bookkeeper.open()
        if spec["is_external"]:
            self.make_room()
        if spec["has_home"]:
            if spec["copy_of"]:
                copy_load(spec, self.phase.job.changes, self.phase.alarm, self._copies_data_at_once)
            marker = storage.begin_run(self.phase.home, spec["load"], spec["id"], spec["results"])
            record["earlier_runs"] = marker["phases"][1:]
            record["harmless_runs"] = marker.get("harmless", [])

    def before_measuring(self) -> None:
        if self.spec["refills"]:
            self.phase.enter("refilling")
            self.carry_out(self.spec["refill"])
        self.bookkeeper.make_sure()
        if self.spec["checks_load"]:
            self._check_load()
        elif self.spec["refills"]:
            if not self.read_back(self.spec["verify"]):
                raise Problem("the server did not keep the refill. It may need more memory")
            self.phase.link.barrier()
        self.phase.enter("warming up")
        self._reset_cache()
        self._warm_up()

    def measure(self) -> None:
        self.bookkeeper.expect_changes()
        super().measure()

    def after_settling(self) -> None:
        self.phase.enter("verifying")
        self.read_back(self.spec["verify_writes"])
        self.phase.link.barrier()

    def after_stopping(self) -> None:
        self.bookkeeper.enter_changes()

    def _check_load(self) -> None:
        """Does what an interrupted load left undone."""
        phase = self.phase
        phase.enter("checking the load")
        if self.spec["holds_data"]:
            phase.catch_up()
            if not phase.settle(self.settings["quiet_window_s"])["quiet"]:
                raise Problem("the database did not settle (settle_timeout_s)")
        phase.link.barrier()
        if not self.read_back(self.spec["verify"]):
            raise Problem("the database is not whole: it failed the read-back")
        phase.link.barrier()
        phase.record["checked_load"] = True

    def _let_it_rest(self) -> None:
        window_s = min(_SHORT_WINDOW_S, self.settings["quiet_window_s"])
        self.phase.record["restless"] = not self.phase.settle(window_s)["quiet"]

    def _reset_cache(self) -> None:
        if self.spec["holds_data"]:
            self._let_it_rest()
            storage.evict(self.phase.data)
        self.phase.link.barrier()

    def _warm_up(self) -> None:
        phase, began = self.phase, now()
        phase.prepare_ycsb()
        if self.spec["warms_up"]:
            phase.record["warmup_s"] = now() - began
        has_opened_a_store = phase.sampler.client in phase.sampler.servers
        if self.spec["holds_data"] and (self.spec["warms_up"] or has_opened_a_store):
            self._let_it_rest()
        phase.link.barrier()
