"""Splits a stream of YCSB output into runs, and keeps what each one printed."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ycsb_testbed.collect.masking import mask_text
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.ycsb.records import PhaseKind, StatusRow
from ycsb_testbed.ycsb.wrapping import unwrap

MAX_RUNS = 1000
MAX_BLOCKS = 1000
# Until 2019, go-ycsb had 1,024 buckets of 1 ms and printed 0 for a percentile beyond them.
GO_LAST_BUCKET_US = 1_024_000

_STATUS = re.compile(r"(-?\d{1,12}) sec: (\d{1,19}) operations;(?: (\S{1,30}) current ops/sec)?")
_ROW = re.compile(r"\[([\w%. -]{1,80})\][,;\t] *([^,;\t\[]{1,60})[,;\t]([^\[]*)")
_PART_OF_ROW = re.compile(r"\[[\w%-]*(\](,[^,]*)?)?")
_JSON_KEY = re.compile(r'"(metric|measurement|value)"\s*:\s*')
_JSON = re.compile(_JSON_KEY.pattern + r'"?((?<=")[^"]*|[^\s,}"]+)|[{}]')
_GO_ROW = re.compile(r"\b(\w{1,80})\s+- (Takes\(s\): .*)")
_GO_FIELD = re.compile(r"([\w.]{1,9})(?:\(u?s\))?: (\d{1,19}\.?\d*)")
_GO_PROPERTY = re.compile(r'"([^"]+)"="(.*)"')
_GO_UNITS_MS = {"h": 3.6e6, "m": 6e4, "s": 1e3, "ms": 1, "µs": 1e-3, "ns": 1e-6}
# YCSB-cpp ends a phase with three totals. Its figures by operation are only in the status lines,
# which `-s` turns on. They are cumulative, and the last is printed after every thread has ended.
_CPP_TOTAL = re.compile(
    r"\b(?P<phase>Load|Run) "
    r"(?P<name>runtime\(sec\)|operations\(ops\)|throughput\(ops/sec\)): *(?P<value>\S*)"
)
_CPP_EXCEPTION = "Caught exception: "
# Java's status lines have commas between their figures.
CPP_ROW = re.compile(r"\[([A-Z-]{1,40}): (Count=\d{1,19}(?: +[\w.]+=\d{1,19}(?:\.\d+)?)+)\]")
_JAVAS_NAMES = {"Count": "Operations", "Avg": "Average", "Min": "Min", "Max": "Max"}
_OPENING = re.compile(
    r"Command line:|YCSB Client |Loading workload\.\.\.|Starting test\.|\*\*\* properties \*\*\*"
    r"|Missing property: |Unknown DB |Unknown option "
    r"|Unable to open the properties file |Invalid combination of "
)
_THROWABLE = r"(?<![\w.])(?:\w+\.)+\w*(?:Exception|Error)\b"
_EXCEPTION = re.compile(rf"(?:Exception in thread \S+ )?({_THROWABLE}.*)")
_STACK_FRAME = re.compile(r"\bat [\w./$<>]+\(")
_FLAG = re.compile(r"\s-(?=(?:p|P|db|threads|target|l|s|t|load)(?:\s|$))")
_FLAG_KEYS = {"db": "db", "threads": "threadcount", "target": "target"}

_LABEL = re.compile(
    r"(?P<name>RunTime|Throughput|(?:Total )?Operations|Average|Min|Max|LatencyVariance)"
    r"(?:Latency)?(?:\((?P<unit>.+)\))?"
    r"|(?:p(?=[\d.]+$)|(?=\d.*Percentile))(?P<rank>\d+(?:\.\d+)?)"
    r"(?:(?:st|nd|rd|th)?PercentileLatency\((?P<in>.+)\))?"
    r"|Return=(?P<code>\S+)|(?P<overflow>>\d+)|(?P<offset>\d{1,15})"
)
_MICROSECONDS = {"us": 1, "µs": 1, "ms": 1000, "ns": 0.001, "s": 1_000_000}
# One comma before anything but three digits can only be a decimal comma.
_NUMBER = re.compile(r"-?(\d{1,30}(\.\d+|,(?!\d{3}$)\d+)?([eE][+-]?\d{1,2})?|Infinity)|NaN")


@dataclass
class Block:
    """The summary rows of one measurement, such as READ. Latencies are in microseconds."""

    figures: dict[str, float] = field(default_factory=dict)
    percentiles: dict[float, float] = field(default_factory=dict)
    returns: dict[str, float] = field(default_factory=dict)
    offsets: list[int] = field(default_factory=list)
    """Labels of the numbered rows: histogram buckets, or times in a series."""
    offsets_total: float = 0
    whole_ms: set[str] = field(default_factory=set)
    """Which figures were printed in milliseconds."""
    beyond_buckets: list[float] = field(default_factory=list)
    """The ranks of the percentiles that go-ycsb could not give."""

    @property
    def samples(self) -> int:
        return int(self.figures.get("Operations", 0))

    @property
    def bucketed(self) -> bool:
        has_histogram_rows = "overflow" in self.figures or "LatencyVariance" in self.figures
        return has_histogram_rows or "percentiles" in self.whole_ms

    @property
    def is_series(self) -> bool:
        return bool(self.offsets) and not self.percentiles and not self.bucketed


@dataclass
class Printed:
    """What one run printed."""

    openings: set[str] = field(default_factory=set)
    version: str | None = None
    properties: dict[str, str] = field(default_factory=dict)
    status: list[StatusRow] = field(default_factory=list)
    overall: dict[str, float] = field(default_factory=dict)
    blocks: dict[str, Block] = field(default_factory=dict)
    go: bool = False
    go_names: set[str] = field(default_factory=set)
    go_takes_s: float = 0
    cpp_phase: PhaseKind | None = None
    """Known once YCSB-cpp has printed a total."""
    last_status_line: str = ""
    workload_file: str | None = None
    time_limited: bool = False
    start_error: str | None = None
    exception: str | None = None
    damage: str | None = None
    cut: bool = False
    unended: tuple[str, float] | None = None
    """The kind and value of the last row, when no line end vouches for its last digit."""

    @property
    def summarised(self) -> bool:
        return bool(self.overall or self.blocks)

    @property
    def started(self) -> bool:
        began = "Starting test." in self.openings and not self.start_error
        return began or self.go or self.summarised or bool(self.status)


class Scanner:
    def __init__(self) -> None:
        self.run = Printed()
        self.runs = [self.run]
        self.number = 0
        # An exception that is named in the middle of a line was thrown only if its stack follows.
        self.mentioned: tuple[int, str] | None = None
        self.json: dict[str, str] | None = None

    def feed(self, lines: Iterable[str]) -> None:
        line = ""
        for self.number, line in unwrap(lines):
            if (status := " sec: " in line and _STATUS.search(line)) and "[OVERALL]" not in line:
                self._status(*status.groups())
                self.run.last_status_line = line
            else:
                self._line(line)
        if self.run.summarised and _PART_OF_ROW.fullmatch(line.strip()):
            self.run.cut = True

    def _next_run(self) -> None:
        if len(self.runs) == MAX_RUNS:
            raise Refusal(f"The log holds more than the limit of {MAX_RUNS} runs.")
        self.run, self.json = Printed(), None
        self.runs.append(self.run)

    def _block(self, name: str) -> Block:
        if name not in self.run.blocks:
            if len(self.run.blocks) == MAX_BLOCKS:
                limit = f"the limit of {MAX_BLOCKS} kinds of operation"
                raise Refusal(f"A summary holds more than {limit}.")
            self.run.blocks[name] = Block()
        return self.run.blocks[name]

    def _block_of(self, name: str, fields: dict[str, float], rank: str) -> Block:
        """From one row of go-ycsb or YCSB-cpp. `rank` matches the label of a percentile."""
        block, ranks = self._block(name), filter(None, map(re.compile(rank).fullmatch, fields))
        block.figures = {its: fields[own] for own, its in _JAVAS_NAMES.items() if own in fields}
        block.percentiles = {float(label[1]): fields[label[0]] for label in ranks}
        return block

    def _damaged(self, text: str) -> None:
        self.run.damage = self.run.damage or f"Line {self.number}: {mask_text(text)}"

    def _line(self, line: str) -> None:
        if self.json is not None or ('"' in line and _JSON_KEY.search(line)):
            self._json(line)
        if "]" in line and (rows := _ROW.findall(line)):
            for name, label, text in rows:
                row = self._row(name, label.strip(), text.strip().rstrip(",;\t"))
            self.run.unended = None if line[-1].isspace() else row
            return
        line = line[:65536].strip()
        if opening := _OPENING.search(line):
            self._opening(opening[0], line[opening.end() :])
        elif "Takes(s): " in line and (go_row := _GO_ROW.search(line)):
            self._go_row(go_row[1], go_row[2])
        elif "Run finished, takes " in line:
            if self.run.summarised:
                self._next_run()
            self.run.go = True
            self.run.overall["RunTime"] = _go_duration_ms(line.partition(" takes ")[2][:60])
        elif self.run.go and (setting := _GO_PROPERTY.search(line[:1000])):
            self.run.properties[setting[1]] = setting[2]
        elif "): " in line and (total := _CPP_TOTAL.search(line)):
            phase: PhaseKind = "load" if total["phase"] == "Load" else "run"
            self._cpp_total(phase, total["name"], total["value"])
        elif "Maximum execution time specified" in line:
            self.run.time_limited = True
        elif thrown := ("Exception" in line or "Error" in line) and _EXCEPTION.search(line[:1000]):
            self.mentioned = self.number, thrown[1]
            if thrown.start() == 0:
                self._thrown("Java", thrown[1])
        elif self.mentioned and self.mentioned[0] == self.number - 1 and _STACK_FRAME.search(line):
            self._thrown("Java", self.mentioned[1])
        elif line.startswith(_CPP_EXCEPTION):
            self._thrown("YCSB-cpp", line.removeprefix(_CPP_EXCEPTION))

    def _thrown(self, reporter: str, text: str) -> None:
        exception = mask_text(text[:1000])[:200].rstrip(".")
        self.run.exception = self.run.exception or f"{reporter} reported {exception}."

    def _opening(self, opening: str, rest: str) -> None:
        # Versions differ in these lines' order and stream, but print each only once.
        if self.run.summarised or opening in self.run.openings:
            self._next_run()
        run = self.run
        run.openings.add(opening)
        if opening == "Command line:":
            run.properties.update(_command_line(rest))
            named = re.search(r"\s-P (\S+)", rest)
            run.workload_file = named[1] if named else None
        elif opening == "YCSB Client ":
            run.version = rest.partition(" ")[0][:40]
        elif "properties *" in opening:
            run.go = True
        elif not opening.endswith("."):
            run.start_error = mask_text(opening + rest[:1000])[:200]

    def _status(self, seconds_text: str, done_text: str, rate_text: str | None) -> None:
        if self.run.cpp_phase:
            self._next_run()
        seconds, done, status = int(seconds_text), int(done_text), self.run.status
        moved_on = status and (done, seconds) > (status[-1][1], status[-1][0])
        if not moved_on:
            # With a time series, each status line goes to both streams.
            at = bisect_left(status, (done, seconds), key=lambda row: (row[1], row[0]))
            repeated = at < len(status) and status[at][:2] == (seconds, done)
            if repeated and (not self.run.summarised or at == len(status) - 1):
                return
            if self.run.summarised or (status and done < status[-1][1]):
                self._next_run()
        try:
            rate = float((rate_text or "").replace(",", "."))
        except ValueError:
            rate = math.nan
        self.run.status.append((seconds, done, rate if 0 <= rate < math.inf else None))

    def _json(self, line: str) -> None:
        """Both exporters print flat objects, which are picked out of whatever surrounds them."""
        for token in _JSON.finditer(line):
            fields = self.json or {}
            if token[1]:
                fields[token[1]] = token[2].strip()
            elif token[0] == "}":
                if len(fields) == 3:
                    self._row(fields["metric"], fields["measurement"], fields["value"])
                fields = {}
            self.json = fields
            self.run.cut = self.run.summarised and token[0] != "}"

    def _row(self, name: str, label: str, text: str) -> tuple[str, float] | None:
        match = _LABEL.fullmatch(label)
        if not match or (name == "OVERALL") != (match["name"] in ("RunTime", "Throughput")):
            return None
        kind = (match["name"] or match.lastgroup or "").removeprefix("Total ")
        if kind == "RunTime" and self.run.summarised:
            self._next_run()
        value = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None
        is_count = kind in ("Operations", "code", "overflow")
        if value is None or (is_count and not (value >= 0 and value.is_integer())):
            problem = "which is not a number as YCSB prints it"
            self._damaged(f"[{name}] {label} is '{text[:40]}', {problem}.")
            return None
        if name == "OVERALL":
            self.run.overall[kind] = value
            return kind, value
        block = self._block(name)
        if kind == "offset":
            block.offsets.append(int(label))
            block.offsets_total += value
            return kind, value
        table: dict[Any, float] = block.figures
        key: str | float = kind
        if match["rank"]:
            table, key, kind = block.percentiles, float(match["rank"]), "percentiles"
        elif match["code"]:
            table, key = block.returns, "OK" if match["code"] == "0" else match["code"]
        unit = match["unit"] or match["in"] or "us"
        if unit not in _MICROSECONDS:
            self._damaged(f"[{name}] {label} has an unknown unit.")
            return None
        if unit == "ms" and value.is_integer():
            block.whole_ms.add(kind)
        value *= _MICROSECONDS[unit]
        if key in table and table[key] != value and not math.isnan(value):
            remedy = "Give each client a file of its own."
            self._damaged(f"[{name}] {label} appears twice in one summary. {remedy}")
        table[key] = value
        return kind, value

    def _go_row(self, name: str, text: str) -> None:
        if name in self.run.blocks:
            self._next_run()
        run = self.run
        run.go = True
        run.go_names.add(name)
        if not run.overall:
            return  # progress rows look like final ones, but come before "Run finished"
        fields = {label: float(n) for label, n in _GO_FIELD.findall(text)}
        block = self._block_of(name, fields, rank=r"(\d+(\.\d+)?)th")
        ranks = block.percentiles
        if 50 not in ranks and fields.get("Max", 0) >= GO_LAST_BUCKET_US:
            block.beyond_buckets = [rank for rank, value in ranks.items() if not value]
            block.percentiles = {rank: value for rank, value in ranks.items() if value}
        run.go_takes_s = max(run.go_takes_s, fields.get("Takes", 0))
        if not text[-1].isdigit() or not (99.99 in ranks or list(ranks) == [95, 99]):
            run.cut = True

    def _cpp_total(self, phase: PhaseKind, name: str, text: str) -> None:
        kinds = {"runtime": "RunTime", "operations": "Operations", "throughput": "Throughput"}
        kind = kinds[name.partition("(")[0]]
        if self.run.summarised and (kind == "RunTime" or phase != self.run.cpp_phase):
            self._next_run()
        self.run.cpp_phase = phase
        if not re.fullmatch(r"\d{1,19}(\.\d+)?(e[+-]\d\d)?", text):
            self._damaged(f"{name} is '{text[:40]}', which is not a number as YCSB-cpp prints it.")
        elif kind == "RunTime":
            self.run.overall[kind] = round(1000 * float(text), 9)
            for operation, row in CPP_ROW.findall(self.run.last_status_line):
                fields = {label: float(n) for label, n in re.findall(r"(\S+)=(\S+)", row)}
                self._block_of(operation, fields, rank=r"(\d\d(\.\d+)?)")
        else:
            self.run.overall[kind] = float(text)


def _go_duration_ms(text: str) -> float:
    parts = re.findall(r"(\d{1,12}(?:\.\d+)?)(ms|µs|ns|h|m|s)", text)
    return round(sum(float(n) * _GO_UNITS_MS[unit] for n, unit in parts), 6)


def _command_line(text: str) -> dict[str, str]:
    """YCSB echoes its arguments without quotes, so a value runs up to the next flag."""
    properties = {}
    for argument in _FLAG.split(text):
        flag, _, value = argument.partition(" ")
        if flag == "p":
            key, _, value = value.partition("=")
            properties[key.strip()] = value.strip()
        elif flag in _FLAG_KEYS:
            properties[_FLAG_KEYS[flag]] = value.strip()
        elif flag in ("t", "load"):
            properties["dotransactions"] = str(flag == "t").lower()
    return properties
