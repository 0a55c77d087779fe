"""The one place where a phase's threads report trouble, and where its main thread waits."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from .errors import Cause, Problem, cause_of

_EPOCH = time.time() - time.monotonic()


def now() -> float:
    """Wall time as it would be had nobody set the clock since the agent started."""
    return _EPOCH + time.monotonic()


class Alarm:
    def __init__(self) -> None:
        self.cause: Cause | None = None
        self.listeners: list[Callable[[Cause], None]] = []
        self._changed = threading.Condition()

    def ring(self, cause: Cause) -> None:
        """Ends the phase. What goes wrong after the first cause is its consequence."""
        with self._changed:
            if self.cause:
                return
            self.cause = cause
            self._changed.notify_all()
        for listener in self.listeners:
            listener(cause)

    def wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def wait(self, condition: Callable[[], object], timeout: float | None = None) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self.cause or condition(), timeout)
        if self.cause:
            raise Problem(self.cause.sentence, self.cause.code)
        return bool(condition())

    def sleep(self, seconds: float) -> None:
        self.wait(lambda: False, seconds)

    def thread(self, work: Callable[[], None]) -> threading.Thread:
        """A thread whose failure ends the phase, where it would otherwise leave it unwatched."""

        def guarded() -> None:
            try:
                work()
            except Exception as error:
                self.ring(cause_of(error))

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread
