"""The person, or the script, that typed the command: a `running.user.User`."""

import getpass
import sys

from ycsb_testbed.cli import console, detach
from ycsb_testbed.model.manifest import Phase
from ycsb_testbed.model.quantities import LARGEST_COUNT, format_duration
from ycsb_testbed.model.units import format_bytes
from ycsb_testbed.planning.capacity import TYPICAL_SHORT_STEPS


class Terminal:
    say = staticmethod(console.say)
    warn = staticmethod(console.warn)
    release = staticmethod(detach.release)

    def show(self, line: str) -> None:
        console.show(line)

    def show_plan(self, phases: list[Phase]) -> None:
        rows = []
        for phase in phases:
            sizes = map(format_bytes, (phase.memory, phase.disk_bytes))
            is_open = phase.time_limit_s and phase.operations == LARGEST_COUNT
            count = f"for {phase.time_limit_s:,} s" if is_open else f"{phase.operations:,}"
            if phase.is_search:
                count = f"about {TYPICAL_SHORT_STEPS + 1} steps"
            if phase.stands_for_rounds:
                count += " a round"
            took = format_duration(phase.expected.total_s) if phase.expected else ""
            rows.append((phase.id, phase.title, count, took, *sizes))
        headings = ["Step", "Phase", "Operations", "Time", "Memory limit", "Disk"]
        console.show(console.table(headings, rows))

    def confirm(self, question: str, default: bool, unattended: bool = True) -> bool:
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            return unattended
        print(question, "[Y/n] " if default else "[y/N] ", end="", file=sys.stderr, flush=True)
        answer = sys.stdin.readline().strip().lower()
        return answer in ("y", "yes") if answer else default

    def password(self, prompt: str) -> str | None:
        return getpass.getpass(prompt) if sys.stdin.isatty() else None
