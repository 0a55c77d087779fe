"""network.json: the bytes that each interface carried while YCSB ran, and its speed."""

from __future__ import annotations

from .. import procfs, storage
from ..protocol import Interface, Mark
from .probe import Probe

FILE = "network.json"


def _carried() -> dict[str, tuple[int, int]]:
    """By interface, the bytes received and sent."""
    rows = (line.rpartition(":") for line in procfs.text("/proc/net/dev").splitlines()[2:])
    return {name.strip(): (int(row.split()[0]), int(row.split()[8])) for name, _, row in rows}


def _speed_bytes_s(name: str) -> int | None:
    """Wireless and most virtual interfaces state none."""
    megabits = procfs.text(f"/sys/class/net/{name}/speed")
    return int(megabits) * 125_000 if megabits.isdecimal() else None


class Network(Probe):
    _used: list[Interface] | None = None

    def at(self, mark: Mark) -> None:
        if mark == "start":
            self._before = _carried()
        elif mark == "end":
            self._used = [
                Interface(
                    name=name,
                    received_bytes=received - self._before[name][0],
                    sent_bytes=sent - self._before[name][1],
                    speed_bytes_s=_speed_bytes_s(name),
                )
                for name, (received, sent) in _carried().items()
                if name in self._before and (received, sent) != self._before[name]
            ]

    def stop(self) -> None:
        if self._used is not None:
            storage.write_json(self.phase.job.out / FILE, self._used)
