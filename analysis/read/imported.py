"""What is stored of a phase that was imported from a YCSB log."""

import re
from collections.abc import Mapping
from typing import NotRequired

from ycsb_testbed.analysis.read.mdb_stat import MdbStat
from ycsb_testbed.ycsb.records import YcsbRun

# These say how YCSB reports, and not what it does.
REPORTING_KEY = re.compile(
    r"export.*|label|status.*|(hdr)?histogram\..*|measurement.*|timeseries\..*"
)


class ImportedRun(YcsbRun):
    """An imported phase's run.json."""

    workload_file: str | None
    mdb_stat: NotRequired[MdbStat]


def count_in(properties: Mapping[str, str], key: str) -> int | None:
    return int(text) if re.fullmatch("[0-9]{1,18}", text := properties.get(key, "")) else None


def share_of_a_load(properties: Mapping[str, str]) -> range | None:
    """The numbers of the records that one of a load's several clients was to insert."""
    keys = ("insertstart", "insertcount", "recordcount")
    start, count, records = (count_in(properties, key) for key in keys)
    if not count or not (count < records if records else start is not None):
        return None
    return range(start or 0, (start or 0) + count)
