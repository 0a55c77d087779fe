"""Whether the conditions on the data node held: its limits, and the modelled disk's timing."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ycsb_testbed.analysis.facts import Finding, suspect
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.read.host_files import HostFiles
from ycsb_testbed.collect.conditions.disk_model import TIMEKEEPING
from ycsb_testbed.collect.protocol import Mark

_LATE_SHARE, _LEAST_LATE_S = 0.1, 0.25


def _lateness(files: HostFiles) -> Iterator[Finding]:
    try:
        rows = pd.read_csv(files.folder / TIMEKEEPING, usecols=["time", "late_s"], dtype=float)
    except (FileNotFoundError, ValueError):
        rows = pd.DataFrame()
    if (rows := rows.dropna()).empty:
        yield suspect("disk-model-unchecked", host=files.host.name)
        return
    marks = files.record["marks"]
    ends: tuple[Mark, ...] = ("end", "settled")
    for until in (end for end in ends if end in marks):
        began, ended = marks["start"]["time"], marks[until]["time"]
        before, after = np.interp([began, ended], rows["time"], rows["late_s"])
        late_s, of_s = float(after - before), ended - began
        if late_s > max(_LEAST_LATE_S, _LATE_SHARE * of_s):
            yield suspect("disk-model-late", host=files.host.name, late_s=late_s, of_s=of_s)
            return


def doubts(measured: Measurement) -> Iterator[Finding]:
    phase = measured.phase
    if (phase.memory or phase.settings.read_iops) and not measured.has_server:
        yield suspect("limit-without-server")
    for files in measured.servers if phase.settings.disk_model else []:
        yield from _lateness(files)
