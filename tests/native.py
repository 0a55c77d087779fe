"""Builds and servers for the tests of kvnode and the bindings."""

import functools
import os
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from ycsb_testbed.hosts import releases
from ycsb_testbed.model.systems import describe, locate

ROOT = Path(__file__).parent.parent
RELEASED = ["leveldb", "rocksdb"]
ENGINES = ["lmdb", "leveldb", "rocksdb", "sqlite", "wiredtiger"]
QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


@functools.cache
def _scratch():
    return tempfile.TemporaryDirectory(prefix="testbed native ")


def scratch():
    """Where builds last until the tests end. The name has spaces on purpose."""
    return Path(_scratch().name)


def run(*command, **options):
    return subprocess.run([str(word) for word in command], capture_output=True, text=True, timeout=600, **options)


def succeed(*command, **options):
    done = run(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def make(out, engine, *arguments):
    return run("make", "-C", ROOT / "kvnode", f"OUT={out}", f"ENGINE={engine}", "WERROR=1", *arguments)


def release_prefix(engine):
    """Of the default release. It stays in the user's cache, as Maven's downloads do, so it is fetched only once."""
    offered = describe(locate(engine)).releases
    return releases.download(releases.resolve(offered, offered.default, releases.platform_of(os.uname().machine)))


@functools.cache
def kvnode_binary(engine):
    """On the library that is measured by default."""
    done = make(scratch() / engine, engine, f"PREFIX={release_prefix(engine) if engine in RELEASED else ''}")
    assert done.returncode == 0, done.stderr
    return scratch() / engine / "kvnode"


@functools.cache
def kvnode_library(engine):
    done = make(scratch() / engine, engine, "EMBEDDED=1")
    assert done.returncode == 0, done.stderr
    return scratch() / engine / "libkvnode.so"


@functools.cache
def bindings(profile):
    out = scratch() / f"bindings {profile}"
    command = ["mvn", "-B", "-q", "package", f"-Dtestbed.out={out}", "-Dwerror=true"]
    environment = os.environ | {"MAVEN_OPTS": " ".join([os.environ.get("MAVEN_OPTS", ""), *QUICK_JVM])}
    succeed(*command, *(["-P", profile] if profile else []), cwd=ROOT / "bindings", env=environment)
    return out


@functools.cache
def driver_classes():
    sources = (ROOT / "bindings/src/test/java").glob("*.java")
    succeed("javac", "-cp", bindings(None) / "lib/core-0.17.0.jar", "-d", scratch() / "driver", *sources)
    return scratch() / "driver"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    """A process whose output, up to the line that says it is ready, is in `log`; after `stop`, all of it is."""

    def __init__(self, command, port, ready):
        self.port = port
        self.log = ""
        self.process = subprocess.Popen(
            [str(word) for word in command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        while ready not in self.log:
            line = self.process.stdout.readline()
            assert line, f"the server ended early:\n{self.log}"
            self.log += line

    def stop(self):
        if self.process.returncode is None:
            self.process.terminate()
            try:
                self.log += self.process.communicate(timeout=60)[0]
            finally:
                self.process.kill()
        return self.process.returncode

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


def kvnode(engine, directory, *settings, binary=None, port=None):
    binary = binary or kvnode_binary(engine)
    port = port or free_port()
    command = [binary, "--bind", "127.0.0.1", "--port", port, "--dir", directory]
    return Server(command + [word for setting in settings for word in ("--set", setting)], port, "kvnode: ready")


def redis(directory):
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", directory]
    return Server(command, port, "Ready to accept connections")


def postgresql(directory):
    """Its user and database are both `postgres`."""
    pg, port = ROOT / "ansible/roles/postgresql/files/pg", free_port()
    succeed("sh", pg, "initdb", "-D", directory, "-U", "postgres", "-A", "trust", "--no-locale", "--no-sync")
    command = ["sh", pg, "postgres", "-D", directory, "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
    return Server(command, port, "ready to accept connections")


class ServerError(Exception):
    pass


class Client:
    """A RESP client that can also send what a real one never would."""

    def __init__(self, connection):
        self.send = connection.sendall
        self.input = connection.makefile("rb")

    def __call__(self, *words):
        self.send(encode(*words))
        return self.reply()

    def reply(self):
        line = self.input.readline()
        kind, text = line[:1], line[1:-2].decode()
        if kind == b"-":
            raise ServerError(text)
        if kind == b"*":
            return [self.reply() for _ in range(int(text))]
        if kind == b"$":
            return None if text == "-1" else self.input.read(int(text) + 2)[:-2]
        return {b"+": str, b":": int}[kind](text)


def encode(*words):
    parts = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    return b"*%d\r\n" % len(parts) + b"".join(b"$%d\r\n%s\r\n" % (len(part), part) for part in parts)


@contextmanager
def connect(server):
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client = Client(connection)
        with client.input:
            yield client
