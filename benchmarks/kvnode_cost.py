"""What kvnode itself costs: its CPU against a bare echo server, and its speed on LMDB against
redis-server.

The two sides of a comparison take turns, in alternating order, so that a drifting machine affects
both alike.
"""

import argparse
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ycsb_testbed.collect.procfs import exact_cpu_s

ROOT = Path(__file__).resolve().parent.parent
LOOPBACK = "127.0.0.1"
VALUE = b"x" * 4000
RECORDS = 20_000
CONNECTIONS = 4


def resp(*parts: bytes) -> bytes:
    return b"*%d\r\n" % len(parts) + b"".join(
        b"$%d\r\n%s\r\n" % (len(part), part) for part in parts
    )


EXCHANGES = {
    "read": (resp(b"HGETALL", b"user1234567"), resp(b"field0", VALUE)),
    "update": (resp(b"UPDATE", b"user1234567", b"field0", VALUE), b":1\r\n"),
    "insert": (resp(b"INSERT", b"user1234567", b"field0", VALUE), b"+OK\r\n"),
}


class Server(NamedTuple):
    pid: int
    port: int


def run(*command: object, cwd: Path | None = None) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=cwd, input="", capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def serving(*command: object) -> Iterator[Server]:
    """Runs the command, with a free port for the word PORT, until the block ends."""
    port = free_port()
    words = [str(port if word == "PORT" else word) for word in command]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while not listening(port):
                if process.poll() is not None:
                    sys.exit(f"exit status {process.returncode} from {' '.join(words)}")
                time.sleep(0.01)
            yield Server(process.pid, port)
        finally:
            process.terminate()


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def kvnode_command(work: Path, engine: str) -> list[object]:
    run("make", "-C", ROOT / "kvnode", f"OUT={work / engine}", f"ENGINE={engine}")
    return [
        work / engine / "kvnode",
        "--bind",
        LOOPBACK,
        "--port",
        "PORT",
        "--dir",
        work / engine / "data",
    ]


def cpu_us_per_operation(server: Server, request: bytes, reply: bytes, rounds: int = 2000) -> float:
    with ExitStack() as stack:
        clients = [
            stack.enter_context(socket.create_connection((LOOPBACK, server.port)))
            for _ in range(CONNECTIONS)
        ]
        start = exact_cpu_s(server.pid)
        for _ in range(rounds):
            for client in clients:
                client.sendall(request)
            for client in clients:
                # The echo server's replies are all x. Anything else, an error above all, is not
                # this operation.
                if client.recv(len(reply), socket.MSG_WAITALL) not in (reply, b"x" * len(reply)):
                    sys.exit(f"wrong reply to {request[:20]!r}")
        return (exact_cpu_s(server.pid) - start) / (rounds * CONNECTIONS) * 1e6


def ycsb_throughput(
    work: Path, server: Server, kind: str, phase: str, threads: int, operations: int
) -> float:
    properties = {
        "workload": "site.ycsb.workloads.CoreWorkload",
        "recordcount": RECORDS,
        "operationcount": operations,
        "fieldcount": 1,
        "fieldlength": len(VALUE),
        "insertorder": "ordered",
        "requestdistribution": "zipfian",
        "readproportion": 0.8,
        "updateproportion": 0.2,
        "threadcount": threads,
        "resp.host": LOOPBACK,
        "resp.port": server.port,
        "resp.server": kind,
    }
    options = [word for key, value in properties.items() for word in ("-p", f"{key}={value}")]
    output = run(
        "java",
        "-cp",
        work / "java/lib/*",
        "site.ycsb.Client",
        "-db",
        "testbed.RespClient",
        phase,
        *options,
    )
    if sum(map(int, re.findall(r"Return=OK, (\d+)", output))) != operations:
        sys.exit(f"operations failed on {kind}:\n{output}")
    return float(re.findall(r"Throughput\(ops/sec\), (\S+)", output)[0])


def compare(
    ours: Callable[[], float], theirs: Callable[[], float], pairs: int
) -> list[tuple[float, float]]:
    return [(ours(), theirs()) if pair % 2 else (theirs(), ours())[::-1] for pair in range(pairs)]


def print_row(
    what: str, pairs: list[tuple[float, float]], target: float | None, at_most: bool
) -> None:
    ratios = [ours / theirs for ours, theirs in pairs]
    ratio = statistics.median(ratios)
    cells = [
        what,
        *(
            f"{statistics.median(side):,.{1 if at_most else 0}f}"
            for side in zip(*pairs, strict=True)
        ),
        f"{ratio:.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
        str(len(pairs)),
    ]
    if target is None:
        cells += ["none", ""]
    else:
        met = ratio <= target if at_most else ratio >= target
        cells += [f"at {'most' if at_most else 'least'} {target:.2f}", "met" if met else "missed"]
    print("|", " | ".join(cells), "|", flush=True)


def against_echo(work: Path, pairs: int) -> None:
    run(
        "g++",
        "-std=c++17",
        "-O2",
        "-pthread",
        ROOT / "benchmarks/echo_server.cc",
        "-o",
        work / "echo",
    )
    with serving(*kvnode_command(work, "null")) as kvnode:
        for name, (request, reply) in EXCHANGES.items():
            with serving(work / "echo", "PORT", len(request), len(reply)) as echo:
                ours, theirs = (
                    partial(cpu_us_per_operation, server, request, reply)
                    for server in (kvnode, echo)
                )
                what = f"CPU µs per {name}, null engine, against an echo server"
                print_row(what, compare(ours, theirs, pairs), 1.15, at_most=True)


def against_redis(work: Path, pairs: int, operations: int) -> None:
    run(
        "mvn",
        "-B",
        "-q",
        "-f",
        ROOT / "bindings/pom.xml",
        "package",
        f"-Dtestbed.out={work / 'java'}",
    )
    with (
        serving(*kvnode_command(work, "lmdb"), "--set", f"map_size={4 << 30}") as kvnode,
        serving(*kvnode_command(work, "null")) as null,
        serving(
            "redis-server", "--bind", LOOPBACK, "--port", "PORT", "--dir", work, "--save", ""
        ) as redis,
    ):
        ycsb_throughput(work, kvnode, "kvnode", "-load", 4, RECORDS)
        ycsb_throughput(work, redis, "redis", "-load", 4, RECORDS)
        # The null engine shows how much of a gap is the server's, and not LMDB's.
        for engine, server, threads in (
            ("LMDB", kvnode, 4),
            ("LMDB", kvnode, 64),
            ("null engine", null, 64),
        ):
            ours = partial(ycsb_throughput, work, server, "kvnode", "-t", threads, operations)
            theirs = partial(ycsb_throughput, work, redis, "redis", "-t", threads, operations)
            what = f"Operations a second, {engine}, 80/20, {threads} threads, against redis-server"
            print_row(what, compare(ours, theirs, pairs), 1, at_most=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--pairs",
        type=int,
        default=6,
        help="of YCSB runs; the shorter CPU runs get five times more",
    )
    parser.add_argument("--operations", type=int, default=150_000, help="in each YCSB run")
    options = parser.parse_args()
    print("| What | kvnode | Baseline | Median ratio (range) | Pairs | Target | Result |")
    print("|---|--:|--:|--:|--:|---|---|")
    with tempfile.TemporaryDirectory(prefix="kvnode-cost-") as work:
        against_echo(Path(work), 5 * options.pairs)
        against_redis(Path(work), options.pairs, options.operations)


if __name__ == "__main__":
    main()
