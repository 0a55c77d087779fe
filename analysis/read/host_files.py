"""Reads the raw files that a phase left on one host."""

import contextlib
import functools
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict, cast

import numpy as np
import pandas as pd

from ycsb_testbed.collect import procfs, protocol
from ycsb_testbed.collect.facts import sha256
from ycsb_testbed.collect.probes import machine, network
from ycsb_testbed.collect.protocol import Counter, ExitRecord, Mark, Sample, Settling, Setup
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import PlannedHost
from ycsb_testbed.ycsb.histograms import Floats
from ycsb_testbed.ycsb.log import read_ycsb_log
from ycsb_testbed.ycsb.records import YcsbRun

_QUOTED_BYTES = 1 << 16
SAMPLES = "samples.csv"

# A month of samples is large, so only the columns in use are kept.
_COLUMNS_USED = r"^(time|server_.*|client_cpu_s|host_.*_s|disk_reads|clock_step_s)$"
_ERROR = re.compile(r"^.*(Exception|[Ee]rror\b|Unknown DB).*$", re.MULTILINE)


class ReadBack(TypedDict):
    """What came of reading a sample of a load's keys."""

    checked: int
    missing: int
    wrong: int
    errors: int
    first_bad: str | None


class WritesReadBack(ReadBack):
    """What came of reading the keys that a phase wrote."""

    stale: int  # keys
    lost_writes: int
    missing_written: int  # the missing keys that are not just the load's
    first_answer_s: float | None
    deletes: NotRequired[int]  # those that were acknowledged
    undeleted: NotRequired[int]


def _whole_rows(part: pd.DataFrame) -> pd.DataFrame:
    rows, used = part.to_numpy(), part.columns.str.match(_COLUMNS_USED)
    return pd.DataFrame(rows[~np.isnan(rows).any(axis=1)][:, used], columns=part.columns[used])


