"""The rates that earlier experiments reached on the same hosts, for estimates."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, cast

from ycsb_testbed.collect.protocol import HostFacts
from ycsb_testbed.collect.storage import read_json
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, Phase, phase_folder, read_manifest
from ycsb_testbed.model.units import printable
from ycsb_testbed.planning.durations import Pace, forecast, likeness, overflow
from ycsb_testbed.planning.request import LATEST
from ycsb_testbed.running import controller_state
from ycsb_testbed.ycsb.log import read_ycsb_log

_NEWEST_FOLDERS = 20
_TYPICAL_OPS_S = 10_000  # to rank a count among time limits
_OF_THE_MACHINE = ("hostname", "cpu", "cores")
# A folder may be damaged, or somebody else's, and an estimate is no reason to refuse a plan.
_UNREADABLE = (Refusal, OSError, ValueError, LookupError, TypeError, ArithmeticError)


class _Measured(NamedTuple):
    folder: Path
    manifest: Manifest
    phase: Phase

    @property
    def setup(self) -> HostFacts:
        return cast(HostFacts, self.phase.setup[self.manifest.hosts[0].name])

    def pace(self) -> Pace | None:
        """None unless it ran to its end without a failure."""
        files, hosts = phase_folder(self.folder, self.phase), self.manifest.hosts
        with contextlib.suppress(*_UNREADABLE):
            records = [read_json(files / host.name / "record.json") for host in hosts]
            logs = [
                read_ycsb_log(files / host.name / "ycsb.out")["runs"][0]
                for host in self.manifest.ycsb_hosts(self.phase)
            ]
            if any(record["cause"] for record in records) or any(
                entry["failed"] for log in logs for entry in log["operations"].values()
            ):
                return None
            rate = sum(log["throughput_ops_s"] or 0 for log in logs)
            runtime_s = max(log["runtime_ms"] or 0 for log in logs) / 1000
            marks, window_s = records[0]["marks"], records[0].get("settle", {}).get("window_s", 0)
            settling_s = marks.get("settled", marks["end"])["time"] - marks["end"]["time"]
            source = f"measured on {self.phase.records:,} records in {printable(self.folder.name)}"
            share = max(settling_s - window_s, 0) / runtime_s
            return Pace(rate, share, source, self.phase.records) if 0 < rate < math.inf else None
        return None


def _folders(results: Path | None) -> list[Path]:
    """The newest first, from where this user keeps results."""
    places = {each.parent for each in (LATEST, results, controller_state.last_results()) if each}
    changed = {}
    for manifest in (found for place in places for found in place.glob("*/manifest.json")):
        with contextlib.suppress(OSError):
            changed[manifest.parent.resolve()] = manifest.stat().st_mtime
    return sorted(changed, key=changed.__getitem__, reverse=True)[:_NEWEST_FOLDERS]


def _on_these_hosts(folder: Path, now: Manifest, survey: HostFacts) -> Iterator[_Measured]:
    then = read_manifest(folder)
    if [host.name for host in then.hosts] != [host.name for host in now.hosts]:
        return
    for phase in reversed(then.in_state("collected")):
        if phase.is_compared and phase.records and now.hosts[0].name in phase.setup:
            setup = (measured := _Measured(folder, then, phase)).setup
            same_folder = then.hosts[0].workdir == now.hosts[0].workdir
            same_disk = setup["device"] == survey["device"] or (
                same_folder and phase.settings.own_disk
            )
            if same_disk and all(setup.get(key) == survey.get(key) for key in _OF_THE_MACHINE):
                yield measured


class EarlierResults:
    """A `durations.Earlier`."""

    def __init__(self, manifest: Manifest, survey: HostFacts, results: Path | None) -> None:
        self._manifest, self._survey = manifest, survey
        self._alike: dict[str, list[tuple[float, _Measured]]] = {}
        self._answers: dict[object, tuple[Pace, bool] | None] = {}
        for folder in _folders(results):
            with contextlib.suppress(*_UNREADABLE):
                for each in _on_these_hosts(folder, manifest, survey):
                    alike = self._alike.setdefault(repr(likeness(each.manifest, each.phase)), [])
                    alike.append((overflow(each.manifest, each.phase, each.setup), each))

    def __call__(self, phase: Phase) -> tuple[Pace, bool] | None:
        key = repr(likeness(self._manifest, phase)), overflow(self._manifest, phase, self._survey)
        if key not in self._answers:
            self._answers[key] = self._nearest(*key)
        return self._answers[key]

    def _nearest(self, like: str, wanted: float) -> tuple[Pace, bool] | None:
        def distance(candidate: tuple[float, _Measured]) -> tuple[bool, float, float]:
            """Of equals, the longest comes first, and then the newest."""
            its, phase = candidate[0], candidate[1].phase
            length = phase.time_limit_s or (phase.operations or 0) / _TYPICAL_OPS_S
            return (its < 1) != (wanted < 1), max(its, wanted) / min(its, wanted), -length

        for its_overflow, measured in sorted(self._alike.get(like, []), key=distance):
            if pace := measured.pace():
                return pace, its_overflow < 1
        return None


def learn_from(results: Path, manifest: Manifest, done: Phase) -> None:
    """The plan's phases that repeat this one are now expected to take as long."""
    measured = _Measured(results, manifest, done)
    repeats = [
        phase
        for phase in manifest.in_state("planned")
        if (phase.system, phase.records, phase.memory) == (done.system, done.records, done.memory)
        and not phase.until  # rounds go by their budget
        and likeness(manifest, phase) == likeness(manifest, done)
    ]
    if repeats and done.is_compared and done.setup and (pace := measured.pace()):
        found = pace, overflow(manifest, done, measured.setup) < 1
        forecast(manifest, repeats, measured.setup, lambda _: found)
