"""Which key numbers a database holds, once runs have inserted and deleted. It lies beside the data.

Ledger.java reads and writes it as a header and then the bitmap.
"""

from __future__ import annotations

import struct
import zlib
from base64 import b64decode, b64encode
from pathlib import Path
from typing import NamedTuple

from . import storage
from .ownership import LEDGER

_VERSION, _HEADER = 1, struct.Struct(">Bqq?")
_COUNTED_AT_ONCE = 1 << 16


def _packed(bits: int) -> str:
    bitmap = bits.to_bytes((bits.bit_length() + 7) // 8, "little")
    return b64encode(zlib.compress(bitmap, 1)).decode()


class Ledger(NamedTuple):
    end: int  # no number from here on has been used
    unsure_inserts: int = 0  # a run that did not finish may have used this many more
    unsure_deletes: bool = False
    # A bit for each number that was deleted or passed over: lowest first, deflated, in base 64.
    gone: str = _packed(0)

    @property
    def is_sure(self) -> bool:
        return not (self.unsure_inserts or self.unsure_deletes)

    @property
    def records(self) -> int:
        bitmap = self._bitmap()
        starts = range(0, len(bitmap), _COUNTED_AT_ONCE)
        parts = (int.from_bytes(bitmap[at : at + _COUNTED_AT_ONCE], "little") for at in starts)
        return self.end - sum(bin(part).count("1") for part in parts)

    def _bitmap(self) -> bytes:
        return zlib.decompress(b64decode(self.gone))

    def after(self, changes: list[Ledger]) -> Ledger:
        """Each client gives what it deleted, and as `end` the number that it would have used next.

        They take numbers in turn, so one that inserted less leaves some unused.
        """
        clients = len(changes)
        end = max(self.end, *(each.end - clients + 1 for each in changes))
        gone = 0
        for each in [self, *changes]:
            gone |= int.from_bytes(each._bitmap(), "little")
        for each in changes:
            if unused := len(range(each.end, end, clients)):
                every_turn = ((1 << clients * unused) - 1) // ((1 << clients) - 1)
                gone |= every_turn << each.end
        return Ledger(end, gone=_packed(gone))

    def for_java(self) -> bytes:
        header = _HEADER.pack(_VERSION, self.end, self.unsure_inserts, self.unsure_deletes)
        return header + b64decode(self.gone)


def from_java(written: bytes) -> Ledger:
    _, end, unsure_inserts, unsure_deletes = _HEADER.unpack_from(written)
    return Ledger(end, unsure_inserts, unsure_deletes, b64encode(written[_HEADER.size :]).decode())


def stored(home: Path) -> Ledger | None:
    fields = storage.read_json(home / LEDGER)
    return Ledger(**fields) if fields else None


def store(home: Path, ledger: Ledger) -> None:
    storage.write_json(home / LEDGER, ledger._asdict())
