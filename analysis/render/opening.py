"""What the summary and the report open with: a screenful of tables, and three sentences at most."""

import functools
from collections import Counter
from collections.abc import Iterator
from typing import get_args

from ycsb_testbed.analysis.compare.cautions import answer_cautions, sweep_cautions
from ycsb_testbed.analysis.compare.claim_rules import ClaimVerdict
from ycsb_testbed.analysis.compare.groups import Group, Repeats
from ycsb_testbed.analysis.compare.leads import (
    first_of_each_kind,
    who_won,
    who_won_where,
    why_they_lost,
)
from ycsb_testbed.analysis.compare.predictions import doubts_about
from ycsb_testbed.analysis.compare.sides import Side
from ycsb_testbed.analysis.compare.sweeps import find_sweeps
from ycsb_testbed.analysis.facts import Fact
from ycsb_testbed.analysis.render.predictions import predictions_in_brief
from ycsb_testbed.analysis.render.scoreboard import scoreboard
from ycsb_testbed.analysis.render.sweeps import tables_of
from ycsb_testbed.analysis.render.tables import claims_table
from ycsb_testbed.analysis.results import Results
from ycsb_testbed.analysis.wording.crashes import crashes_sentence
from ycsb_testbed.analysis.wording.departures import what_it_is_not
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.analysis.wording.notes import IMPORTED_NOTE, KVNODE_NOTE, LAYOUT_NOTE
from ycsb_testbed.analysis.wording.opening import distrust, invalid_phases, sentence
from ycsb_testbed.analysis.wording.trade_off import trade_off_tables, trade_offs

_MOST_LINES, _MOST_CLAIMS, _MOST_SIDE_BY_SIDE = 28, 5, 3


def _lines(*tables: Table) -> int:
    return sum(len(table.rows) + 3 for table in tables)


class Opening:
    """Of the whole folder, or only of what a command has just measured."""

    def __init__(self, results: Results, new: Repeats | None = None) -> None:
        self.results, self.measurements = results, new or results.measurements
        shown = set(self.measurements)
        groups = [group for group in results.groups if shown.intersection(group.measurements)]
        self.questions = [one for one in results.questions if shown.intersection(one.measurements)]
        self.sweeps = find_sweeps(groups)
        swept = {group for sweep in self.sweeps for group in sweep.points.values()}
        unswept = (group for group in groups if group not in swept)
        self.groups = sorted(unswept, key=lambda group: group.kind.fills_database)
        self.sweeps.sort(key=lambda sweep: sweep.fills_database)
        # New repeats are pooled with the earlier ones of their group.
        pooled = shown.union(*(group.measurements for group in groups))
        self.measurements = [measured for measured in results.measurements if measured in pooled]
        self.invalid = invalid_phases(new or self.measurements)

    @property
    def notice(self) -> str:
        """What the figures could be taken for, and are not."""
        manifest, notes = self.results.manifest, self.results.notes
        names = [
            name for pair in (manifest.study["pairs"] if manifest.study else []) for name in pair
        ]
        names += [system.name for system in manifest.systems.values()]
        near_hyperdex = LAYOUT_NOTE in notes or any("hyperdex" in name for name in names)
        wanted = [IMPORTED_NOTE, *[KVNODE_NOTE] * near_hyperdex]
        return " ".join([*what_it_is_not(manifest), *(note for note in wanted if note in notes)])

    @functools.cached_property
    def cautions(self) -> dict[str, list[Fact]]:
        """By topic."""
        found: dict[str, list[Fact]] = {}
        for question in self.questions:
            found.setdefault(question.title, []).extend(question.cautions)
        found |= {sweep.title: sweep_cautions(sweep) for sweep in self.sweeps}
        for group in self.groups:
            sides = [Side(group, name) for name in group.usable if group.phase.scale > 1]
            doubts = [doubt for side in sides for doubt in doubts_about(side)]
            found[group.title] = [*answer_cautions(group), *doubts]
        return found

    def _claims(self) -> Iterator[Table]:
        if claims := self.results.planned_claims:
            counts = Counter(claim.verdict for claim in claims)
            tally = [f"{counts[each]} {each}" for each in get_args(ClaimVerdict) if counts[each]]
            tested = (claim for claim in claims if claim.verdict != "not-tested")
            first = sorted(tested, key=lambda claim: claim.verdict != "contradicted")
            table = claims_table(first[:_MOST_CLAIMS])
            title, rows = f"{table.title}: {', '.join(tally)}", [row[:-1] for row in table.rows]
            more = "The other claims are in the details." * (len(first) > len(rows))
            yield Table(title, table.headings[:-1], rows, note=more)

    def _of_other_topics(self) -> Iterator[Table]:
        if any(measured.phase.crash for measured in self.measurements):
            yield from trade_off_tables(trade_offs(self.results.measurements))
        yield from (question.board for question in self.questions)
        for sweep in self.sweeps:
            for table in list(tables_of(sweep))[:2]:
                head, *rows = [table.headings, *table.rows]
                if len(sweep.systems) > _MOST_SIDE_BY_SIDE:
                    head, *rows = map(list, zip(head, *rows, strict=True))
                yield Table(f"{sweep.title}: {table.title}", head, rows)

    @functools.cached_property
    def tables(self) -> tuple[list[Table], list[Table]]:
        """Those that fit a screen, and the rest."""
        claims, others = list(self._claims()), list(self._of_other_topics())
        first = first_of_each_kind(self.groups)
        last = [*predictions_in_brief(first), *claims]
        room, fitting = _MOST_LINES - _lines(*last), 1
        while fitting < len(others) and _lines(*others[: fitting + 1]) <= room:
            fitting += 1
        room -= _lines(*others[:fitting])
        groups: list[Group] = []
        for group in sorted(self.groups, key=lambda group: group not in first):
            room -= len(group.systems) + 1
            groups += [group] * (room >= 0 or (group in first and not others))
        shown = [group for group in self.groups if group in groups]
        left = [group for group in self.groups if group not in groups]
        return (
            [*others[:fitting], *([scoreboard(shown)] if shown else []), *last],
            [*others[fitting:], *([scoreboard(left)] if left else [])],
        )

    def _who_and_why(self) -> list[str]:
        """Of the first table."""
        if self.questions:
            return self.questions[0].sentences[:1] or crashes_sentence(self.measurements)
        if self.sweeps:
            sweep = self.sweeps[0]
            *_, (value, last) = sweep.points.items()
            why = [f"At {sweep.at(value)}: {each}" for each in sentence(why_they_lost([last]))]
            which = f"{sweep.title}: " * (len(self.sweeps) > 1)
            return [*(which + each for each in sentence(who_won_where(sweep))), *why]
        return [*sentence(who_won(self.groups)), *sentence(why_they_lost(self.groups))]

    @property
    def sentences(self) -> list[str]:
        cautions = [caution for found in self.cautions.values() for caution in found]
        doubts = distrust(self.measurements, cautions, len(self.results.unfinished))
        nothing = ["No phase has been collected yet."] * (not self.measurements)
        return [*nothing, *self._who_and_why(), *doubts]
