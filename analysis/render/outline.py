"""Puts a report together: the answer first, then its evidence."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from ycsb_testbed.analysis.compare.groups import Group, typical
from ycsb_testbed.analysis.compare.memory import regimes
from ycsb_testbed.analysis.compare.sweeps import find_sweeps
from ycsb_testbed.analysis.figures.phase_summary import Verdict
from ycsb_testbed.analysis.render import published, questions, setup, timelines
from ycsb_testbed.analysis.render.document import Block, Items, Notice, Section
from ycsb_testbed.analysis.render.evidence import evidence
from ycsb_testbed.analysis.render.flames import flame_graphs
from ycsb_testbed.analysis.render.predictions import predicted
from ycsb_testbed.analysis.render.sweeps import sweep_blocks, sweep_figures
from ycsb_testbed.analysis.results import Results
from ycsb_testbed.analysis.wording.departures import opens_with_scale
from ycsb_testbed.analysis.wording.group import answer_of, group_answer
from ycsb_testbed.analysis.wording.notes import IMPORTED_NOTE, KVNODE_NOTE, LAYOUT_NOTE
from ycsb_testbed.analysis.wording.scaling import scales_in_words

# These keep the page of a study with hundreds of phases small enough to open on a phone.
_MOST_OPEN, _MOST_ANSWERS, _MOST_CHARTED = 4, 12, 40
_BUCKETS_IN_ALL, _FEWEST_BUCKETS, _MOST_BUCKETS = 4000, 30, 400
_DOUBTFUL: tuple[Verdict, ...] = ("invalid", "suspect")
_UNCHARTED = (
    f"Only {_MOST_CHARTED} sections have charts. The Python API gives every phase's series."
)


def _prominent_notes(results: Results) -> list[str]:
    """kvnode can pass for HyperDex only beside it, or in a study that was made with it."""
    manifest = results.manifest
    names = [name for pair in manifest.study["pairs"] for name in pair] if manifest.study else []
    names += [system.name for system in manifest.systems.values()]
    near_hyperdex = any("hyperdex" in name for name in names)
    wanted = [IMPORTED_NOTE, LAYOUT_NOTE, *[KVNODE_NOTE] * near_hyperdex]
    return [note for note in results.notes if note in wanted]


def _notices(results: Results) -> Iterator[Notice]:
    said = results.departures[:1] + _prominent_notes(results)
    if (scales := scales_in_words(results.manifest)) and not opens_with_scale(results.manifest):
        said.append(f"This is a miniature, at {scales}.")
    if said:
        yield Notice(" ".join(said))
    counts = Counter(measured.summary.verdict for measured in results.measurements)
    doubts = [f"{counts[verdict]} {verdict}" for verdict in _DOUBTFUL if counts[verdict]]
    doubts += [f"{len(results.unfinished)} not yet measured"] * bool(results.unfinished)
    if doubts:
        yield Notice(f"Of the {len(results.manifest.phases)} phases: {', '.join(doubts)}.")


def _answer(results: Results, answers: list[list[Block]]) -> Section:
    blocks: list[Block] = [*_notices(results), *chain(*answers[:_MOST_ANSWERS])]
    if not answers:
        blocks.append("No phase has been collected yet.")
    if more := answers[_MOST_ANSWERS:]:
        blocks.append(Section(f"{len(more)} more answers", [*chain(*more)], folded=True))
    blocks += published.claims_answer(results)
    if notes := [note for note in results.notes if note not in _prominent_notes(results)]:
        blocks.append(Items(notes))
    return Section("The answer", blocks)


def _title(results: Results) -> str:
    titles = list(map(results.manifest.title_of, results.manifest.systems))
    named = " against ".join(titles) if 0 < len(titles) < 3 else f"{len(titles)} systems"
    study = results.manifest.study
    return f"{named}: {study['title']}" if study and study["title"] else f"{named} under YCSB"


def _chart_of_one_system(group: Group, buckets: int) -> list[Block]:
    """With nothing to compare, its rate over time, or the latency tail of a very short phase."""
    shown = list(map(typical, group.usable.values()))
    if len(shown) != 1:
        return []
    charts: list[Block] = [*timelines.over_time(shown, buckets, brief=True)]
    return (charts or [*timelines.tails(shown)])[:1]


def outline(results: Results) -> Section:
    groups, sweeps = results.groups, find_sweeps(results.groups)
    swept = {group for sweep in sweeps for group in sweep.points.values()}
    charted = sorted(groups, key=swept.__contains__)[:_MOST_CHARTED]
    lines = sum(len(group.systems) for group in charted)
    buckets = max(min(_BUCKETS_IN_ALL // max(lines, 1), _MOST_BUCKETS), _FEWEST_BUCKETS)
    study = results.manifest.study
    note = "An analogue under YCSB, not a reproduction." if study and study["analogue"] else ""
    answers = list(questions.answers(results))
    answers += [[answer_of(sweep), *sweep_figures(sweep, note)] for sweep in sweeps]
    details = []
    for group in groups:
        found = group_answer(group)
        folded = group in swept or len(groups) > _MOST_OPEN
        blocks: list[Block] = [replace(found, topic="")] if folded else []
        blocks += evidence(group, buckets if group in charted else 0)
        if group not in charted:
            blocks.append(_UNCHARTED)
        details.append(Section(group.title, blocks, folded))
        if group not in swept:
            chart = [] if folded else _chart_of_one_system(group, buckets)
            answers.append([replace(found, sentences=[*found.sentences, *regimes(group)]), *chart])
    of_sweeps = [Section(each.title, list(sweep_blocks(each, buckets, note))) for each in sweeps]
    full_size = Section(
        "Predictions for the full size", [*predicted(groups)], len(groups) > _MOST_OPEN
    )
    return Section(
        _title(results),
        [
            _answer(results, answers),
            *questions.details(results),
            *(section for section in (full_size, *of_sweeps) if section.blocks),
            *published.study_section(results, buckets),
            *details,
            *flame_graphs(results),
            setup.verdicts(results, buckets),
            setup.setup(results),
        ],
    )
