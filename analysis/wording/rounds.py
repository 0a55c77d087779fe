"""The ratios so far, for the line that follows each round."""

from ycsb_testbed.analysis.compare.groups import Group
from ycsb_testbed.analysis.compare.ratios import BaselineRatio, ratios_to_baseline
from ycsb_testbed.analysis.figures.catalog import THROUGHPUT


def _in_words(found: BaselineRatio) -> str:
    interval = " ({:.3f} to {:.3f})".format(*found.interval) if found.interval else ""
    return f"{found.system}/{found.baseline} {found.ratio:.3f}{interval}"


def ratios_in_a_line(group: Group) -> str:
    ratios = map(_in_words, ratios_to_baseline(group, [THROUGHPUT]))
    invalid = [
        name for name, runs in group.systems.items() if runs[-1].summary.verdict == "invalid"
    ]
    return ", ".join([*ratios, *(f"{name} was invalid" for name in invalid)])
