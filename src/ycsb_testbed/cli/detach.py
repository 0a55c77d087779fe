"""`--detach`: the command forks at once, and gives the terminal back when its plan is under way.

So refusals and provisioning still show, and the locks never change hands.
"""

import contextlib
import os
import signal
import sys
from pathlib import Path

_to_parent: int | None = None


def begin() -> None:
    """Returns in the background process only."""
    global _to_parent
    reading, writing = os.pipe()
    if child := os.fork():
        os.close(writing)
        signal.signal(signal.SIGINT, lambda *_: os.kill(child, signal.SIGINT))
        os._exit(0 if os.read(reading, 1) else os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    os.close(reading)
    os.setsid()
    os.environ["TTY_COMPATIBLE"] = "0"  # the output goes to a log, where a progress bar is noise
    _to_parent = writing


def release(results: Path, news: str) -> None:
    global _to_parent
    if _to_parent is None:
        return
    log = results / "controller.log"
    print(f"{news} Follow it with `testbed status`, or in {log}", file=sys.stderr, flush=True)
    sys.stdout.flush()
    with open(os.devnull) as nothing, log.open("a") as output:
        for source, descriptor in ((nothing, 0), (output, 1), (output, 2)):
            os.dup2(source.fileno(), descriptor)
    with contextlib.suppress(BrokenPipeError):
        os.write(_to_parent, b"!")
    _to_parent = None
