"""Charts of a database's figures against how often its data has been replaced."""

from collections.abc import Iterator

import numpy as np

from ycsb_testbed.analysis.compare.ageing import FIGURES, Life
from ycsb_testbed.analysis.compare.cautions import figure_note
from ycsb_testbed.analysis.compare.groups import label_of
from ycsb_testbed.analysis.figures.catalog import Figure
from ycsb_testbed.analysis.render.charts import Axis, Line, Plot
from ycsb_testbed.analysis.render.document import style_of

_TURNOVER = Axis("Turnover: bytes written over bytes held")
_NOTE = "A dot is a run. Between two runs the system settles and restarts."
_UNITS = {"disk_bytes": "bytes", "p99_us": "µs"}


def _lines(lives: list[Life], figure: Figure) -> Iterator[Line]:
    for life in lives:
        if curve := life.curve(figure):
            runs, means = life.measurements, np.array(list(map(np.mean, curve.values())))
            spread = [(min(repeats), max(repeats)) for repeats in curve.values()]
            yield Line(
                label_of(runs), style_of(runs[0]), np.array(list(curve)), means, spread=spread
            )


def ageing_plots(lives: list[Life]) -> Iterator[Plot]:
    for figure in FIGURES:
        if lines := list(_lines(lives, figure)):
            axis = Axis(figure.label, figure.words, _UNITS.get(figure.key, ""))
            note = f"{_NOTE} {figure_note([life.measurements for life in lives], figure)}"
            yield Plot(
                f"{figure.label} as the data turns over", _TURNOVER, axis, lines, note.strip()
            )
