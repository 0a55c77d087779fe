"""Puts a report together: the scoreboard first, and all else folded under it."""

from dataclasses import replace

from ycsb_testbed.analysis.compare.answers import sweep_facts
from ycsb_testbed.analysis.compare.groups import Group, typical
from ycsb_testbed.analysis.compare.leads import first_of_each_kind
from ycsb_testbed.analysis.render import published, questions, setup, timelines
from ycsb_testbed.analysis.render.charts import Bars, Plot
from ycsb_testbed.analysis.render.document import Block, Items, Notice, Section
from ycsb_testbed.analysis.render.evidence import evidence, rates_by_rank
from ycsb_testbed.analysis.render.flames import flame_graphs
from ycsb_testbed.analysis.render.opening import Opening
from ycsb_testbed.analysis.render.predictions import predicted
from ycsb_testbed.analysis.render.sweeps import sweep_blocks, sweep_figures
from ycsb_testbed.analysis.results import Results
from ycsb_testbed.analysis.wording.opening import said_once
from ycsb_testbed.analysis.wording.say import say

# These keep the page of a study with hundreds of phases small enough to open on a phone.
_MOST_CHARTED = 40
_BUCKETS_IN_ALL, _FEWEST_BUCKETS, _MOST_BUCKETS = 4000, 30, 400
_UNCHARTED = (
    f"Only {_MOST_CHARTED} sections have charts. The Python API gives every phase's series."
)


def _title(results: Results) -> str:
    titles = list(map(results.manifest.title_of, results.manifest.systems))
    named = " against ".join(titles) if 0 < len(titles) < 3 else f"{len(titles)} systems"
    study = results.manifest.study
    return f"{named}: {study['title']}" if study and study["title"] else f"{named} under YCSB"


def _charts_of(group: Group, buckets: int) -> list[Plot | Bars]:
    """One system's rate over time, or the latency tail of a very short phase, or else the rates."""
    shown = list(map(typical, group.usable.values()))
    if len(shown) != 1:
        return list(rates_by_rank(group))
    plots = [*timelines.over_time(shown, buckets, brief=True), *timelines.tails(shown)]
    return [replace(plot, title=f"{plot.title}: {group.title}") for plot in plots[:1]]


def _scoreboard(opening: Opening, leading: list[Section], buckets: int) -> Section:
    """With the first charts of the first two topics."""
    charts = [[b for _, b in each.walk() if isinstance(b, Plot | Bars)] for each in leading]
    charts += [_charts_of(group, buckets) for group in first_of_each_kind(opening.groups)]
    blocks: list[Block] = [Notice(opening.notice)] if opening.notice else []
    blocks += [*opening.tables[0], *opening.sentences, *map(Notice, opening.invalid)]
    return Section("Scoreboard", [*blocks, *[each[0] for each in charts if each][:2]])


def outline(results: Results) -> Section:
    opening, study = Opening(results), results.manifest.study
    swept = [group for group in results.groups if group not in opening.groups]
    groups = [*opening.groups, *swept]
    charted = groups[:_MOST_CHARTED]
    lines = sum(len(group.systems) for group in charted)
    buckets = max(min(_BUCKETS_IN_ALL // max(lines, 1), _MOST_BUCKETS), _FEWEST_BUCKETS)
    note = "An analogue under YCSB, not a reproduction." if study and study["analogue"] else ""
    leading = list(questions.sections(results))
    for sweep in opening.sweeps:
        blocks: list[Block] = [Items(list(map(say, sweep_facts(sweep))))]
        blocks += [*sweep_figures(sweep, note), *sweep_blocks(sweep, buckets, note)]
        leading.append(Section(sweep.title, blocks))
    details = []
    for group in groups:
        blocks = list(evidence(group, buckets if group in charted else 0))
        details.append(Section(group.title, blocks + [_UNCHARTED] * (group not in charted)))
    rest = [
        Section("The rest of the scoreboard", [*opening.tables[1]]),
        setup.cautions(results, said_once(opening.cautions), buckets),
        *leading,
        *details[: len(opening.groups)],
        Section("Predictions for the full size", [*predicted(groups)]),
        *published.study_section(results, buckets),
        *details[len(opening.groups) :],
        *flame_graphs(results),
        setup.setup(results),
    ]
    folded = [replace(section, folded=True) for section in rest if section.blocks]
    return Section(_title(results), [_scoreboard(opening, leading, buckets), *folded])
