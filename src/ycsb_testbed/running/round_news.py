"""Says how far the rounds have got, why they ended, and what more time would buy."""

import math
import shlex
from pathlib import Path

from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.until import percent
from ycsb_testbed.model.wording import listed, with_verb
from ycsb_testbed.planning.plan import MOST_PHASES
from ycsb_testbed.planning.rounds import Ending, RoundsSoFar, Series

_SPARE = 1.2  # the forecast rests on the spread so far, which is itself uncertain


def at_the_start(series: Series) -> str:
    first = series.stand_ins[0]
    systems = listed(each.system for each in series.stand_ins)
    return f"Rounds of {', '.join([*first.place, first.name])}, on {systems}"


def after_a_round(series: Series, so_far: RoundsSoFar) -> str:
    within = "" if so_far.precision is None else f", within {percent(so_far.precision)}"
    return f"Round {series.rounds}, {format_duration(series.spent_s)}{within}: {so_far.in_words}"


def _what_time_would_buy(series: Series, so_far: RoundsSoFar, results: Path) -> str:
    needed, wanted = so_far.rounds_needed, percent(series.until.precision)
    said = []
    if so_far.precision_if_doubled is not None:
        said.append(f"Twice the rounds would give about {percent(so_far.precision_if_doubled)}.")
    if needed and needed * len(series.stand_ins) + len(series.manifest.phases) <= MOST_PHASES:
        more_s = needed * series.round_s
        said.append(f"{wanted} would take about {needed:,} more, or {format_duration(more_s)}.")
        enough_s = series.spent_s + _SPARE * more_s + series.round_s
    else:
        if so_far.precision is not None:
            said.append(f"{wanted} is out of reach of such runs. Longer ones may vary less.")
        enough_s = 2 * max(series.spent_s, 3 * series.round_s)
    budget = ["--budget", f"{math.ceil(enough_s / 60)}m"]
    if series.manifest.is_a_study:
        return " ".join([*said, f"Next time, give the study {shlex.join(budget)}."])
    resume = shlex.join(["testbed", "resume", "--results", str(results), *budget])
    return " ".join([*said, f"To go on: {resume}"])


def at_the_end(series: Series, so_far: RoundsSoFar, ending: Ending, results: Path) -> str:
    rounds = f"{series.rounds:,} round{'s' * (series.rounds > 1)}"
    after = f"after {rounds} in {format_duration(series.spent_s)}"
    known = "That is too few for an interval."
    if so_far.precision is not None:
        known = f"Every ratio is known to within {percent(so_far.precision)}."
    if ending == "precise":
        return f"Done {after}. {known}"
    if ending == "failing":
        return f"Gave up {after}, since {with_verb(so_far.failing, 'gives', 'give')} no valid run."
    if ending == "out-of-phases":
        return f"Stopped {after}, at the limit of {MOST_PHASES:,} phases. {known}"
    return f"The budget is spent {after}. {known} {_what_time_would_buy(series, so_far, results)}"
