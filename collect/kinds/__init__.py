"""What the agent does that differs between the kinds of phase."""

from .. import protocol
from .crash import Crash
from .kind import Kind
from .load import Load
from .run import Run

KINDS: dict[protocol.Kind, type[Kind]] = {"load": Load, "run": Run, "crash": Crash}