@dataclass(eq=False)
class HostFiles:
    host: PlannedHost
    folder: Path
    runs_ycsb: bool
    setup: Setup  # it may be empty if the phase was cut short before YCSB began
    checksums: dict[str, str]

    @functools.cached_property
    def damaged(self) -> list[str]:
        """The files that were collected, and are now missing or different."""
        paths = {self.folder / name: checksum for name, checksum in self.checksums.items()}
        return [path.name for path in paths if not path.is_file() or sha256(path) != paths[path]]

    def is_damaged(self, name: str) -> bool:
        return name in self.damaged or not (self.folder / name).exists()

    def intact_json(self, name: str) -> Any:
        """None if the file is missing or was altered."""
        return None if self.is_damaged(name) else json.loads((self.folder / name).read_bytes())

    @functools.cached_property
    def record(self) -> ExitRecord:
        """The agent's exit record."""
        try:
            return cast(ExitRecord, dict(json.loads((self.folder / "record.json").read_bytes())))
        except (FileNotFoundError, ValueError):
            return {"cause": "its exit record is missing or damaged", "marks": {}}

    @property
    def offset_s(self) -> float:
        """What to add to this host's times to get the first data node's."""
        return float(self.record.get("clock_offset_s") or 0)

    @property
    def ycsb_began(self) -> float | None:
        return self.record.get("ycsb_began")

    @property
    def settle(self) -> Settling | None:
        return self.record.get("settle")

    @property
    def quiet(self) -> Sample | None:
        """The sample at which the server's work ended, if it did."""
        return self.settle.get("quiet") if self.settle else None

    @property
    def boot_id(self) -> str | None:
        """Hosts that have the same one share a kernel."""
        return self.setup.get("boot_id")

    @property
    def file_system(self) -> str | None:
        return self.setup.get("file_system")

    def histogram_log(self, operation: str) -> Path:
        return self.folder / f"{operation}.hdr"

    def head(self, name: str) -> str:
        path = self.folder / name
        if not path.exists():
            return ""
        with path.open("rb") as file:
            return file.read(_QUOTED_BYTES).decode(errors="replace")

    def change(self, counter: Counter, until: Mark = "end") -> float | None:
        """A counter's growth from the start of YCSB to a later mark."""
        marks = self.record["marks"]
        if counter not in marks.get(until, {}):  # an earlier release kept fewer
            return None
        return float(marks[until][counter] - marks["start"][counter])

    @property
    def disk_moved_bytes(self) -> float:
        """0 if the data's disk keeps no counters, as with `queue/iostats` off."""
        read = self.change("disk_read_bytes", "settled") or 0
        return read + (self.change("disk_write_bytes", "settled") or 0)

    @property
    def write_bytes(self) -> float | None:
        """The kernel charges a whole folio of its cache, where the disk may get only one block."""
        charged = self.change("server_write_bytes", "settled")
        if charged is None or not (self.quiet and self.disk_moved_bytes):
            return charged
        return min(charged, self.change("disk_write_bytes", "settled") or 0)

    @property
    def read_requests(self) -> float | None:
        """The disk counts everyone's requests, and each of the server's is at least a page."""
        read = self.change("server_read_bytes")
        has_a_disk = self.setup.get("read_ahead_kb") is not None
        if read is None or not has_a_disk or (read and not self.disk_moved_bytes):
            return None
        return min(self.change("disk_reads") or 0, read // 4096)

    @functools.cached_property
    def samples(self) -> pd.DataFrame:
        """Empty if missing or unreadable. Half a row, left by a crash, is dropped."""
        path = self.folder / SAMPLES
        try:
            with pd.read_csv(path, dtype=float, on_bad_lines="skip", chunksize=50_000) as parts:
                return pd.concat(map(_whole_rows, parts), ignore_index=True)
        except (FileNotFoundError, ValueError):
            return pd.DataFrame()

    @functools.cached_property
    def machine(self) -> pd.DataFrame:
        """A cell is empty where the host could not tell."""
        if not self.is_damaged(machine.FILE):
            with contextlib.suppress(ValueError, KeyError):
                rows = pd.read_csv(self.folder / machine.FILE, dtype=float, on_bad_lines="skip")
                return rows.dropna(subset="time")
        return pd.DataFrame()

    def sampled(self, counter: Counter, until: Mark) -> Floats:
        """From the start of YCSB to a later mark, both marks included."""
        marks = self.record["marks"]
        if "start" not in marks or self.samples.empty:
            return np.empty(0)
        first, *last = (marks[at].get(counter, np.nan) for at in ("start", until) if at in marks)
        times, end = self.samples["time"].to_numpy(), marks[until]["time"] if last else np.inf
        within = self.samples[counter].to_numpy()[(times > marks["start"]["time"]) & (times < end)]
        return np.concatenate([[first], within, last])

    @functools.cached_property
    def ycsb(self) -> YcsbRun | None:
        """YCSB's summary, if it printed a whole one."""
        path = self.folder / "ycsb.out"
        try:
            runs = read_ycsb_log(path)["runs"] if path.exists() else []
        except Refusal:
            return None
        return runs[0] if len(runs) == 1 and runs[0]["runtime_ms"] else None

    def auxiliary(self, name: str, figure: Literal["count", "failed"] = "count") -> int:
        """Of a block of YCSB's summary that is no operation, such as CLEANUP."""
        block = self.ycsb["auxiliary"].get(name) if self.ycsb else None
        return block[figure] if block else 0

    @functools.cached_property
    def payload(self) -> dict[str, int | None]:
        """What Payload.java counted. Empty for values of one length, and in earlier releases."""
        return self.intact_json(protocol.PAYLOAD) or {}

    def warmup_reads(self) -> int:
        found = re.search(r"^\[READ\], Return=OK, (\d+)$", self.head("warmup.out"), re.MULTILINE)
        return int(found[1]) if found else 0

    def first_error(self) -> str:
        """The first complaint in YCSB's output, or nothing."""
        for name in ("ycsb.out", "ycsb.err"):
            for found in _ERROR.finditer(self.head(name)):
                if not found[0].startswith(("DBWrapper: report", "[")):
                    return found[0].strip()[:200]
        return ""

    def _printed_by_verify(self, name: str) -> Any:
        """It comes after whatever the binding logs."""
        found = re.search(r'^\{"checked".*\}$', procfs.text(self.folder / name), re.MULTILINE)
        return json.loads(found[0]) if found else None

    @property
    def read_back(self) -> ReadBack | None:
        return cast(ReadBack | None, self._printed_by_verify("verify.out"))

    @property
    def writes_read_back(self) -> WritesReadBack | None:
        return cast(WritesReadBack | None, self._printed_by_verify("verify-writes.out"))


def carried_bytes(interface: protocol.Interface) -> int:
    """Loopback receives all that it sends."""
    return interface["sent_bytes"] + interface["received_bytes"] * (interface["name"] != "lo")


def busiest_interface(files: HostFiles) -> protocol.Interface | None:
    interfaces: list[protocol.Interface] = files.intact_json(network.FILE) or []
    return max(interfaces, key=carried_bytes, default=None)
