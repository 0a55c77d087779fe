"""Waits until a server has finished its background work."""

from __future__ import annotations

from pathlib import Path

from . import storage
from .alarm import Alarm, now
from .protocol import Sample, Settling
from .sampler import Sampler

_POLL_S = 0.25
# More than an idle server's timers take, and less than the slowest compaction does.
BUSY_CORES, BUSY_BYTES = 0.06, 16384


def _worked(before: Sample, after: Sample) -> bool:
    seconds = max(after["time"] - before["time"], _POLL_S)
    moved = abs(after["server_read_bytes"] - before["server_read_bytes"])
    moved += abs(after["server_write_bytes"] - before["server_write_bytes"])
    cpu_s = after["server_cpu_s"] - before["server_cpu_s"]
    return cpu_s > BUSY_CORES * seconds or moved > BUSY_BYTES or bool(after["server_stopped"])


def _size(log: Path | None) -> int:
    return log.stat().st_size if log and log.exists() else 0


def settle(
    sampler: Sampler,
    alarm: Alarm,
    data: Path,
    log: Path | None,
    window_s: float,
    at_least_s: float,
    timeout_s: float,
) -> Settling:
    began = now()
    storage.flush(data)
    flush_s = now() - began
    quiet = previous = sampler.read()
    log_size, silent_since, waits = _size(log), now(), False
    idle_s = idle_cpu_s = 0.0
    while True:
        confirmed = now() - silent_since >= window_s and now() - began >= at_least_s
        if confirmed:
            sampler.scan()  # it may have forked a worker since the last look
        else:
            alarm.sleep(_POLL_S)
        sample = sampler.read()
        # A long fsync shows no CPU, no new writes and no log line: only a thread that waits.
        waited, waits = waits, any(server.waits_for_disk() for server in sampler.servers)
        if _worked(previous, sample) or (waited and waits):
            idle_s += previous["time"] - quiet["time"]
            idle_cpu_s += previous["server_cpu_s"] - quiet["server_cpu_s"]
            quiet, silent_since = sample, now()
        elif _size(log) != log_size:
            # Engines flush their logs late, so a new line prolongs the wait but is not itself work.
            silent_since = now()
        elif confirmed:
            break
        if silent_since - began > timeout_s:
            return {"flush_s": flush_s, "quiet": None, "last_flush_s": None, "window_s": window_s}
        previous, log_size = sample, _size(log)
    began = now()
    storage.flush(data)
    return Settling(
        flush_s=flush_s,
        quiet=quiet,
        last_flush_s=now() - began,
        window_s=window_s,
        idle_s=idle_s,
        idle_cpu_s=idle_cpu_s,
    )
