"""Relays what a node writes about its build, while Ansible's connection waits for the end."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from ycsb_testbed.hosts.inventory import Host
from ycsb_testbed.hosts.remote import nodes_of
from ycsb_testbed.model.errors import Failure

_POLL_S = 1


@contextlib.contextmanager
def relaying(host: Host, path: str, show: Callable[[str], None]) -> Iterator[None]:
    """Shows each line that is added to a file on the host."""
    over = threading.Event()

    def follow() -> None:
        shown = 0
        with nodes_of([host]) as (node,):
            is_last = False
            while not is_last:
                is_last = over.wait(_POLL_S)
                # The build does not depend on this connection, and the next turn makes a new one.
                with contextlib.suppress(Failure):
                    *lines, _unfinished = b"".join(node.read(path, shown, shown)).split(b"\n")
                    for line in lines:
                        shown += len(line) + 1
                        show(line.decode(errors="replace"))

    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    try:
        yield
    finally:
        over.set()
        follower.join(timeout=5)
