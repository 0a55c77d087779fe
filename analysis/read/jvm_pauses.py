"""Reads gc.log: when YCSB's JVM stood still to collect garbage."""

import re
from datetime import datetime
from typing import TYPE_CHECKING

from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.figures.reader import Reader
from ycsb_testbed.analysis.read.engines.events import Span
from ycsb_testbed.analysis.read.spans import total_s
from ycsb_testbed.collect.probes.jvm_pauses import FILE

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

_PAUSE = re.compile(r"\[([\dT:.+-]+)\] GC\(\d+\) .*Pause .* (\d+)[.,](\d+)ms$")


def jvm_pauses(measured: "Measurement") -> list[Span] | None:
    """Of all the clients, while YCSB ran. A line is logged as its pause ends."""
    if measured.began is None or any(files.is_damaged(FILE) for files in measured.clients):
        return None
    pauses = []
    for files in measured.clients:
        with (files.folder / FILE).open(errors="replace") as log:
            for found in filter(None, map(_PAUSE.match, log)):
                ended = datetime.fromisoformat(found[1]).timestamp() + files.offset_s
                end_s = ended - measured.began
                pauses.append(Span(end_s - float(f"{found[2]}.{found[3]}") / 1000, end_s))
    return [pause for pause in pauses if pause.end_s > 0 and pause.start_s < measured.length_s]


class JvmPauses(Reader):
    def add_figures(self, measured: "Measurement", summary: PhaseSummary) -> None:
        if summary.machine and (pauses := measured.jvm_pauses) is not None:
            lengths_s = [pause.end_s - pause.start_s for pause in pauses]
            summary.machine.jvm_pause_s = total_s(pauses, Span(0, measured.length_s))
            summary.machine.longest_jvm_pause_s = max(lengths_s, default=0.0)


READER = JvmPauses()
