"""The raw files that a phase left, host by host, on one clock."""

import functools
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from ycsb_testbed.collect.facts import sha256
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import PlannedHost
from ycsb_testbed.ycsb.log import read_ycsb_log
from ycsb_testbed.ycsb.records import YcsbRun

_QUOTED_BYTES = 1 << 16
_SAMPLES_USED = r"^(time|server_.*|host_iowait_s|clock_step_s)$"
_TROUBLE = re.compile(r"^.*(Exception|[Ee]rror\b|Unknown DB).*$", re.MULTILINE)


@dataclass
class HostFiles:
    host: PlannedHost
    folder: Path
    runs_ycsb: bool
    setup: dict[str, Any]
    checksums: dict[str, str]

    @functools.cached_property
    def damaged(self) -> list[str]:
        """The files that were collected, and are now missing or different."""
        paths = {self.folder / name: checksum for name, checksum in self.checksums.items()}
        return [path.name for path, checksum in paths.items() if not path.is_file() or sha256(path) != checksum]

    def is_damaged(self, name: str) -> bool:
        return name in self.damaged or not (self.folder / name).exists()

    @functools.cached_property
    def record(self) -> dict[str, Any]:
        """The agent's exit record."""
        try:
            return dict(json.loads((self.folder / "record.json").read_bytes()))
        except (FileNotFoundError, ValueError):
            return {"cause": "its exit record is missing or damaged", "marks": {}}

    @property
    def offset_s(self) -> float:
        """What to add to this host's times to get the first data node's."""
        return float(self.record.get("clock_offset_s") or 0)

    def head(self, name: str) -> str:
        path = self.folder / name
        if not path.exists():
            return ""
        with path.open("rb") as file:
            return file.read(_QUOTED_BYTES).decode(errors="replace")

    def change(self, counter: str, until: str = "end") -> float | None:
        """A counter's growth from the start of YCSB to a later mark."""
        marks = self.record["marks"]
        return float(marks[until][counter] - marks["start"][counter]) if until in marks else None

    @property
    def disk_counts(self) -> bool:
        """Whether the data's disk keeps counters. With `queue/iostats` off, they stand still."""
        return any(self.change(counter, "settled") for counter in ("disk_read_bytes", "disk_write_bytes"))

    @property
    def write_bytes(self) -> float | None:
        """The kernel charges a process a whole folio of its cache, where the disk may get only the changed block."""
        charged = self.change("server_write_bytes", "settled")
        flushed = (self.record.get("settle") or {}).get("quiet")
        if charged is None or not (flushed and self.disk_counts):
            return charged
        return min(charged, self.change("disk_write_bytes", "settled") or 0)

    @property
    def read_requests(self) -> float | None:
        """The disk counts everyone's requests, and each of the server's is at least a page."""
        read = self.change("server_read_bytes")
        if read is None or self.setup.get("read_ahead_kb") is None or (read and not self.disk_counts):
            return None
        return min(self.change("disk_reads") or 0, read // 4096)

    @functools.cached_property
    def samples(self) -> pd.DataFrame:
        try:
            # A crash can leave half a row. A month of samples is large, so only the columns in use are kept.
            with pd.read_csv(self.folder / "samples.csv", dtype=float, on_bad_lines="skip", chunksize=50_000) as parts:
                return pd.concat(part.dropna().filter(regex=_SAMPLES_USED) for part in parts)
        except (FileNotFoundError, ValueError):
            return pd.DataFrame()

    def samples_until(self, until: str) -> pd.DataFrame:
        """From the start of YCSB to a later mark, both marks included."""
        marks = self.record["marks"]
        if "start" not in marks or self.samples.empty:
            return pd.DataFrame()
        last = [marks[until]] if until in marks else []
        times = self.samples["time"]
        within = self.samples[(times > marks["start"]["time"]) & (times < (last[0]["time"] if last else float("inf")))]
        ends = pd.DataFrame([marks["start"], *last], columns=within.columns)
        return pd.concat([ends[:1], within, ends[1:]], ignore_index=True)

    @functools.cached_property
    def ycsb(self) -> YcsbRun | None:
        """YCSB's summary, if it printed a whole one."""
        try:
            runs = read_ycsb_log(self.folder / "ycsb.out")["runs"] if (self.folder / "ycsb.out").exists() else []
        except Refusal:
            return None
        return runs[0] if len(runs) == 1 and runs[0]["runtime_ms"] else None

    def auxiliary(self, name: str, figure: Literal["count", "failed"] = "count") -> int:
        """Of a block of YCSB's summary that is no operation, such as CLEANUP."""
        block = self.ycsb["auxiliary"].get(name) if self.ycsb else None
        return block[figure] if block else 0

    def warmup_reads(self) -> int:
        found = re.search(r"^\[READ\], Return=OK, (\d+)$", self.head("warmup.out"), re.MULTILINE)
        return int(found[1]) if found else 0

    def first_trouble(self) -> str:
        """The first complaint in YCSB's output, to quote after a reason."""
        for name in ("ycsb.out", "ycsb.err"):
            for found in _TROUBLE.finditer(self.head(name)):
                if not found[0].startswith(("DBWrapper: report", "[")):
                    return f' YCSB said: "{found[0].strip()[:200]}".'
        return ""

    @property
    def read_back(self) -> dict[str, Any] | None:
        found = re.search(r'^\{"checked".*\}$', self.head("verify.out"), re.MULTILINE)
        return json.loads(found[0]) if found else None
