"""A live connection to a node's agent, for checks, progress and file transfer."""

import contextlib
import json
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from typing import IO, Any, TypeVar

import paramiko

from ycsb_testbed.hosts import agent_bundle, ssh
from ycsb_testbed.hosts.inventory import Host
from ycsb_testbed.model.errors import Failure, refusing

_REPLY_TIMEOUT_S = 60
_STALE_S = 80

_Answer = TypeVar("_Answer")


class Unreachable(Failure):
    pass


class Node:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.agent = agent_bundle.calls_through(self._call)
        self._used_at = time.monotonic()
        self._open = contextlib.ExitStack()
        self._streams: tuple[Any, Any, Any] | None = None
        self._client: paramiko.SSHClient | None = None
        self._sftp: paramiko.SFTPClient | None = None

    def close(self) -> None:
        self._streams = self._client = self._sftp = None
        with contextlib.suppress(OSError, EOFError, paramiko.SSHException):
            self._open.close()

    @contextlib.contextmanager
    def _connected(self) -> Iterator[tuple[Any, Any, Any]]:
        """Connects when needed. A connection that fails is dropped, and the next use makes one."""
        try:
            self._streams = self._streams or self._start_agent()
            yield self._streams
        except (OSError, EOFError, paramiko.SSHException) as error:
            self.close()
            why = str(error).rstrip(".") or "the connection was lost"
            raise Unreachable(f"Cannot reach {self.host.name}: {why}.") from error

    def _start_agent(self) -> tuple[Any, Any, Any]:
        streams: Any
        if self.host.is_local:
            pipe = subprocess.PIPE
            process = subprocess.Popen(
                agent_bundle.command(self.host),
                shell=True,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                start_new_session=True,
            )
            self._open.enter_context(process)
            streams = process.stdin, process.stdout, process.stderr
        else:
            self._client = self._open.enter_context(ssh.connect(self.host))
            streams = self._client.exec_command(
                agent_bundle.command(self.host), timeout=_REPLY_TIMEOUT_S
            )
        streams[0].write(agent_bundle.payload())
        streams[0].flush()
        while agent_bundle.READY not in str(self._line(streams)):
            pass  # whatever the login files print
        return tuple(streams)

    @staticmethod
    def _line(streams: tuple[Any, Any, Any]) -> Any:
        if line := streams[1].readline():
            return line
        raise EOFError(streams[2].read().decode(errors="replace").strip()[-500:])

    def _call(self, call: str, **arguments: object) -> object:
        if time.monotonic() - self._used_at > _STALE_S:
            self.close()  # the agent leaves a silent caller
        self._used_at = time.monotonic()
        with self._connected() as streams:
            streams[0].write(agent_bundle.request(call, arguments))
            streams[0].flush()
            line = self._line(streams)
            if line[-1:] not in ("\n", b"\n"):
                raise EOFError
        reply = json.loads(line)
        if "problem" in reply:
            raise Failure(f"{self.host.name}: {reply['problem']}.")
        return reply["value"]

    def read(self, path: str, offset: int, size: int) -> Iterator[bytes]:
        """The file from `offset` to `size`, in blocks."""
        with self._connected():
            if self._client and not self._sftp:
                self._sftp = self._client.open_sftp()
                if channel := self._sftp.get_channel():
                    channel.settimeout(_REPLY_TIMEOUT_S)
            file: IO[bytes] | paramiko.SFTPFile
            with self._sftp.open(path) if self._sftp else open(path, "rb") as file:
                file.seek(offset)
                if isinstance(file, paramiko.SFTPFile):
                    file.prefetch(size, max_concurrent_requests=64)
                while block := file.read(1 << 20):
                    yield block


@contextlib.contextmanager
def nodes_of(hosts: Iterable[Host]) -> Iterator[list[Node]]:
    nodes = [Node(host) for host in hosts]
    try:
        yield nodes
    finally:
        for node in nodes:
            node.close()


def in_background(work: Callable[..., _Answer], *arguments: Any) -> Future[_Answer]:
    """Not in a pool, whose threads would outwait a Ctrl-C while a host is silent."""
    future: Future[_Answer] = Future()

    def run() -> None:
        try:
            future.set_result(work(*arguments))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def on_each(work: Callable[..., _Answer], *for_each_node: Iterable[Any]) -> list[_Answer]:
    """Like `map`, with the nodes side by side: most of the time goes on connecting to them."""
    futures = [in_background(work, *arguments) for arguments in zip(*for_each_node, strict=True)]
    wait(futures)
    return [future.result() for future in futures]


def silent_hosts(hosts: list[Host], patience_s: float, give_up: threading.Event) -> list[str]:
    """The names of those that do not answer a new connection in time."""

    def greet(host: Host) -> None:
        with nodes_of([host]) as (node,):
            node.agent.clock()

    greetings = {host.name: in_background(greet, host) for host in hosts}
    deadline = time.monotonic() + patience_s
    while time.monotonic() < deadline and not give_up.is_set():
        if not wait(greetings.values(), 0.1).not_done:
            break
    return [name for name, answer in greetings.items() if not answer.done() or answer.exception()]


@contextlib.contextmanager
def holding(nodes: list[Node], name: str) -> Iterator[None]:
    """Keeps the hosts' locks through work that is no experiment."""
    over = threading.Event()

    def claim() -> None:
        for node in nodes:
            node.agent.claim(experiment=name)

    def renew() -> None:
        while not over.wait(20):
            with contextlib.suppress(Failure):
                claim()

    with refusing():
        claim()
    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        over.set()
