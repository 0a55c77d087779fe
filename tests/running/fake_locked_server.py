"""A fake server that speaks kvnode's protocol, and sleeps under one lock for every request."""

import socketserver
import sys
import threading
import time
from pathlib import Path

port, nap = int(sys.argv[1]), Path(sys.argv[2])
lock, records = threading.Lock(), {}


class Session(socketserver.StreamRequestHandler):
    def word(self):
        return self.rfile.read(int(self.rfile.readline()[1:]) + 2)[:-2]

    def handle(self):
        while header := self.rfile.readline():
            command, key, *fields = [self.word() for _ in range(int(header[1:]))]
            with lock:
                time.sleep(0.005)
                if nap.exists():
                    nap.unlink()
                    time.sleep(3)
            if command == b"INSERT":
                records[key] = dict(zip(fields[::2], fields[1::2], strict=True))
                self.wfile.write(b"+OK\r\n")
            else:
                values = [records[key][name] for name in fields]  # the read-back's HMGET
                words = [b"$%d\r\n%s\r\n" % (len(value), value) for value in values]
                self.wfile.write(b"*%d\r\n" % len(words) + b"".join(words))


with socketserver.ThreadingTCPServer(("127.0.0.1", port), Session, bind_and_activate=False) as server:
    server.allow_reuse_address = server.daemon_threads = True
    server.server_bind()
    server.server_activate()
    print("ready", flush=True)
    server.serve_forever()
