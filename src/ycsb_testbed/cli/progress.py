"""Shows how far a phase has got: live while it runs, and in `status`."""

import time

from rich.console import Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from ycsb_testbed.cli import console
from ycsb_testbed.collect.protocol import SettleProgress, WarmUpProgress
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.units import format_bytes
from ycsb_testbed.model.until import percent
from ycsb_testbed.running.outlook import plan_left_s
from ycsb_testbed.running.status import PlanStatus, RoundsStatus, Status
from ycsb_testbed.running.watch import Progress

_LINE_EVERY_S = 10
_SILENT_IN_A_ROUND_S = 60  # the line after each round is enough, unless its runs are long


def _of_settling(settling: SettleProgress) -> str:
    waited, most = format_duration(settling["elapsed_s"]), format_duration(settling["timeout_s"])
    words = f"settling, {waited} of at most {most}"
    cores, bytes_s = settling["cpu_cores"], settling["disk_bytes_s"]
    if cores is None:
        return words
    return f"{words}, server at {cores:.0%} CPU, disk at {format_bytes(bytes_s)}/s"


def _of_warm_up(warmup: WarmUpProgress) -> str:
    rate = warmup["done"] / max(warmup["elapsed_s"], 1)
    left = format_duration((warmup["reads"] - warmup["done"]) / rate)
    count = f"{warmup['done']:,} of {warmup['reads']:,} reads"
    return f"warming up, {count}, {rate:,.0f} ops/s, {left} left"


def in_words(progress: Progress) -> str:
    if settling := progress["settling"]:
        stage = "" if progress["stage"] == "settling" else f"{progress['stage']}: "
        return stage + _of_settling(settling)
    if progress["warmup"]:
        return _of_warm_up(progress["warmup"])
    done, rate, left_s = progress["done"], progress["rate_ops_s"], progress["left_s"]
    if progress["stage"] != "measuring" or done is None:
        return progress["stage"]
    goal = "done" if progress["ends_at_time_limit"] else f"of {progress['operations']:,}"
    parts = [f"{done:,} {goal}"]
    if rate is not None:
        parts.append(f"{rate:,.0f} ops/s")
    if left_s is not None:
        parts.append(f"{format_duration(left_s)} left")
    return ", ".join(parts)


def _of_the_rounds(rounds: RoundsStatus) -> str:
    known = f"within {percent(rounds['reached'])}" if rounds["reached"] else "no interval"
    spent, budget = format_duration(rounds["spent_s"]), format_duration(rounds["budget_s"])
    goal = f"of {percent(rounds['precision'])} wanted"
    return f"Round {rounds['round']}: {known} so far, {goal}, after {spent} of {budget}."


def _of_the_plan(plan: PlanStatus) -> str:
    time_left = "" if plan["left_s"] is None else f", about {format_duration(plan['left_s'])}"
    words = f"Whole plan: {len(plan['left'])} of {plan['phases']} phases left{time_left}."
    remedy = f"No command is driving it. Go on with: testbed resume --results {plan['results']}"
    return words if plan["driven"] else f"{words} {remedy}"


def show_status(found: Status) -> None:
    for phase in found["phases"]:
        line = f"{phase['experiment']}, {phase['phase']}: {in_words(phase)}"
        if not phase["running"]:
            line += f", not collected. Collect it with: testbed resume --results {phase['results']}"
        console.show(line)
    if found["jobs"]:
        rows = [(job["host"], job["kind"], job["name"], str(job["pid"])) for job in found["jobs"]]
        console.show(console.table(["Host", "Kind", "Name", "PID"], rows))
    for name in [] if found["phases"] else found["experiments"]:
        console.show(f"{name} holds the hosts, and is provisioning or between phases.")
    if not (found["phases"] or found["experiments"] or found["unreachable"]):
        console.show("Nothing is running.")
    if found["plan"]:
        if rounds := found["plan"]["rounds"]:
            console.show(_of_the_rounds(rounds))
        console.show(_of_the_plan(found["plan"]))


class ProgressDisplay:
    """A bar at a terminal, which leaves nothing behind, and elsewhere a line now and then."""

    def __init__(self) -> None:
        self._live = Live(console=console.errors(), transient=True, auto_refresh=False)
        self._said_of, self._said_at = ("", "", False), 0.0
        self._news = Text()
        self._first_seen: dict[str, float] = {}

    def start(self) -> None:
        if self._live.console.is_terminal:
            self._live.start()

    def stop(self) -> None:
        self._live.stop()

    def clear(self) -> None:
        self._live.update(self._news, refresh=self._live.is_started)

    def announce(self, news: str) -> None:
        """At a terminal, the next news takes its place."""
        if self._live.is_started:
            self._news = Text(news)
            self.clear()
        else:
            console.say(news)

    def show(self, manifest: Manifest, phase: Phase, progress: Progress) -> None:
        words = in_words(progress)
        if left_s := plan_left_s(manifest, phase, progress):
            words += f"; whole plan: about {format_duration(left_s)} left"
        subject = (phase.id, progress["stage"], bool(progress["warmup"]))
        age_s = time.monotonic() - self._first_seen.setdefault(phase.id, time.monotonic())
        if self._live.is_started:
            row = Table.grid(padding=(0, 2))
            row.add_row(_bar(phase, progress), Text(words))
            self._live.update(
                Group(Text(phase.title) if phase.round else self._news, row), refresh=True
            )
        elif phase.round and age_s < _SILENT_IN_A_ROUND_S:
            return
        elif subject != self._said_of or time.monotonic() - self._said_at > _LINE_EVERY_S:
            self._said_of, self._said_at = subject, time.monotonic()
            console.say(f"  {phase.title}: {words}")


def _bar(phase: Phase, progress: Progress) -> ProgressBar:
    if progress["settling"]:  # nobody knows how much work is left
        return ProgressBar(total=None, width=24)
    if warmup := progress["warmup"]:
        return ProgressBar(total=warmup["reads"], completed=warmup["done"], width=24)
    if progress["ends_at_time_limit"]:
        elapsed_s = phase.time_limit_s - (progress["left_s"] or 0)
        return ProgressBar(total=phase.time_limit_s, completed=elapsed_s, width=24)
    return ProgressBar(total=progress["operations"], completed=progress["done"] or 0, width=24)
