"""A fake server that speaks kvnode's protocol, and whose speed and faults are known beforehand.

It serves one request at a time, each in exactly `service_ms`. Its faults:

    corrupts   changes one byte of every tenth record that is inserted
    drops      acknowledges every update and delete, and keeps none
    lags       keeps the last LAG writes in memory until it is stopped in good order
    flushes    flushes each write, but acknowledges it even if the disk has gone
    rots       after a crash, has one byte changed in each of the first ROTTEN records
    sulks      after a crash, does not start
    hangs      after a crash, starts and never answers
"""

import contextlib
import os
import pickle
import signal
import socketserver
import sys
import threading
import time
from collections import deque
from pathlib import Path

LAG, ROTTEN = 50, 3


def changed(fields):
    return {name: value[:-1] + bytes([value[-1] ^ 1]) for name, value in fields.items()}


class Store:
    def __init__(self, folder, service_ms, fault):
        self.service_s, self.fault = float(service_ms) / 1000, fault
        self.records, self.unwritten, self.lock, self.free_at = {}, deque(), threading.Lock(), 0
        self.in_use, self.log = folder / "in-use", (folder / "log").open("a+b", buffering=0)
        with (folder / "log").open("rb") as log:
            while log.peek(1):
                key, fields = pickle.load(log)
                self.apply(key, fields)
        if self.in_use.exists() and fault == "sulks":
            sys.exit("the log is torn")
        for key in list(self.records)[:ROTTEN] if self.in_use.exists() and fault == "rots" else []:
            self.records[key] = changed(self.records[key])
        if self.in_use.exists() and fault == "hangs":
            self.service_s = 3600
        self.in_use.touch()

    def await_turn(self):
        with self.lock:
            self.free_at = done_at = max(self.free_at, time.monotonic()) + self.service_s
        time.sleep(max(done_at - time.monotonic(), 0))

    def apply(self, key, fields):
        """No fields stand for a delete."""
        self.records.setdefault(key, {}).update(fields)
        if not fields:
            del self.records[key]

    def write(self, command, key, fields):
        with self.lock:
            if self.fault == "drops" and command != b"INSERT":
                return
            if self.fault == "corrupts" and len(self.records) % 10 == 0:
                fields = changed(fields)
            self.apply(key, fields)
            self.unwritten.append((key, fields))
            with contextlib.suppress(*[OSError] * (self.fault == "flushes")):
                self.flush(LAG if self.fault == "lags" else 0)
                if self.fault == "flushes":
                    os.fsync(self.log.fileno())

    def flush(self, keep):
        while len(self.unwritten) > keep:
            self.log.write(pickle.dumps(self.unwritten.popleft()))

    def close(self, *_):
        self.flush(0)
        self.in_use.unlink()
        os._exit(0)


def array(words):
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(word), word) for word in words)


class Session(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def word(self):
        return self.rfile.read(int(self.rfile.readline()[1:]) + 2)[:-2]

    def handle(self):
        store = self.server.store
        while header := self.rfile.readline():
            command, key, *words = [self.word() for _ in range(int(header[1:]))]
            store.await_turn()
            if command in (b"INSERT", b"UPDATE", b"DEL"):
                store.write(command, key, dict(zip(words[::2], words[1::2], strict=True)))
                self.wfile.write(b"+OK\r\n" if command == b"INSERT" else b":1\r\n")
            elif key not in store.records:
                self.wfile.write(b"*%d\r\n" % len(words) + b"$-1\r\n" * len(words))
            elif command == b"HMGET":
                self.wfile.write(array([store.records[key][name] for name in words]))
            else:
                self.wfile.write(array([word for pair in store.records[key].items() for word in pair]))


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 256


if __name__ == "__main__":
    port, folder, *manner = sys.argv[1:]
    with Server(("127.0.0.1", int(port)), Session) as server:
        server.store = Store(Path(folder), *manner)
        signal.signal(signal.SIGTERM, server.store.close)
        print("ready", flush=True)
        server.serve_forever()
