"""Charts each of a study's loads over time, against what was published of it."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from ycsb_testbed.analysis.compare.claims import Claim
from ycsb_testbed.analysis.compare.groups import Repeats, mean, typical
from ycsb_testbed.analysis.compare.published import PUBLISHED_RATE, usable
from ycsb_testbed.analysis.figures.catalog import THROUGHPUT
from ycsb_testbed.analysis.render.charts import Line, Plot
from ycsb_testbed.analysis.render.document import style_of
from ycsb_testbed.analysis.render.timelines import over_time
from ycsb_testbed.analysis.results import Results

_OVER_TIME = ("speed", "steadiness", "settle", "rate-kept")


def _published_rates(results: Results, experiment: str) -> dict[str, tuple[str, float]]:
    """By system, a legend and a rate."""
    legend = "Published mean of {0.published_system} ({0.published_disk})"
    return {
        figure.system: (legend.format(figure), figure.published)
        for figure in results.published
        if (figure.experiment, figure.phase, figure.figure) == (experiment, "load", PUBLISHED_RATE)
    }


def _claimed_rate(claims: list[Claim], first: Repeats) -> Iterator[tuple[str, float]]:
    """The second system's, by the published ratio to what the first did here."""
    for claim in claims:
        if claim.measure == "speed" and claim.published and (rate := mean(first, THROUGHPUT)):
            bound = "under " * claim.at_least
            legend = f"Claimed: {bound}the mean of {first[0].system.title} / {claim.published:g}"
            yield legend, rate / claim.published


def _chart(
    results: Results, experiment: str, claims: list[Claim], pair: list[str], buckets: int
) -> Iterator[Plot]:
    sides = {name: usable(results.compared, experiment, "load", name) for name in pair}
    if not all(sides.values()):
        return
    levels = _published_rates(results, experiment)
    for claimed in _claimed_rate(claims, sides[pair[0]]):
        levels.setdefault(pair[1], claimed)
    note = " ".join(f"\u201c{claim.statement}\u201d Here: {claim.verdict}." for claim in claims)
    shown = list(map(typical, sides.values()))
    disk = ", on a modelled hard disk" if shown[0].phase.settings.disk_model else ""
    for plot in over_time(shown, buckets, brief=True):
        if plot.title == "Throughput":
            across, lines = np.array([0, plot.x.end]), list(plot.lines)
            for name, repeats in sides.items():
                if name in levels:
                    legend, rate = levels[name]
                    lines.append(
                        Line(legend, style_of(repeats[0]).dotted, across, np.full(2, rate))
                    )
            title = f"{experiment}: the load against the claims{disk}"
            yield dataclasses.replace(plot, title=title, lines=lines, note=note)


def claimed_loads(results: Results, buckets: int) -> Iterator[Plot]:
    """A sweep has charts of its own."""
    judged = {claim.id: claim for claim in results.claims}
    for experiment in results.manifest.study["experiments"] if results.manifest.study else []:
        claims = [
            judged[f"{experiment['name']}/{name}"]
            for name, claim in experiment["claims"].items()
            if claim["phase"] == "load"
            and claim["measure"] in _OVER_TIME
            and not experiment["sweep"]
        ]
        pairs = (tuple(claim.system_pair or ()) for claim in claims)
        for pair in dict.fromkeys(pair for pair in pairs if len(pair) == 2):
            about = [
                claim for claim in claims if claim.system_pair in ([*pair], [pair[0]], [pair[1]])
            ]
            yield from _chart(results, experiment["name"], about, list(pair), buckets)
