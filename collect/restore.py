"""Copies a settled load for a run to work on. The load itself is only read.

The copy has blocks of its own, where the load has them. A clone's shared blocks would make each
first write slow and take space twice, and cp keeps neither holes nor reserved space as they are.
"""

from __future__ import annotations

import ctypes
import errno
import fcntl
import os
import shutil
import struct
from collections.abc import Iterator
from pathlib import Path

from . import ownership, storage
from .alarm import Alarm
from .changes import Changes
from .errors import Problem
from .protocol import JobSpec

_CHUNK_BYTES = 16 << 20  # a request to stop is heard between two
# From linux/fiemap.h and linux/falloc.h.
_FIEMAP, _SYNC_FIRST, _UNWRITTEN, _KEEP_SIZE = 0xC020660B, 1, 0x800, 1
_REQUEST, _EXTENT = struct.Struct("=QQIII4x"), struct.Struct("=Q8xQ16xI12x")
_EXTENTS_AT_ONCE = 512


def _reserved(file: int) -> Iterator[tuple[int, int]]:
    """The start and length of each stretch that is allocated and was never written."""
    start = 0
    while True:
        request = _REQUEST.pack(start, (1 << 63) - 1 - start, _SYNC_FIRST, 0, _EXTENTS_AT_ONCE)
        answer = bytearray(request + bytes(_EXTENT.size * _EXTENTS_AT_ONCE))
        try:
            fcntl.ioctl(file, _FIEMAP, answer)
        except OSError as error:
            if error.errno in (errno.EOPNOTSUPP, errno.ENOTTY):  # the file system does not tell
                return
            raise
        count = _REQUEST.unpack_from(answer)[3]
        for first, length, flags in list(_EXTENT.iter_unpack(answer[_REQUEST.size :]))[:count]:
            start = first + length
            if flags & _UNWRITTEN:
                yield first, length
        if count < _EXTENTS_AT_ONCE:
            return


def _reserve(file: int, start: int, length: int) -> None:
    """os.posix_fallocate would lengthen a file that has space reserved past its end."""
    stretch = ctypes.c_int64(start), ctypes.c_int64(length)
    if ctypes.CDLL(None, use_errno=True).fallocate64(file, _KEEP_SIZE, *stretch):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _written(file: int) -> Iterator[tuple[int, int]]:
    """The start and end of each stretch that is no hole."""
    end = 0
    while True:
        try:
            start = os.lseek(file, end, os.SEEK_DATA)
        except OSError as error:
            if error.errno == errno.ENXIO:
                return
            raise
        end = os.lseek(file, start, os.SEEK_HOLE)
        yield start, end


def _copy_file(source: int, target: int, alarm: Alarm) -> None:
    os.ftruncate(target, os.fstat(source).st_size)  # XFS reserves more for a file that grows
    for start, length in _reserved(source):
        _reserve(target, start, length)
    # Cached pages of reserved space count as written, and reading ahead would cache more.
    os.posix_fadvise(source, 0, 0, os.POSIX_FADV_DONTNEED)
    for start, end in list(_written(source)):
        os.lseek(target, start, os.SEEK_SET)
        while start < end:
            alarm.sleep(0)
            # Unlike copy_file_range, this never clones.
            sent = os.sendfile(target, source, start, min(end - start, _CHUNK_BYTES))
            if not sent:
                raise Problem("the load changed while it was copied")
            start += sent


def copy(source: Path, target: Path, alarm: Alarm) -> None:
    """A link is followed, or the run would write through it to the load."""
    if source.is_dir():
        target.mkdir(exist_ok=True)
        for entry in source.iterdir():
            copy(entry, target / entry.name, alarm)
    elif source.is_file():
        with source.open("rb") as reading, target.open("wb") as writing:
            _copy_file(reading.fileno(), writing.fileno(), alarm)
    else:
        return  # a socket or a pipe, which the server makes again
    shutil.copystat(source, target)


def copy_load(spec: JobSpec, changes: Changes, alarm: Alarm, with_data: bool) -> None:
    assert spec["copy_of"]
    original, home = Path(spec["copy_of"]), Path(spec["home"])
    marker = storage.read_marker(original)
    if problem := storage.unusable(marker, spec["load"]):
        raise Problem(f"{original} {problem}")
    assert marker
    storage.make_home(home)
    changes.undo_later("rm", "-rf", "--one-file-system", home, root=False)
    left_out = {ownership.MARKER, "db"}
    # A description of the user's may need whatever it finds beside its data.
    left_out.update(ownership.others(original, marker) if spec["is_shipped"] else [])
    for entry in original.iterdir():
        if entry.name not in left_out:
            copy(entry, home / entry.name, alarm)
    if with_data:
        copy(original / "db", home / "db", alarm)
    as_copied = {"folder": home.name, "made": ownership.entries(home)}
    storage.write_json(home / ownership.MARKER, {**marker, **as_copied})
    storage.evict(home)
