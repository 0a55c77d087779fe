"""Changes to a host that need root, each with its undo step written down before it is made."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from pathlib import Path

from . import procfs
from .errors import Problem

# Debian leaves these off an ordinary user's PATH.
_PATH = os.environ.get("PATH", os.defpath) + ":/usr/sbin:/sbin"
_ENVIRONMENT = {**os.environ, "PATH": _PATH, "LC_ALL": "C"}
# For `sh -c`. Unlike mountpoint(1), findmnt also sees a file system that has failed.
UNMOUNT = '! findmnt --mountpoint "$0" || umount "$@" "$0"'


def as_root(*command: str | Path) -> list[str | Path]:
    return ["sudo", "-n", *command] if os.geteuid() else list(command)


def is_installed(program: str) -> bool:
    return bool(shutil.which(program, path=_PATH))


def run(*command: str | Path, root: bool = False) -> str:
    try:
        done = subprocess.run(
            as_root(*command) if root else command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            env=_ENVIRONMENT,
        )
    except OSError as error:
        raise Problem(f"cannot run {error.filename}: {error.strerror}") from error
    if done.returncode:
        raise Problem(f"`{' '.join(map(str, command))}` failed: {done.stderr.strip()}")
    return done.stdout.strip()


def succeeds(*command: str | Path, root: bool = False) -> bool:
    try:
        run(*command, root=root)
    except Problem:
        return False
    return True


def can_be_root() -> bool:
    return succeeds("true", root=True)


def write_command(path: Path, value: object) -> list[str]:
    return ["sh", "-c", 'echo "$1" > "$0"', str(path), str(value)]


class Changes:
    """Kept in a file, so that another process can undo what a crashed one did."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def undo_later(
        self, *command: str | Path, root: bool = True, outlives_restart: bool = False
    ) -> None:
        boot_id = None if outlives_restart else procfs.boot_id()
        step = {"command": list(map(str, command)), "root": root, "boot_id": boot_id}
        with self.path.open("a") as file:
            print(json.dumps(step), file=file, flush=True)
            if outlives_restart:
                os.fsync(file.fileno())

    def undo(self) -> list[str]:
        """Returns what could not be undone."""
        problems = []
        # A reset can leave a step cut short, or zeros in its place.
        lines = [line for line in procfs.text(self.path).splitlines() if "\0" not in line]
        for step in (json.loads(line) for line in reversed(lines) if line.endswith("}")):
            if step["boot_id"] in (None, procfs.boot_id()):
                try:
                    run(*step["command"], root=step["root"])
                except Problem as problem:
                    problems.append(str(problem))
        self.path.unlink(missing_ok=True)
        return problems
