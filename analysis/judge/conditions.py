"""`disk_model`: the data is on a modelled hard disk."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ycsb_testbed.analysis.conditions.condition import Condition
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.read.host_files import HostFiles
from ycsb_testbed.collect.conditions.disk_model import TIMEKEEPING
from ycsb_testbed.collect.protocol import Mark

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

_NAME = "a modelled hard disk"
_NOT_A_REAL_DISK = (
    "The hard disk is a model (disk_model=hdd): each request waits as long as a 7,200 rpm disk "
    "with 16 ms of access time would take. No real hard disk was measured."
)
_LATE_SHARE, _LEAST_LATE_S = 0.1, 0.25


def _lateness(files: HostFiles) -> Iterator[str]:
    try:
        rows = pd.read_csv(files.folder / TIMEKEEPING, usecols=["time", "late_s"], dtype=float)
    except (FileNotFoundError, ValueError):
        rows = pd.DataFrame()
    if (rows := rows.dropna()).empty:
        yield "the disk model left no record of whether it kept time"
        return
    marks = files.record["marks"]
    ends: tuple[Mark, ...] = ("end", "settled")
    for until in (end for end in ends if end in marks):
        began, ended = marks["start"]["time"], marks[until]["time"]
        before, after = np.interp([began, ended], rows["time"], rows["late_s"])
        if after - before > max(_LEAST_LATE_S, _LATE_SHARE * (ended - began)):
            yield (
                f"the disk model could not keep time: it was late for {after - before:.1f} s of "
                f"{ended - began:.1f} s. The real disk under it or the CPU was too slow or too busy"
            )
            return


class DiskModel(Condition):
    label = "disk_model"
    files = (TIMEKEEPING,)

    def value(self, measured: "Measurement") -> str | None:
        return measured.phase.settings.disk_model

    def add_figures(self, measured: "Measurement", summary: PhaseSummary) -> None:
        summary.disk_model = self.value(measured)

    def mark(self, measured: "Measurement") -> str | None:
        return f"on {_NAME}" if self.value(measured) else None

    def note(self, measured: "Measurement") -> str | None:
        return _NOT_A_REAL_DISK if self.value(measured) else None

    def device(self, measured: "Measurement") -> str | None:
        return _NAME if self.value(measured) else None

    def doubts(self, measured: "Measurement", summary: PhaseSummary) -> Iterator[str]:
        if not self.value(measured):
            return
        for files in measured.servers:
            yield from (f"On {files.host.name}, {sign}." for sign in _lateness(files))


CONDITION = DiskModel()
