"""What a phase records besides YCSB's output."""

from .engine_log import EngineLog
from .engine_time import EngineTimes
from .jvm_pauses import JvmPauses
from .machine import Machine
from .network import Network
from .probe import Probe
from .profile import FlameGraph
from .samples import Samples
from .statistics import Statistics
from .thread_cpu import ThreadCpus

# Their readers are asked in this order too.
PROBES: tuple[type[Probe], ...] = (
    Samples,
    Machine,
    JvmPauses,
    Network,
    Statistics,
    EngineTimes,
    EngineLog,
    ThreadCpus,
    FlameGraph,
)
