"""Explains a kill by systemd-oomd.

It sends SIGKILL to every process of a cgroup that is under memory pressure. The kernel's count of
its own kills does not move, and the cgroup is soon gone, so only the journal tells.
"""

from __future__ import annotations

import contextlib
import re
import time

from . import procfs
from .changes import run
from .errors import Problem

# oomd's own entries, which only administrators may read, or systemd's entry for the unit that it
# struck.
_ENTRIES = ("_COMM=systemd-oomd", "+", "MESSAGE_ID=d989611b15e44c9dbf31e3c81256e4ed")
_LOGGED_WITHIN_S = 1.0
_REMEDY = "Allow more memory, or run `sudo systemctl mask --now systemd-oomd` on the node"


def cgroup_of(pid: int) -> str:
    """In cgroup v2, the only one that oomd works with."""
    found = re.search(r"^0::(/\S*)", procfs.text(f"/proc/{pid}/cgroup"), re.MULTILINE)
    return found[1] if found else ""


def explanation(cgroup: str, since: float) -> str:
    """What to add to the news that a process of this cgroup was killed.

    Nothing where oomd is not running.
    """
    if not any(stat.name == "systemd-oomd" for stat in procfs.processes().values()):
        return ""
    time.sleep(_LOGGED_WITHIN_S)
    units = [part for part in cgroup.split("/") if part.endswith((".scope", ".service"))]
    with contextlib.suppress(Problem):
        journal = run("journalctl", "--quiet", "--output=cat", f"--since=@{since:.0f}", *_ENTRIES)
        for line in journal.splitlines():
            if units and units[-1] in line and re.search("[Kk]ill", line):
                return f': systemd-oomd did it, and logged "{line[:300]}". {_REMEDY}'
    return (
        ". systemd-oomd runs here, and kills under memory pressure: see `sudo journalctl -u "
        "systemd-oomd`"
    )
