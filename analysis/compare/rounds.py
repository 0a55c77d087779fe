"""What the rounds so far mean for the next, apart from their precision."""

from ycsb_testbed.analysis.compare.groups import Group, Repeats
from ycsb_testbed.analysis.figures.settling import idle

_FAILURES_IN_A_ROW = 2


def _is_failing(runs: Repeats) -> bool:
    if runs[-1].phase.state == "skipped":
        return True
    last = [run for run in runs if not run.was_stopped][-_FAILURES_IN_A_ROW:]
    return sum(run.summary.verdict == "invalid" for run in last) == _FAILURES_IN_A_ROW


def failing(group: Group) -> tuple[str, ...]:
    return tuple(label for label, runs in group.systems.items() if _is_failing(runs))


def longest_pause_s(group: Group) -> float | None:
    """For which a server was idle, and then worked again. None until each has settled once."""
    settled = [[run for run in runs if run.summary.settled] for runs in group.systems.values()]
    if not all(settled):
        return None
    return max(idle(files).seconds for runs in settled for run in runs for files in run.servers)
