"""What is installed on a node: packages, the project's sources, and the user's install prefixes."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from .protocol import Task


def missing_packages(packages: dict[str, str | None]) -> list[str]:
    """Each package may name a command that makes it needless, however that was installed."""
    names = [name for name, command in packages.items() if not (command and shutil.which(command))]
    if not names or not shutil.which("dpkg-query"):
        return []  # another distribution: the user installs the equivalents
    # A virtual package, such as libz-dev, is there if an installed one provides it.
    columns = "${db:Status-Status} ${Package} ${Provides}\n"
    listed = subprocess.check_output(["dpkg-query", "--show", "--showformat", columns], text=True)
    rows = [line.replace(",", " ").split() for line in listed.splitlines()]
    present = {name for status, *provided in rows if status == "installed" for name in provided}
    return [name for name in names if name not in present]


def unpack(folder: str, files: dict[str, str]) -> bool:
    """The folder is named after its content, so one that exists is right.

    Returns whether it was made.
    """
    target = Path(folder)
    if target.exists():
        return False
    target.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(dir=target.parent))
    for name, text in files.items():
        (staging / name).parent.mkdir(parents=True, exist_ok=True)
        (staging / name).write_bytes(text.encode())
    staging.rename(target)
    return True


def extract(archive: str, target: str) -> None:
    """Makes a folder of the archive, which it then removes."""
    staging = tempfile.mkdtemp(dir=os.path.dirname(archive))
    subprocess.run(["tar", "--no-same-owner", "-xf", archive, "-C", staging], check=True)
    os.rename(staging, target)
    os.remove(archive)


def link_prefix(link: str, target: str, archive: str | None = None) -> bool:
    """Points the link at a prefix, first unpacked from the archive if one is given.

    Returns whether it moved.
    """
    if archive:
        extract(archive, target)
    path = Path(link)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_symlink() and os.readlink(path) == target:
        return False
    path.unlink(missing_ok=True)
    path.symlink_to(target)
    return True


def prefix_problems(prefix: str, required: list[str], libraries: bool = True) -> list[str]:
    """Names each required file that is missing, and each library that one of them cannot find."""
    problems, environment = [], {**os.environ, "LD_LIBRARY_PATH": f"{prefix}/lib"}
    for pattern in required:
        found = list(Path(prefix).glob(pattern))
        if not any(path.exists() for path in found):
            problems.append(f"{pattern} is missing")
        for path in found if libraries else []:
            linked = subprocess.run(
                ["ldd", path], capture_output=True, text=True, env=environment
            ).stdout
            problems += [
                f"{path.name} needs {name}" for name in re.findall(r"(\S+) => not found", linked)
            ]
    return problems


def objection(task: Task, files: dict[str, str]) -> str | None:
    """Runs a command in a scratch folder with these files. Returns what it said, if it failed."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text, "utf-8")
        done = subprocess.run(
            ["timeout", "50", *task["command"]],  # a caller waits 60 s for an answer
            cwd=folder,
            env={**os.environ, **task["environment"]},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
    said = (done.stdout + done.stderr).strip()[-2000:] or f"exit status {done.returncode}"
    return said if done.returncode else None


def fingerprint(folders: list[str]) -> list[float | None]:
    """Changes when a package is installed, removed or upgraded, or one of the folders goes."""
    return [
        os.path.getmtime(path) if os.path.exists(path) else None
        for path in ["/var/lib/dpkg/status", *folders]
    ]
