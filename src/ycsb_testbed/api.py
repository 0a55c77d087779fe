"""Results as pandas frames: the package's stable Python interface. See docs/reports.md."""

import itertools
from collections.abc import Iterator
from dataclasses import asdict
from operator import attrgetter
from pathlib import Path

import pandas as pd

from ycsb_testbed.analysis.compare.groups import Group, ratio
from ycsb_testbed.analysis.figures.catalog import READ_BYTES, SERVER_CPU, WRITE_BYTES
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.analysis.wording.records import claim_row
from ycsb_testbed.model.errors import Refusal, unknown

__all__ = ["Experiment", "Refusal"]

# A column of the timeline is known only where this figure of the summary is.
_TOTALS = {
    "cpu_cores": SERVER_CPU,
    "rss_bytes": SERVER_CPU,
    "read_bytes_s": READ_BYTES,
    "write_bytes_s": WRITE_BYTES,
}
_RATIO_COLUMNS = ["group", "system", "over", "ratio", "interval_low", "interval_high", "suspect"]


def _ratio_rows(group: Group, figure: str) -> Iterator[list[object]]:
    for (system, top), (over, bottom) in itertools.permutations(group.usable.items(), 2):
        if (
            "cpu" in figure
            and top[0].placement.shares_ycsbs_jvm != bottom[0].placement.shares_ycsbs_jvm
        ):
            continue  # only one of them includes the client
        if found := ratio(top, bottom, attrgetter(figure), comparisons=group.comparisons):
            suspect = any(measured.summary.verdict == "suspect" for measured in [*top, *bottom])
            low, high = found.interval or (None, None)
            yield [group.title, system, over, found.value, low, high, suspect]


class Experiment:
    """A results folder. An unknown value is missing (`pd.isna`), never 0."""

    def __init__(self, folder: Path | str) -> None:
        self._results = open_results(folder)

    def phases(self, *, invalid: bool = False) -> pd.DataFrame:
        """One row for each phase, with the CSV summary's columns. Invalid ones only on request."""
        frame = pd.DataFrame(self._results.rows)
        if invalid or frame.empty:
            return frame
        return frame[frame["verdict"] != "invalid"].reset_index(drop=True)

    def claims(self) -> pd.DataFrame:
        """One row for each published claim of a study."""
        return pd.DataFrame(map(claim_row, self._results.claims))

    def ratios(self, figure: str = "goodput_ops_s") -> pd.DataFrame:
        """Each system over each other that measured the same thing, with the 95% interval."""
        summaries = [asdict(measured.summary) for measured in self._results.measurements]
        fields = [field for summary in summaries for field in summary.items()]
        numeric = {name for name, value in fields if isinstance(value, int | float | None)}
        if numeric and figure not in numeric:
            raise Refusal(unknown("figure", figure, numeric))
        rows = [row for group in self._results.groups for row in _ratio_rows(group, figure)]
        frame = pd.DataFrame(rows, columns=_RATIO_COLUMNS)
        return frame.astype({"interval_low": float, "interval_high": float})

    def timeline(self, phase_id: str) -> pd.DataFrame:
        """Throughput and the servers' resources in each second. `time_s` is the second's end."""
        measured = self._measured(phase_id)
        frame = pd.concat([measured.throughput, measured.resources], axis="columns").sort_index()
        if measured.phase.state == "collected" and measured.summary.verdict != "invalid":
            for column, total in _TOTALS.items():
                if total(measured.summary) is None:
                    frame[column] = float("nan")
        return frame

    def latencies(self, phase_id: str) -> pd.DataFrame:
        """One row for each operation, client and logged interval.

        `start` is in seconds since the phase began.
        """
        measured = self._measured(phase_id)
        began = measured.began or 0
        frames = [
            histogram.intervals.assign(operation=name, start=histogram.intervals["start"] - began)
            for name, histogram in measured.histograms.items()
        ]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()

    def _measured(self, phase_id: str) -> Measurement:
        by_id = {measured.phase.id: measured for measured in self._results.measurements}
        if phase_id not in by_id:
            raise Refusal(unknown("phase", phase_id, by_id))
        return by_id[phase_id]
