"""The section that backs a group's explanations: the accounts, and the episodes."""

from collections.abc import Iterator
from dataclasses import fields

from ycsb_testbed.analysis.compare.groups import Group, Repeats, label_of, typical
from ycsb_testbed.analysis.render.document import Section
from ycsb_testbed.analysis.wording.layout import Table, row_of
from ycsb_testbed.analysis.wording.say import say

_MOST_EPISODES = 10  # of each system
_ACCOUNTS = {  # by field of the summary
    "engine": "The engine's account",
    "machine": "The machine's account",
    "cpu": "CPU time while YCSB ran",
}


def _accounts(shown: Repeats) -> Iterator[Table]:
    for name, title in _ACCOUNTS.items():
        accounts, rows = [getattr(measured.summary, name) for measured in shown], []
        for part in next(map(fields, filter(None, accounts)), ()):
            values = [getattr(account, part.name, None) for account in accounts]
            if any(value is not None for value in values):
                rows.append(row_of(part.metadata["label"], values, part.metadata["words"]))
        if rows:
            yield Table(title, ["", *(label_of([measured]) for measured in shown)], rows)


def _episodes(shown: Repeats) -> Iterator[Table]:
    for measured in shown:
        episodes = measured.summary.episodes or []
        by_weight = sorted(episodes, key=lambda one: (one.kind == "spike", -one.length_s))
        rows = [
            [f"{one.start_s:,.0f} to {one.end_s:,.0f} s", one.kind, one.cause, say(one.evidence)]
            for one in sorted(by_weight[:_MOST_EPISODES], key=lambda one: one.start_s)
        ]
        title = f"Episodes of {label_of([measured])}"
        if len(rows) < len(episodes):
            title += f": the longest {len(rows)} of {len(episodes):,}. The JSON summary has all"
        if rows:
            yield Table(title, ["When", "Kind", "Cause", "Evidence"], rows, figures=False)


def accounts(group: Group) -> Iterator[Section]:
    shown = list(map(typical, group.usable.values()))
    if tables := [*_accounts(shown), *_episodes(shown)]:
        which = ["These are of the repeat with the median throughput."] * group.is_repeated
        yield Section("Why", [*which, *tables])
