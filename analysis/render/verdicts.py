"""The reasons and warnings of the phases, each said once."""

from collections.abc import Iterator

from ycsb_testbed.analysis.compare.groups import grouped
from ycsb_testbed.analysis.facts import Finding
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.results import Results
from ycsb_testbed.analysis.wording.layout import Table

_MOST_NAMED, _MOST_ALIKE = 3, 8
_GRAVEST_FIRST = ["invalid", "suspect", "caution", "note"]


def _kind(pair: tuple[Measurement, Finding]) -> tuple[str, str]:
    """What makes a phase suspect is no trait of its system."""
    measured, finding = pair
    return finding.code, measured.phase.system * (finding.severity != "suspect")


def _ids(ids: list[str]) -> str:
    more = ids[_MOST_NAMED:]
    return ", ".join(ids[:_MOST_NAMED]) + f" and {len(more):,} more" * bool(more)


def findings_table(results: Results) -> Iterator[Table]:
    """Where many findings have one code, the first stands for all. The JSON summary has each."""
    found = [(each, finding) for each in results.measurements for finding in each.summary.findings]
    phases: dict[tuple[str, str], dict[str, None]] = {}
    for alike in grouped(found, _kind).values():
        are_many = len({each.message for _, each in alike}) > _MOST_ALIKE
        first = f"The first of {len(alike):,}: {alike[0][1].message}"
        for measured, finding in alike:
            key = finding.severity, first if are_many else finding.message
            phases.setdefault(key, {})[measured.phase.id] = None
    in_order = sorted(phases, key=lambda key: _GRAVEST_FIRST.index(key[0]))
    if rows := [[_ids(sorted(phases[key])), *key] for key in in_order]:
        yield Table("Findings", ["Phases", "Severity", "Finding"], rows, figures=False)
