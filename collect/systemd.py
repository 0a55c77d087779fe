"""What systemd says of a host and its processes. A host without it says nothing."""

from __future__ import annotations

import os
import pwd
import re
from pathlib import Path
from typing import NamedTuple

from . import procfs
from .changes import run


class Unit(NamedTuple):
    name: str
    of_a_user: bool  # then it is known to `systemctl --user`

    @property
    def is_login(self) -> bool:
        return self.name.startswith("session-") and self.name.endswith(".scope")


def is_running() -> bool:
    return os.path.exists("/run/systemd/system")


def is_shutting_down() -> bool:
    return is_running() and run("sh", "-c", "systemctl is-system-running || :") == "stopping"


def unit_of(pid: int | str) -> Unit | None:
    """Units within a container's are left out, since the host's systemctl does not know them."""
    paths = re.findall(r"(?m)^\d+:(?:name=systemd)?:(.*)", procfs.text(f"/proc/{pid}/cgroup"))
    names = [
        part for part in "".join(paths[:1]).split("/") if part.endswith((".service", ".scope"))
    ]
    if len(names) > 1 and names[0].startswith("user@"):
        return Unit(names[1], of_a_user=True)
    return Unit(names[0], of_a_user=False) if names else None


def user_name() -> str:
    return pwd.getpwuid(os.getuid()).pw_name


def user_lingers() -> bool:
    """Whether this user's own systemd stays up without a login."""
    return Path("/var/lib/systemd/linger", user_name()).exists()


def in_user_scope(*options: str) -> list[str]:
    """The words that move a command into a new scope of this user's systemd. It keeps its pid."""
    command = ["systemd-run", "--user", "--scope", "--quiet", "--collect", *options]
    # Newer versions may replace variables in the command's arguments. Older ones lack the option.
    if "--expand-environment" in run("systemd-run", "--help"):
        command.append("--expand-environment=no")
    return ["env", f"XDG_RUNTIME_DIR=/run/user/{os.getuid()}", *command]
