"""engine.log: a copy of the engine's own log."""

import shutil

from .probe import Probe


class EngineLog(Probe):
    def stop(self) -> None:
        log = self.phase.engine_log
        if self.phase.has_database and log and log.exists():
            shutil.copyfile(log, self.phase.job.out / "engine.log")
