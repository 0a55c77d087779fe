"""What a command that measured says at its end."""

from pathlib import Path

from ycsb_testbed.analysis.render.comparison import comparison_sections
from ycsb_testbed.analysis.render.opening import Opening
from ycsb_testbed.analysis.render.report import write_report
from ycsb_testbed.analysis.render.summary import in_brief
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.analysis.wording.capacity import search_sentence
from ycsb_testbed.analysis.wording.comparison import compare
from ycsb_testbed.cli import console
from ycsb_testbed.cli.tables import for_details, for_terminal
from ycsb_testbed.model.errors import Failure, Refusal
from ycsb_testbed.model.units import printable

_STATUS_OF_SEARCHES = {"failed": Failure.exit_status, "too-short": Refusal.exit_status}


def tell(folder: Path, phase_ids: list[str], original: Path | None = None) -> int:
    """Shows these phases, and returns the exit status that they earn. A rerun has an `original`."""
    results = open_results(folder)
    own = [
        measured
        for measured in results.measurements
        if measured.phase.id in phase_ids or measured.phase.planned_as in phase_ids
    ]
    opening = Opening(results, own)
    console.show(*for_terminal(in_brief(opening), tight=True))
    if original:
        console.show(*for_terminal(comparison_sections(compare(open_results(original), results))))
    console.show(f"Results: {folder}", for_details(folder))
    # A search goes by its ending, since a step may fail by being too fast.
    searches = [one for alike in results.capacity for one in alike if one.first in own]
    unanswered = [answer for answer in searches if answer.ending in _STATUS_OF_SEARCHES]
    for why in opening.invalid:
        console.say(printable(why), "red")
    for answer in unanswered:
        console.say(search_sentence(answer), "red")
    if left := results.unfinished:
        console.say(f"Phases not yet measured: {len(left)}. `testbed resume` goes on with them.")
    try:
        console.show(f"Report: {write_report(results)}")
    # The measurements are safe, and their exit status must not depend on the report.
    except Failure as failure:
        console.warn(f"The report could not be written. {failure}")
    except Exception as error:
        remedy = f"Try again with `testbed report {folder}`."
        console.warn(f"The report could not be written: {error}. {remedy}")
    statuses = [_STATUS_OF_SEARCHES[answer.ending] for answer in unanswered]
    return Failure.exit_status if opening.invalid else min(statuses, default=0)
