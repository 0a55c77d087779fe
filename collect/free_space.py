"""Whether the disk under the data is full."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from pathlib import Path

from . import storage

_NEARLY_FULL_BYTES = 4 << 20


class FreeSpace:
    def __init__(self, data: Path) -> None:
        self._data, self._has_power = data, True
        self._looking = threading.Lock()

    def is_used_up(self, given_back_bytes: int = 0) -> bool:
        with self._looking:
            least = _NEARLY_FULL_BYTES + given_back_bytes
            return self._has_power and storage.free_bytes(self._data) < least

    @contextlib.contextmanager
    def without_power(self) -> Iterator[None]:
        """Meanwhile ext4 counts every block that it can no longer look up as used."""
        with self._looking:  # a look that is under way could also keep it from unmounting
            self._has_power = False
        yield
        self._has_power = True  # not after a fault, which leaves it cut
