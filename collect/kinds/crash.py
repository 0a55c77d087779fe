"""A crash kills the system while YCSB writes, starts it again, and reads every write back."""

from __future__ import annotations

import contextlib
from pathlib import Path

from .. import storage
from ..alarm import now
from ..child import Child
from ..errors import Problem
from ..protocol import JOURNAL, CrashRecord, Task
from ..restore import copy
from .power import Power
from .run import Run

_POLL_S, _LAST_ANSWERS_S = 0.01, 0.2


def _acknowledged(journal: Path) -> int:
    """Write.java gives the format."""
    with journal.open("rb") as lines:
        return sum(line.startswith(b"acknowledged") and line.endswith(b";\n") for line in lines)


def forget_late_answers(journal: Path, size: int) -> None:
    """Writes acknowledged after the journal had this size are left as sent, and so in flight."""
    with journal.open("r+b") as file:
        file.seek(max(size - 1, 0))
        file.readline()  # the rest of a line that was begun in time
        late = file.tell()
        sent = [line for line in file if not line.startswith(b"acknowledged")]
        file.seek(late)
        file.writelines(sent)
        file.truncate()


class Crash(Run):
    def open_home(self) -> None:
        """A load on the host's own disk is copied onto a new loop device, once that exists."""
        has_image = Path(self.spec["copy_of"] or "", storage.DISK_IMAGE).exists()
        moves = self.spec["holds_data"] and self.spec["own_disk_bytes"] and not has_image
        self._copies_data_at_once = not moves
        super().open_home()

    def before_starting(self) -> None:
        if not self._copies_data_at_once:
            copy(Path(self.spec["copy_of"] or "", "db"), self.phase.data, self.phase.alarm)

    def before_measuring(self) -> None:
        self.bookkeeper.make_sure()
        if self.spec["checks_load"]:
            self._check_load()

    def measure(self) -> None:
        phase, order = self.phase, self.spec["crash"]
        assert order
        power = Power(phase.home) if order["cuts_power"] and self.spec["holds_data"] else None
        if power:
            power.arm(phase.processes)
        journal = phase.job.folder / JOURNAL
        phase.enter("measuring")
        phase.link.barrier()
        ycsb = self._write_for(order["at_s"], journal)
        with phase.free_space.without_power() if power else contextlib.nullcontext():
            size_before = self._crash(ycsb, journal, power)
        if ycsb and order["cuts_power"]:
            # A system outlives the cut by a moment, and what it answers then is no promise.
            forget_late_answers(journal, size_before)
        record = CrashRecord(at_s=order["at_s"], acknowledged=_acknowledged(journal) if ycsb else 0)
        phase.record["crash"] = record
        phase.enter("recovering")
        phase.link.barrier()
        began = now()
        phase.start_system(list(map(self._to_restart, self.spec["start"])))
        record["restart_s"] = now() - began

    def _write_for(self, seconds: float, journal: Path) -> Child | None:
        """Counts from when every client has begun. Returns this host's YCSB."""
        phase, task = self.phase, self.spec["ycsb"]
        ycsb = phase.launch_ycsb(task) if task else None
        while ycsb and ycsb.status is None and not (journal.exists() and journal.stat().st_size):
            phase.alarm.sleep(_POLL_S)
        phase.link.barrier()
        if phase.alarm.wait(lambda: ycsb and ycsb.status is not None, seconds):
            assert ycsb
            failed = [line for line in ycsb.output().splitlines() if "failed" in line]
            said = f': "{failed[0][:300]}"' if failed else f". {ycsb.ending()}"
            raise Problem(f"YCSB ended before the crash{said}", "client-failed")
        if ycsb:
            ycsb.stopping = True
        phase.link.barrier()
        return ycsb

    def _crash(self, ycsb: Child | None, journal: Path, power: Power | None) -> int:
        """Returns the journal's size just before any host crashed.

        Programs on other hosts than the data's, such as a coordinator, go on.
        """
        phase = self.phase
        running = phase.services.running
        victims = [each for each in running.values() if each.task["cwd"] == self.spec["home"]]
        victims += [ycsb] if ycsb and ycsb.task["measured"] else []
        if self.spec["holds_data"] and not victims:
            raise Problem("the description's steps left no process for the test-bed to kill")
        phase.sampler.servers = list(victims)
        phase.sampler.scan()
        phase.sampler.servers, phase.sampler.client = [], None
        for victim in victims:
            victim.expect_death()
        phase.link.barrier()  # a scan takes a while, and clients look at the last moment
        size_before = journal.stat().st_size if ycsb else 0
        phase.link.barrier()
        if power:  # first, or the kernel could flush what a dead system had left unflushed
            power.cut()
        for victim in victims:
            victim.kill()
        for victim in victims:
            victim.await_death()
        phase.link.barrier()
        if ycsb:  # it may not yet have noted the last answers
            phase.alarm.wait(lambda: ycsb.status is not None, _LAST_ANSWERS_S)
            ycsb.kill()
            ycsb.await_death()
        if power:
            power.restore()
        for victim in victims:
            if running.pop(victim.name, None):
                for log in victim.logs:  # or the next start would find it ready at once
                    log.rename(log.with_name(f"{victim.name}-before-crash{log.suffix}"))
        return size_before

    def _to_restart(self, step: Task | None) -> Task | None:
        if not step or step["name"] in self.phase.services.running:
            return None
        return {**step, "fatal": ""}  # the damage that it complains of is for counting
