"""HyperDex's collector. No log line marks a pass, but one can only begin on a tick of its timer."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

TICK_S = 30  # alarm(30) in daemon/daemon.cc, first set as the daemon starts


def collector_ticks_s(measured: "Measurement") -> list[float] | None:
    """Those that fell while YCSB ran, on the first data node."""
    served_from = measured.servers[0].record.get("served_from")
    if "hyperdex" not in measured.engine_readers or not (served_from and measured.began):
        return None
    ticks_s = np.arange(served_from - measured.began + TICK_S, measured.length_s, TICK_S)
    return [round(float(tick_s), 1) for tick_s in ticks_s if tick_s >= 0]
