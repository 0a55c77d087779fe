"""Streams the lines of a text file that a user supplied, within a size limit."""

import re
from collections.abc import Iterator
from pathlib import Path

from ycsb_testbed.model.errors import Refusal

MIB = 1 << 20
MAX_LINE = 16 * MIB
# Terminals, editors and web pages leave these in text: colour codes, padding and zero-width marks.
_INVISIBLE = re.compile("\x1b\\[[0-9;]*[A-Za-z]|[\0\u200b\ufeff]")


def read_lines(path: Path, limit_mib: int) -> Iterator[str]:
    too_large = Refusal(f"{path} is larger than the limit of {limit_mib:,} MiB.")
    left = limit_mib * MIB
    try:
        if path.stat().st_size > left:
            raise too_large
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            number = 0
            while line := file.readline(MAX_LINE):
                number += 1
                left -= len(line)  # a pipe has no size to check in advance
                if number <= 2 and "\0" in line:
                    remedy = "If it is UTF-16 or compressed, save it as plain UTF-8."
                    raise Refusal(f"{path} is not UTF-8 text. {remedy}")
                if left < 0:
                    raise too_large
                if len(line) == MAX_LINE:
                    limit = f"the limit of {MAX_LINE // MIB} MiB"
                    raise Refusal(f"{path}, line {number} is longer than {limit}.")
                if not line.isascii() or "\x1b" in line or "\0" in line:
                    line = _INVISIBLE.sub("", line).replace("\xa0", " ")
                yield line
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}.") from error
