"""Lets a job outlive the login that started it, where logind has KillUserProcesses=yes.

The job goes to the user's own systemd, and the user lingers until it ends. In a unit of the
system's it would lose its shared memory, which logind removes once a user has gone.
"""

from __future__ import annotations

import os

from . import systemd
from .changes import Changes, can_be_root, run, succeeds
from .errors import Problem

REMEDY = (
    "Install dbus-user-session and run `sudo loginctl enable-linger $USER`, or set "
    "KillUserProcesses=no in /etc/systemd/logind.conf"
)
_LOGIND = ("org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager")


def _ends_this_login() -> bool:
    unit = systemd.unit_of("self")
    if not (os.geteuid() and unit and unit.is_login):
        return False
    return run("busctl", "get-property", *_LOGIND, "KillUserProcesses") == "b true"


def _may_choose_to_linger() -> bool:
    action = "org.freedesktop.login1.set-self-linger"
    return succeeds("pkcheck", "--action-id", action, "--process", str(os.getpid()))


def _has_way_out() -> bool:
    can_linger = systemd.user_lingers() or _may_choose_to_linger() or can_be_root()
    return can_linger and succeeds(*systemd.in_user_scope(), "true")


def kills_jobs() -> bool:
    """Whether a logout would end a job, with no way to prevent it."""
    return _ends_this_login() and not _has_way_out()


def outlive(changes: Changes) -> list[str]:
    """The words to put before a job's command."""
    if not _ends_this_login():
        return []
    if not _has_way_out():
        raise Problem(f"systemd would kill the phase when its SSH session closes. {REMEDY}")
    if not systemd.user_lingers():
        user, root = systemd.user_name(), not _may_choose_to_linger()
        changes.undo_later("loginctl", "disable-linger", user, root=root, outlives_restart=True)
        run("loginctl", "enable-linger", user, root=root)
    return systemd.in_user_scope()
