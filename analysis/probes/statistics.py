"""Reads the output of a system's `statistics` commands. Of those, mdb_stat gives figures."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.figures.reader import Reader
from ycsb_testbed.analysis.figures.unknowns import total, whole
from ycsb_testbed.analysis.read.mdb_stat import read_mdb_stat, used_bytes

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

_FILE = "mdb_stat.out"


class Statistics(Reader):
    files = (_FILE,)

    def add_figures(self, measured: "Measurement", summary: PhaseSummary) -> None:
        paths = [files.folder / _FILE for files in measured.servers]
        readings = [read_mdb_stat(path) for path in paths if path.exists()]
        stats = [stat for stat in readings if stat["outcome"] != "reject"]
        summary.mdb_stat = stats[0] if stats else None
        if len(stats) == len(measured.servers):
            # The size of the file says less: it may be sparse, or preallocated.
            summary.disk_bytes = whole(total(map(used_bytes, stats)))

    def warnings(self, measured: "Measurement", summary: PhaseSummary) -> Iterator[str]:
        expected = "mdb_stat" in measured.system.statistics and summary.runtime_s
        if expected and not summary.mdb_stat:
            complaint = measured.servers[0].head("mdb_stat.err").strip()[:200]
            yield f"mdb_stat gave no figures. {complaint}".strip()


READER = Statistics()
