"""Keeps a database's ledger true through a run. The first data node holds it.

Each method is called on every host. The ledger is marked unsure before a run can change the keys,
and is sure again only once the system has stopped in good order. So whatever ends a run early, the
next one takes a census.
"""

from __future__ import annotations

from pathlib import Path

from .. import ledger, storage
from ..ledger import Ledger
from ..protocol import KEYS_AFTER, KEYS_BEFORE
from .kind import Kind


class Bookkeeper:
    _before: Ledger

    def __init__(self, run: Kind) -> None:
        self._run, self._phase, self._spec = run, run.phase, run.spec
        self._order = run.spec["keys"]
        self._holds_it = run.spec["host"] == run.spec["hosts"][0]
        self._is_in_doubt = False

    def open(self) -> None:
        self._hand_out(self._as_found() if self._holds_it else None)

    def make_sure(self) -> None:
        """The system must be up."""
        if not self._before.is_sure:
            self._phase.enter("checking the load")
            self._run.carry_out(self._spec["census"])
            found = self._gather()
            if self._holds_it:
                ledger.store(self._phase.home, found[0])
            self._hand_out(found[0] if self._holds_it else None)
            self._phase.record["took_census"] = True
        self._phase.record["records_before"] = self._before.records

    def expect_changes(self) -> None:
        order = self._order
        unsure = self._before._replace(
            unsure_inserts=order["most_inserts"], unsure_deletes=order["deletes"]
        )
        self._is_in_doubt = not unsure.is_sure
        if self._is_in_doubt and self._holds_it:
            ledger.store(self._phase.home, unsure)

    def enter_changes(self) -> None:
        """A client that saw an insert or a delete fail gives none."""
        changes = self._gather() if self._is_in_doubt else []
        if self._holds_it and len(changes) == self._order["clients"]:
            ledger.store(self._phase.home, self._before.after(changes))

    def _as_found(self) -> Ledger:
        spec = self._spec
        home, as_loaded = Path(spec["copy_of"] or spec["home"]), Ledger(spec["records"])
        marker = storage.read_marker(home)
        is_forgotten = spec["refills"] and not spec["is_external"]
        if not marker or marker["load"] != spec["load"] or is_forgotten:
            return as_loaded
        # The runs of an earlier release kept no ledger.
        has_changed = set(marker["phases"][1:]) - set(marker.get("harmless", []))
        unlisted = self._order["earlier_inserts"] if has_changed else 0
        found = ledger.stored(home) or as_loaded._replace(unsure_inserts=unlisted)
        if spec["refills"]:  # the load comes back, and the server may have lost any of the rest
            beyond = found.end + found.unsure_inserts - as_loaded.end
            return as_loaded._replace(unsure_inserts=beyond)
        return found

    def _hand_out(self, own: Ledger | None) -> None:
        self._before = Ledger(*self._phase.link.from_the_hub(own))
        (self._phase.job.folder / KEYS_BEFORE).write_bytes(self._before.for_java())

    def _gather(self) -> list[Ledger]:
        """What the hosts' Java programs wrote. Only the holder gets it all."""
        file = self._phase.job.folder / KEYS_AFTER
        own = ledger.from_java(file.read_bytes()) if file.exists() else None
        file.unlink(missing_ok=True)
        return [Ledger(*each) for each in self._phase.link.to_the_hub(own) if each]
