"""Whether each figure levels off as a database ages: as a table, in sentences and as JSON."""

from collections.abc import Iterator

from ycsb_testbed.analysis.compare.ageing import FIGURES, Life, Trend
from ycsb_testbed.analysis.compare.groups import label_of, name_of
from ycsb_testbed.analysis.figures.catalog import Figure
from ycsb_testbed.analysis.figures.phase_summary import Json
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.model.units import ABSENT
from ycsb_testbed.model.wording import listed

_NAMES = dict(zip(FIGURES, ("size", "rate", "p99", "write amplification"), strict=True))


def ageing_title(lives: list[Life]) -> str:
    first = lives[0].steps[0][0].phase
    times = max(life.turnovers[-1] for life in lives)
    what = f"Ageing of {first.records:,} records, turned over {times:.2g} times"
    return ", ".join([*first.place, what])


def _cell(figure: Figure, trend: Trend | None) -> str:
    if not trend:
        return ABSENT
    if trend.verdict == "level":
        return f"level at {figure.words(trend.mean)}"
    if trend.verdict == "unclear":
        return f"unclear, about {figure.words(trend.mean)}"
    return f"{trend.verdict}, {trend.change:+.0%}"


def ageing_table(lives: list[Life]) -> Table:
    rows = [
        [label_of(life.measurements), *(_cell(each, life.trend(each)) for each in FIGURES)]
        for life in lives
    ]
    headings = [
        "Over the second half",
        *(name.replace("amplification", "amp.") for name in _NAMES.values()),
    ]
    return Table(ageing_title(lives), headings, rows)


def _sentence(life: Life) -> str:
    trends = {name: trend for figure, name in _NAMES.items() if (trend := life.trend(figure))}
    level = [name for name, trend in trends.items() if trend.verdict == "level"]
    unclear = [name for name, trend in trends.items() if trend.verdict == "unclear"]
    parts = [f"{listed(level)} level{'s' * (len(level) == 1)} off"] if level else []
    parts += [
        f"{name} is still {trend.verdict} ({trend.change:+.0%} over the second half)"
        for name, trend in trends.items()
        if name not in level + unclear
    ]
    parts += [f"the runs differ too much to tell for {listed(unclear)}"] if unclear else []
    return f"{name_of(life.measurements)}: {'; '.join(parts)}."


def ageing_sentences(lives: list[Life]) -> list[str]:
    return list(map(_sentence, lives))


def ageing_json(lives: list[Life]) -> Iterator[Json]:
    for life in lives:
        for figure in FIGURES:
            curve, trend = life.curve(figure), life.trend(figure)
            yield {
                "group": ageing_title(lives),
                "system": life.steps[0][0].phase.system,
                "figure": figure.key,
                "turnovers": list(curve),
                "values": [sum(repeats) / len(repeats) for repeats in curve.values()],
                "trend": trend.verdict if trend else None,
                "change": trend.change if trend else None,
                "interval": list(trend.interval) if trend else None,
            }
