"""gc.log: the pauses in which YCSB's JVM collected garbage.

The JVM logs a pause while it is still stopped. It writes to a pipe, so that a busy disk cannot
make the pause longer.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator

from .periodic import Periodic

FILE, _PIPE = "gc.log", "private/gc.pipe"
JVM_OPTION = f"-Xlog:gc:file=../{_PIPE}:utctime:filecount=0"


class JvmPauses(Periodic):
    def start(self) -> None:
        if self.phase.spec["ycsb"]:
            path = self.phase.job.folder / _PIPE
            path.unlink(missing_ok=True)
            os.mkfifo(path)
            self._pipe = os.open(path, os.O_RDWR | os.O_NONBLOCK)
            super().start()

    def record(self, seconds: Iterator[int]) -> None:
        path = self.phase.job.out / FILE
        with open(self._pipe, "rb", buffering=0) as pipe, path.open("wb", buffering=0) as log:
            for _ in seconds:
                shutil.copyfileobj(pipe, log)
            shutil.copyfileobj(pipe, log)
