"""The agent is sent with each connection, so that looking at a host installs nothing."""

import base64
import functools
import importlib.util
import io
import json
import marshal
import shlex
import sys
import zipfile
from collections.abc import Callable, Mapping
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import cast

from ycsb_testbed import ASSETS
from ycsb_testbed.collect.protocol import Calls
from ycsb_testbed.hosts.inventory import Host

READY = "testbed-agent ready"

_SOURCES = ASSETS / "collect"
# Through ctypes, because a Python built for an old C library, as conda's is, lacks os.memfd_create.
_BOOT = (
    "import base64,ctypes,os,sys;"
    "z=ctypes.CDLL(None).memfd_create(b'agent',1);"
    "os.write(z,base64.b64decode(sys.stdin.buffer.readline()));"
    "sys.path[0]='/proc/self/fd/%d'%z;"
    "from testbed_agent.calls import serve;serve()"
)
_JOB_MAIN = """\
import os, sys
from testbed_agent.jobs import Job
from testbed_agent.phase import Phase
Phase(Job(os.path.dirname(sys.argv[0]))).run()
"""


def command(host: Host) -> str:
    python = host.text("ansible_python_interpreter", default="auto")
    if python.startswith("auto"):
        python = shlex.quote(sys.executable) if host.is_local else "python3"
    return f"exec {python} -c {shlex.quote(_BOOT)} testbed-agent"


def _compiled(path: Path) -> bytes:
    """Saves a node most of the agent's start. Another version of Python passes over it."""
    unchecked = (1).to_bytes(4, "little") + bytes(8)  # PEP 552
    code = SourceFileLoader(path.stem, str(path)).get_code(path.stem)
    return importlib.util.MAGIC_NUMBER + unchecked + marshal.dumps(code)


@functools.cache
def payload() -> bytes:
    """The first line of the command's input."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as files:
        files.writestr("__main__.py", _JOB_MAIN)
        for path in sorted(_SOURCES.rglob("*.py")):
            name = f"testbed_agent/{path.relative_to(_SOURCES)}"
            files.writestr(name, path.read_bytes())
            files.writestr(f"{name}c", _compiled(path))
    return base64.b64encode(archive.getvalue()) + b"\n"


def request(call: str, arguments: Mapping[str, object]) -> bytes:
    return json.dumps({"call": call, "arguments": arguments}).encode() + b"\n"


class _Caller:
    def __init__(self, send: Callable[..., object]) -> None:
        self._send = send

    def __getattr__(self, call: str) -> Callable[..., object]:
        return functools.partial(self._send, call)


def calls_through(send: Callable[..., object]) -> Calls:
    """`send` takes a call's name and its arguments to the agent, and returns the answer."""
    return cast(Calls, _Caller(send))
