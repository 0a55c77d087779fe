"""The kinds of phase: how each is judged, titled and accounted."""

from ycsb_testbed.analysis.judge.crash import Crash
from ycsb_testbed.analysis.kinds.load import Load
from ycsb_testbed.analysis.kinds.run import Run
from ycsb_testbed.analysis.read.kinds import Kind

KINDS: dict[str, Kind] = {
    "load": Load(),
    "run": Run(),
    "crash": Crash(),
}
