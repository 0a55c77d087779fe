"""Reads YCSB property files as people type them, and checks what YCSB will be given."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import javaproperties

from ycsb_testbed.collect.masking import is_secret
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.quantities import LARGEST_COUNT
from ycsb_testbed.ycsb.field_lengths import HISTOGRAM
from ycsb_testbed.ycsb.records import Outcome
from ycsb_testbed.ycsb.textfile import read_lines
from ycsb_testbed.ycsb.workload_keys import (
    CORE_KEYS,
    CORE_WORKLOAD,
    KNOWN_KEYS,
    LEAST_TARGET_PER_THREAD,
    OPERATIONS,
    OWN_OPERATIONS,
    YCSB_DEFAULTS,
    is_a_proportion,
    likely_meant,
    normalise,
)

LIMIT_MIB = 1
MAX_KEYS = 1000


@dataclass
class PropertyFile:
    properties: dict[str, str] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


@dataclass
class Checked:
    properties: dict[str, str]
    """What YCSB will be given. Secrets are not masked."""
    effective_mix: dict[str, float] | None = None
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @property
    def outcome(self) -> Outcome:
        return "reject" if self.errors else "warn" if self.warnings else "ok"

    @property
    def message(self) -> str | None:
        return "\n".join(self.errors + self.warnings) or None


def read_properties(path: Path) -> PropertyFile:
    text = "".join(read_lines(path, LIMIT_MIB))
    file = PropertyFile()
    line = 1
    try:
        for entry in javaproperties.parse(text):
            if isinstance(entry, javaproperties.KeyValue):
                _add_entry(file, entry, path, line)
            if len(file.properties) + len(file.warnings) > MAX_KEYS:
                limit = f"the limit of {MAX_KEYS} entries"
                raise Refusal(f"{path} has more than {limit}. Is it a workload file?")
            line += entry.source.count("\n")
    except javaproperties.InvalidUEscapeError as error:
        remedy = "In a path, write / or \\\\."
        raise Refusal(f"{path}, line {line}: \\u starts an escape in Java. {remedy}") from error
    if not file.properties:
        file.warnings.append(f"{path} sets no property, so YCSB's defaults apply.")
    return file


def _add_entry(file: PropertyFile, entry: javaproperties.KeyValue, path: Path, line: int) -> None:
    """Messages quote no text from the line but its key, since the rest may be a secret."""
    place, key, source = f"{path}, line {line}", entry.key.strip(), entry.source.strip()
    if source.startswith((";", "//")) or not source:
        return
    if "\ufffd" in source:
        raise Refusal(f"{place} is not UTF-8 text. Save the file as UTF-8.")
    has_separator = re.match(r"(\\.|[^\s=:\\])+\s*[=:]", source)
    if not has_separator and not (entry.value and (key in KNOWN_KEYS or "." in key.strip("."))):
        if re.search(r"\w\s*=", source):
            remedy = "Write key=value, or start a comment with #."
            raise Refusal(f"{place}: a key cannot hold a space. {remedy}")
        file.warnings.append(f"{place} is not key=value and is ignored. Start a comment with #.")
        return
    if any(rest.partition("=")[0].strip() in KNOWN_KEYS for rest in source.split("\n")[1:]):
        problem = f"the backslash at the end joins the next setting to {key}"
        raise Refusal(f"{place}: {problem}. Remove it.")
    if re.search(r"\\[^\n:=#! u]", source.replace("\\\\", "")):
        problem = f"a backslash in {key} is an escape, so the value is not what was typed"
        file.warnings.append(f"{place}: {problem}. Write / or \\\\.")
    if key in file.lines:
        problem = f"{key} is repeated from line {file.lines[key]}"
        file.warnings.append(f"{place}: {problem}. The last value wins.")
    file.properties[key], file.lines[key] = entry.value.strip(), line


def dump_properties(properties: Mapping[str, str]) -> str:
    """ASCII with escapes, because Java reads these files as Latin-1."""
    return javaproperties.dumps(properties, timestamp=False, sort_keys=True)


def check_properties(
    properties: Mapping[str, str],
    *,
    known: Iterable[str] = (),
    where: Mapping[str, str] = {},
    load_only: bool = False,
) -> Checked:
    """Checks a merged set. `known` names a binding's keys, and `where` each key's place."""
    check = _Check({key.strip(): value.strip() for key, value in properties.items()}, where)
    check.each_value(KNOWN_KEYS.union(known))
    check.mix(load_only)
    check.counts(load_only)
    check.combinations()
    check.target()
    return check.result


class _Check:
    def __init__(self, typed: dict[str, str], where: Mapping[str, str]) -> None:
        self.typed, self.where = typed, where
        mix = {key: value for key, value in YCSB_DEFAULTS.items() if is_a_proportion(key)}
        self.given = {"workload": CORE_WORKLOAD, **mix, **typed}
        self.result = Checked(self.given)
        self.refused: set[str] = set()

    def about(self, key: str, text: str) -> str:
        place = f"{self.where[key]}: " if key in self.where else ""
        value = self.typed.get(key, "")
        may_show_value = key in CORE_KEYS and key in self.typed and not is_secret(key, value)
        shown = f"{key}={value[:60]}" if may_show_value else key
        return f"{place}{shown[:120]} {text}"

    def refuse(self, key: str, text: str) -> None:
        self.refused.add(key)
        self.result.errors.append(self.about(key, text))

    def warn(self, key: str, text: str) -> None:
        self.result.warnings.append(self.about(key, text))

    def value(self, key: str) -> str:
        return self.given.get(key, YCSB_DEFAULTS.get(key, "0"))

    def sound(self, *keys: str) -> bool:
        return self.refused.isdisjoint(keys)

    def each_value(self, known: frozenset[str]) -> None:
        unknown = []
        for key, value in self.typed.items():
            if not is_secret(key, value) and re.match(r"[0-9.]+\s*#", value):
                problem = "has a # after the number, which YCSB reads as part of it."
                self.refuse(key, f"{problem} Move the comment above.")
            elif key in CORE_KEYS:
                try:
                    self.given[key] = normalise(key, value)
                except ValueError as error:
                    self.refuse(key, str(error))
            elif " #" in value:
                effect = "YCSB reads that as part of the value, not as a comment."
                self.warn(key, f"has a # in its value. {effect}")
            if key not in known:
                unknown.append(key)
        if self.sound("workload") and self.value("workload") != CORE_WORKLOAD:
            return  # another workload has keys of its own
        for key in unknown:
            meant = likely_meant(key, known)
            if is_a_proportion(key):
                hint = f"Did you mean {meant}?" if meant else f"There are {', '.join(OPERATIONS)}."
                self.refuse(key, f"names no operation, so the mix would be another. {hint}")
            # Bindings prefix their keys, as in redis.host: among those only a near miss is suspect.
            elif meant or "." not in key:
                hint = f" Did you mean {meant}?" if meant else ""
                effect = "it has no effect unless a binding reads it"
                self.warn(key, f"is not a key that YCSB knows, so {effect}.{hint}")

    def mix(self, load_only: bool) -> None:
        keys = {name: f"{name}proportion" for name in OPERATIONS}
        if not self.sound(*keys.values()):
            return
        proportions = {name: float(self.value(key)) for name, key in keys.items()}
        for name in OWN_OPERATIONS:
            if not proportions[name]:  # so that the workload equals one that leaves it out
                self.given.pop(keys[name], None)
        weights = {name: weight for name, weight in proportions.items() if weight > 0}
        total = math.fsum(weights.values())
        mix = {name: round(weight / total, 12) for name, weight in weights.items()}
        self.result.effective_mix = mix or None
        if load_only:
            return
        if not mix:
            effect = "a run would do nothing"
            self.refuse("readproportion", f"and every other proportion is 0, so {effect}.")
        elif not math.isclose(total, 1, abs_tol=1e-6):
            shares = ", ".join(f"{name} {100 * share:.4g}%" for name, share in mix.items())
            unset = "".join(
                f" {key} is not set, so it is {self.given[key]}."
                for name, key in keys.items()
                if name in mix and key not in self.typed
            )
            warning = f"The proportions sum to {total:g}, so the effective mix is {shares}."
            self.result.warnings.append(warning + unset)

    def counts(self, load_only: bool) -> None:
        if load_only:
            # The zipfian generator reads it even in a load.
            self.given.setdefault("operationcount", "0")
        for key in ("recordcount", "operationcount"):
            if key not in self.given:
                self.refuse(key, "is missing.")
        needed = ("recordcount", "operationcount", "insertstart", "insertcount", "threadcount")
        if not self.sound(*needed):
            return
        records, operations = int(self.value("recordcount")), int(self.value("operationcount"))
        start = int(self.value("insertstart"))
        inserts = int(self.given.get("insertcount", records))
        insert_share = (self.result.effective_mix or {}).get("insert", 0)
        new_keys = 0 if load_only else operations * insert_share
        wraps = f"takes key numbers past {LARGEST_COUNT}, where YCSB wraps them round."
        if not operations and not load_only:
            self.refuse("operationcount", "makes YCSB do nothing, even with maxexecutiontime.")
        elif start + inserts > LARGEST_COUNT:
            self.refuse("insertstart", wraps)
        elif start + inserts > records and "insertcount" not in self.given:
            effect = "without it YCSB loads keys past recordcount"
            self.refuse("insertstart", f"needs insertcount: {effect}.")
        elif start + inserts > records:
            self.refuse("insertcount", f"from insertstart {start} goes past recordcount {records}.")
        elif records + new_keys > LARGEST_COUNT:
            self.refuse("insertproportion", wraps)
        elif int(self.value("threadcount")) > (work := inserts if load_only else operations):
            effect = f"YCSB starts only {work} threads"
            self.warn("threadcount", f"is more than the {work} operations, so {effect}.")

    def combinations(self) -> None:
        lengths = self.value("fieldlengthdistribution")
        ranges = [("minscanlength", "maxscanlength")]
        if lengths in ("uniform", "zipfian", "pareto"):
            ranges.append(("minfieldlength", "fieldlength"))
        for least, most in ranges:
            if self.sound(least, most) and int(self.value(least)) > int(self.value(most)):
                self.refuse(least, f"is more than {most}, which is {self.value(most)}.")
        if lengths != "histogram" and HISTOGRAM in self.typed:
            self.warn(HISTOGRAM, "has no effect without fieldlengthdistribution=histogram.")
        if lengths != "constant" and self.value("dataintegrity") == "true":
            self.refuse("dataintegrity", "needs fieldlengthdistribution=constant.")
        if self.typed.get("workload", "").lower() == "core":
            self.warn("workload", f"is go-ycsb's name. YCSB is given {CORE_WORKLOAD}.")
        elif self.sound("workload") and self.value("workload") != CORE_WORKLOAD:
            self.warn("workload", "is not the core workload, so its own keys are not checked.")
        if self.value("measurementtype") == "histogram":
            effect = "rounds percentiles down to whole milliseconds"
            self.warn("measurementtype", f"{effect}. Use hdrhistogram.")

    def target(self) -> None:
        if not self.sound("target", "threadcount"):
            return
        target, threads = int(self.value("target")), int(self.value("threadcount"))
        least = math.ceil(threads * LEAST_TARGET_PER_THREAD)
        if 0 < target < least:
            self.refuse(
                "target",
                f"gives each of {threads} threads under {LEAST_TARGET_PER_THREAD:.3f} operations "
                "a second, where YCSB's timer overflows and can kill them. "
                f"Set a target of at least {least}, or use fewer threads.",
            )
