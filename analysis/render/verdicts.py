"""The reasons and warnings of the phases, each said once."""

from collections.abc import Iterator

from ycsb_testbed.analysis.compare.groups import grouped
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.results import Results
from ycsb_testbed.analysis.wording.layout import Table

_MOST_NAMED, _MOST_ALIKE = 3, 8
_GRAVEST_FIRST = ["invalid", "suspect", "caution", "note"]


def _ids(phases: list[Measurement]) -> str:
    ids = [measured.phase.id for measured in phases]
    more = ids[_MOST_NAMED:]
    return ", ".join(ids[:_MOST_NAMED]) + f" and {len(more):,} more" * bool(more)


def findings_table(results: Results) -> Iterator[Table]:
    """Where many phases of a system have findings of one code, the first stands for all."""
    found = [(each, finding) for each in results.measurements for finding in each.summary.findings]
    phases: dict[tuple[str, str], list[Measurement]] = {}
    for alike in grouped(found, lambda pair: (pair[0].phase.system, pair[1].code)).values():
        are_many = len({each.message for _, each in alike}) > _MOST_ALIKE
        for measured, finding in alike:
            text = f"The first: {alike[0][1].message}" if are_many else finding.message
            phases.setdefault((finding.severity, text), []).append(measured)
    in_order = sorted(phases, key=lambda key: _GRAVEST_FIRST.index(key[0]))
    if rows := [[_ids(phases[key]), *key] for key in in_order]:
        yield Table("Findings", ["Phases", "Severity", "Finding"], rows, figures=False)
