"""Finds the stretches in which a connection delivered nothing.

The peer's kernel acknowledges data however busy its processes are. So data that stays
unacknowledged shows a fault of the link or of the whole machine, where a late reply might show only
that an agent had to wait for a core.
"""

from __future__ import annotations

import fcntl
import socket
import struct
import termios

# Longer than a delayed acknowledgement takes, or the resending of one lost packet.
_NOTABLE_S = 0.45


def _unacknowledged_bytes(connection: socket.socket) -> int:
    return int(struct.unpack("i", fcntl.ioctl(connection, termios.TIOCOUTQ, bytes(4)))[0])


class Deliveries:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.sent_bytes = 0
        self._awaited_bytes = 0
        self._awaited_since = self._still_awaited_at = 0.0

    def look(self, at: float) -> tuple[float, float] | None:
        """To be called just after each heartbeat.

        Returns the start and end of a silence that is now over.
        """
        if self.sent_bytes - _unacknowledged_bytes(self.connection) < self._awaited_bytes:
            self._still_awaited_at = at
            return None
        since, waited_s = self._awaited_since, self._still_awaited_at - self._awaited_since
        self._awaited_bytes, self._awaited_since = self.sent_bytes, at
        return (since, at) if waited_s >= _NOTABLE_S else None
