"""The kinds of phase: how each is judged, titled and accounted."""

from ycsb_testbed.analysis.kinds.crash import Crash
from ycsb_testbed.analysis.kinds.kind import Kind
from ycsb_testbed.analysis.kinds.load import Load
from ycsb_testbed.analysis.kinds.run import Run

KINDS: dict[str, Kind] = {
    "load": Load(),
    "run": Run(),
    "crash": Crash(),
}
