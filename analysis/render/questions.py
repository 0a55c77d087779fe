"""The report's sections on capacity and on crashes, with their charts."""

from collections.abc import Iterator

import numpy as np

from ycsb_testbed.analysis.compare.capacity import SearchResult
from ycsb_testbed.analysis.render.charts import Axis, Line, Plot, Style
from ycsb_testbed.analysis.render.document import Block, Items, Section, style_of
from ycsb_testbed.analysis.results import Results
from ycsb_testbed.analysis.wording.capacity import capacity_question
from ycsb_testbed.analysis.wording.trade_off import TradeOff, trade_offs
from ycsb_testbed.model.capacity_and_crash import CRASH_WORDS, CrashKind
from ycsb_testbed.model.limits import Limit
from ycsb_testbed.model.units import format_latency
from ycsb_testbed.model.wording import listed

_BLACK = Style(-1, is_guide=True)  # the last colour, and no system's number
_UNDOTTED = 4  # a line with fewer points gets dots
_STEPS = "A dot is a step. Where a rate was tried twice, it is the long one."


def _dots(name: str, style: Style, points: dict[float, float]) -> Line:
    x, y = np.array(sorted(points.items()), dtype=float).T
    return Line(name, style, x, y, spread=[(height, height) for height in y.tolist()])


def _curve(answer: SearchResult, limit: Limit) -> dict[float, float]:
    seen = [step for step in answer.steps if limit in step.latencies_us]
    return {step.outcome.step.target_ops_s or 0: max(step.latencies_us[limit], 1) for step in seen}


def _latency_against_rate(searches: list[SearchResult], limit: Limit) -> Iterator[Plot]:
    curves = {answer: curve for answer in searches if (curve := _curve(answer, limit))}
    if not curves:
        return
    most_us = float(limit.most_us)
    heights = [most_us, *(height for curve in curves.values() for height in curve.values())]
    lines = []
    for answer, curve in curves.items():
        style = style_of(answer.first)
        lines.append(_dots(answer.name, style, curve))
        if held := answer.held_ops_s:
            upright = np.full(_UNDOTTED, held), np.linspace(min(heights), max(heights), _UNDOTTED)
            lines.append(Line(f"{answer.name} holds {held:,} ops/s", style.dotted, *upright))
    across = np.linspace(0, max(max(curve) for curve in curves.values()), _UNDOTTED)
    level = np.full(_UNDOTTED, most_us)
    lines.append(Line(f"Limit: {format_latency(most_us)}", _BLACK, across, level))
    latency = Axis("intended latency", format_latency, "µs", log=True)
    yield Plot(f"{limit.figure} against rate", Axis("target, ops/s"), latency, lines, _STEPS)


def _losses_against_rate(levels: list[TradeOff], kind: CrashKind) -> Iterator[Plot]:
    systems: dict[str, tuple[Style, dict[float, float]]] = {}
    damaged = []
    for level in levels:
        if (lost := level.mean_lost(kind)) is not None:
            _, points = systems.setdefault(level.name, (style_of(level.runs[0]), {}))
            points[level.rate_ops_s] = lost
        if any(each.kind == kind and each.is_damaged for each in level.crashes):
            damaged.append(f"{level.name} ({level.promise})")
    note = "A dot is a level of durability."
    if damaged:
        note += f" Crashes that damaged the database are left out, for {listed(damaged)}."
    has_levels = len({level.promise for level in levels}) > 1
    if has_levels and any(any(points.values()) for _, points in systems.values()):
        lines = [_dots(name, style, points) for name, (style, points) in systems.items()]
        title = f"Writes lost in a {CRASH_WORDS[kind]}"
        yield Plot(title, Axis("throughput, ops/s"), Axis("mean of the crashes"), lines, note)


def sections(results: Results) -> Iterator[Section]:
    levels = trade_offs(results.measurements)
    if plots := [plot for kind in CRASH_WORDS for plot in _losses_against_rate(levels, kind)]:
        yield Section("Throughput against writes lost", [*plots])
    for searches in results.capacity:
        limits, question = searches[0].limits, capacity_question(searches)
        plots = [plot for limit in limits for plot in _latency_against_rate(searches, limit)]
        blocks: list[Block] = [Items(question.sentences), *plots, *question.evidence]
        yield Section(question.title, blocks)
