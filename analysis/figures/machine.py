"""Reads machine.csv, and gives the machine's account of a phase."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ycsb_testbed.analysis.figures.accounts import MachineAccount
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.figures.reader import Reader
from ycsb_testbed.analysis.figures.unknowns import total, whole

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement


def read_machine(path: Path) -> pd.DataFrame:
    """A cell is empty where the host could not tell."""
    try:
        return pd.read_csv(path, dtype=float, on_bad_lines="skip").dropna(subset="time")
    except (ValueError, KeyError):
        return pd.DataFrame()


class Machine(Reader):
    def add_figures(self, measured: "Measurement", summary: PhaseSummary) -> None:
        if measured.servers[0].machine.empty or not len(measured.throughput):
            return
        signals = measured.signals
        dirty = signals.each_second["dirty_bytes"]
        throttled = signals.mean("throttled")
        summary.machine = MachineAccount(
            cpu_busy=signals.mean("node_cpu"),
            cpu_pressure=signals.mean("cpu_pressure"),
            io_pressure=signals.mean("io_pressure"),
            memory_pressure=signals.mean("memory_pressure"),
            disk_busy=signals.mean("disk_busy"),
            disk_queue=total([signals.mean("reads_queued"), signals.mean("writes_queued")]),
            peak_dirty_bytes=None if np.isnan(dirty).all() else whole(np.nanmax(dirty)),
            threads_running=signals.mean("threads_running"),
            threads_waiting_for_disk=signals.mean("threads_waiting_for_disk"),
            throttled_s=None if throttled is None else throttled * len(dirty),
        )


READER = Machine()
