"""Results as pandas frames. This is the package's stable Python interface; docs/reports.md describes it."""

from pathlib import Path

import pandas as pd

from ycsb_testbed.analysis.comparisons.groups import ratio
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.analysis.summary import flat, flat_claim
from ycsb_testbed.model.errors import Refusal, unknown

__all__ = ["Experiment", "Refusal"]

# A column of the timeline is known only where this figure of the summary is.
_TOTALS = {
    "cpu_cores": "server_cpu_s",
    "rss_bytes": "server_cpu_s",
    "read_bytes_s": "read_bytes",
    "write_bytes_s": "write_bytes",
}


class Experiment:
    """A results folder. An unknown value is missing (`pd.isna`), never 0."""

    def __init__(self, folder: Path | str) -> None:
        self._results = open_results(folder)

    def phases(self, *, invalid: bool = False) -> pd.DataFrame:
        """One row for each phase, with the columns of the CSV summary. Invalid phases come only on request."""
        frame = pd.DataFrame(map(flat, self._results.phases))
        return frame if invalid or frame.empty else frame[frame["verdict"] != "invalid"].reset_index(drop=True)

    def claims(self) -> pd.DataFrame:
        """One row for each published claim of a study."""
        return pd.DataFrame(map(flat_claim, self._results.claims))

    def ratios(self, figure: str = "goodput_ops_s") -> pd.DataFrame:
        """Each system over each other one that measured the same thing, with the 95% interval across repeats."""
        numeric = {k for p in self._results.phases for k, v in p.items() if v is None or isinstance(v, int | float)}
        if numeric and figure not in numeric:
            raise Refusal(unknown("figure", figure, numeric))
        rows = []
        for group in self._results.groups:
            for system, top in group.usable.items():
                for over, bottom in group.usable.items():
                    unlike = "cpu" in figure and len({side[0].system.via == "in-process" for side in (top, bottom)}) > 1
                    if system != over and not unlike and (found := ratio(top, bottom, figure)):
                        suspect = any(measured.summary["verdict"] == "suspect" for measured in [*top, *bottom])
                        rows.append(
                            [group.title, system, over, found.value, *(found.interval or (None, None)), suspect]
                        )
        frame = pd.DataFrame(
            rows, columns=["group", "system", "over", "ratio", "interval_low", "interval_high", "suspect"]
        )
        return frame.astype({"interval_low": float, "interval_high": float})

    def timeline(self, phase_id: str) -> pd.DataFrame:
        """Throughput and the servers' resources in every second, indexed by `time_s`, the second's end."""
        measured = self._measured(phase_id)
        frame = pd.concat([measured.throughput, measured.resources], axis="columns").sort_index()
        if measured.phase.state == "collected" and measured.summary["verdict"] != "invalid":
            unknown_columns = [column for column, total in _TOTALS.items() if measured.summary[total] is None]
            frame[unknown_columns] = float("nan")
        return frame

    def latencies(self, phase_id: str) -> pd.DataFrame:
        """One row for each operation, client and logged interval. `start` is in seconds since the phase began."""
        measured = self._measured(phase_id)
        frames = [
            histogram.intervals.assign(operation=name, start=histogram.intervals["start"] - (measured.began or 0))
            for name, histogram in measured.histograms.items()
        ]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()

    def _measured(self, phase_id: str) -> Measurement:
        by_id = {measured.phase.id: measured for measured in self._results.measurements}
        if phase_id not in by_id:
            raise Refusal(unknown("phase", phase_id, by_id))
        return by_id[phase_id]
