"""What a phase records besides YCSB's output."""

from .engine_log import EngineLog
from .probe import Probe
from .profile import FlameGraph
from .samples import Samples
from .statistics import Statistics

PROBES: tuple[type[Probe], ...] = (
    Samples,
    EngineLog,
    Statistics,
    FlameGraph,
)
