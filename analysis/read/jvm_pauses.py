"""Reads gc.log: when YCSB's JVM stood still to collect garbage."""

import re
from datetime import datetime

from ycsb_testbed.analysis.read.host_files import HostFiles
from ycsb_testbed.analysis.read.spans import Span
from ycsb_testbed.collect.probes.jvm_pauses import FILE

_PAUSE = re.compile(r"\[([\dT:.+-]+)\] GC\(\d+\) .*Pause .* (\d+)[.,](\d+)ms$")


def jvm_pauses(clients: list[HostFiles], began: float | None, length_s: float) -> list[Span] | None:
    """Of all the clients, while YCSB ran. A line is logged as its pause ends."""
    if began is None or any(files.is_damaged(FILE) for files in clients):
        return None
    pauses = []
    for files in clients:
        with (files.folder / FILE).open(errors="replace") as log:
            for found in filter(None, map(_PAUSE.match, log)):
                ended = datetime.fromisoformat(found[1]).timestamp() + files.offset_s
                end_s = ended - began
                pauses.append(Span(end_s - float(f"{found[2]}.{found[3]}") / 1000, end_s))
    return [pause for pause in pauses if pause.end_s > 0 and pause.start_s < length_s]
