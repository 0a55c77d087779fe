"""The nodes' own connection during a phase: barriers, alarms, a heartbeat and the clock offset.

With it a phase needs no controller. The first data node is the hub, and its clock is the phase's
clock.
"""

from __future__ import annotations

import contextlib
import hmac
import itertools
import json
import math
import os
import socket
import threading
import time
from functools import partial
from typing import Any

from . import procfs
from .alarm import Alarm, now
from .errors import Cause, Problem
from .protocol import JobSpec, Process, Silence
from .silences import Deliveries

_BEATS_A_SECOND = 4
_PING_EVERY = 20  # beats, once the first few have found the clock offset
_LONGEST_HELLO = 1024


class Link:
    def __init__(self, spec: JobSpec, alarm: Alarm) -> None:
        self.host, self.hub, self.hosts = spec["host"], spec["hosts"][0], spec["hosts"]
        self.endpoint = (spec["hub_address"], spec["settings"]["control_port"])
        self.settings, self.alarm = spec["settings"], alarm
        self._token = f"{spec['secret']} {spec['id']}"
        self.offset_s = 0.0
        self.round_trip_s: float | None = None
        self.silences: list[Silence] = []
        self.agents: list[Process] = []  # of all hosts, since some may share a machine
        self._peers: dict[str, Deliveries] = {}
        self._reached: dict[str, int] = {}
        self._barrier = 0
        self._raised: set[int] = set()  # the barriers at which `anyone` is true
        self._parcels: dict[int, list[Any]] = {}  # by the barrier that they came before
        self._last_barrier = math.inf
        self._sending = threading.Lock()

    def join(self) -> None:
        if len(self.hosts) == 1:
            return
        self.alarm.listeners.append(self._pass_on)
        deadline = now() + self.settings["ready_timeout_s"]
        if self.host == self.hub:
            self._accept(deadline)
        else:
            self._connect(deadline)
        self.alarm.thread(self._beat)
        self.barrier()
        self._introduce(procfs.identity(os.getpid()))

    def _introduce(self, agent: Process) -> None:
        """Every host knows it by the next barrier."""
        if agent not in self.agents:
            self.agents.append(agent)
            self._broadcast(agent=agent)

    def barrier(self) -> None:
        """Returns when every host has come this far."""
        self._barrier += 1
        if self.host != self.hub:
            self._broadcast(reached=self._barrier)
        self.alarm.wait(
            lambda: all(self._reached.get(peer, 0) >= self._barrier for peer in self._peers)
        )
        if self.host == self.hub:
            self._broadcast(reached=self._barrier)

    def anyone(self, here: bool) -> bool:
        """Whether something holds on any host."""
        if here:
            self._raise(self._barrier + 1)
        self.barrier()
        return self._barrier in self._raised

    def from_the_hub(self, own: object) -> Any:
        """The hub's value, as JSON carries it."""
        return self._exchange(own, sends=self.host == self.hub)[-1]

    def to_the_hub(self, own: object) -> list[Any]:
        """On the hub, every host's value."""
        return self._exchange(own, sends=self.host != self.hub)

    def _exchange(self, own: object, sends: bool) -> list[Any]:
        """One way at a time, or two large messages could wait for each other."""
        if sends:
            self._broadcast(parcel=own, before=self._barrier + 1)
        self.barrier()
        return [own, *self._parcels.pop(self._barrier, [])]

    def _raise(self, barrier: int) -> None:
        if barrier not in self._raised:
            self._raised.add(barrier)
            self._broadcast(raised=barrier)

    def leave(self) -> None:
        """A host that goes away after this last barrier is no fault."""
        self._last_barrier = self._barrier + 1
        self.barrier()

    def _pass_on(self, cause: Cause) -> None:
        sentence = cause.sentence if cause.peer else f"{self.host}: {cause.sentence}"
        self._broadcast(alarm=sentence, code=cause.code, host=cause.peer or self.host)

    def _hello(self, host: str) -> bytes:
        return f"{self._token} {host}\n".encode()

    def _accept(self, deadline: float) -> None:
        family = socket.getaddrinfo(*self.endpoint)[0][0]
        with socket.create_server(self.endpoint, family=family) as listener:
            listener.settimeout(0.2)
            while missing := [host for host in self.hosts[1:] if host not in self._peers]:
                self.alarm.sleep(0)
                if now() > deadline:
                    raise Problem(
                        f"{', '.join(missing)} did not connect to port {self.endpoint[1]} in time"
                    )
                # Anything may knock at an open port. Only this phase's hosts are let in.
                with contextlib.suppress(OSError):
                    connection = listener.accept()[0]
                    connection.settimeout(2)
                    hello = connection.makefile("rb", buffering=0).readline(_LONGEST_HELLO)
                    if known := [h for h in missing if hmac.compare_digest(hello, self._hello(h))]:
                        self._add(known[0], connection)
                    else:
                        connection.close()

    def _connect(self, deadline: float) -> None:
        while True:
            try:
                connection = socket.create_connection(self.endpoint, timeout=2)
                break
            except OSError as error:
                if now() > deadline:
                    raise Problem(
                        f"cannot reach {self.hub} at {self.endpoint[0]}:{self.endpoint[1]}: {error}"
                    ) from error
                self.alarm.sleep(0.05)
        connection.sendall(self._hello(self.host))
        self._add(self.hub, connection)

    def _add(self, peer: str, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.settimeout(self.settings["link_timeout_s"])
        self._peers[peer] = Deliveries(connection)
        self.alarm.thread(partial(self._listen, peer))

    def _send(self, peer: str, **message: object) -> None:
        """An empty message is a heartbeat, and is sent as an empty line."""
        line = json.dumps(message).encode() + b"\n" if message else b"\n"
        with self._sending, contextlib.suppress(OSError):  # the listening side reports a lost peer
            self._peers[peer].connection.sendall(line)
            self._peers[peer].sent_bytes += len(line)

    def _broadcast(self, **message: object) -> None:
        for peer in list(self._peers):
            self._send(peer, **message)

    def _beat(self) -> None:
        for beat in itertools.count():
            for peer, deliveries in self._peers.items():
                if beat < _PING_EVERY or beat % _PING_EVERY == 0:
                    self._send(peer, ping=now())
                else:
                    self._send(peer)
                with self._sending:
                    silence = deliveries.look(now())
                if silence:
                    self.silences.append({"peer": peer, "from": silence[0], "to": silence[1]})
            time.sleep(1 / _BEATS_A_SECOND)

    def _listen(self, peer: str) -> None:
        heard = now()
        why = f"the agent on {peer} went away: it was killed, or its node restarted"
        try:
            for line in self._peers[peer].connection.makefile("rb"):
                heard = now()
                if line.strip():
                    self._receive(peer, json.loads(line))
        except ConnectionError:
            pass
        except OSError:
            why = (
                f"the link to {peer} was lost: nothing heard for {now() - heard:.0f} s "
                "(link_timeout_s)"
            )
        if self._reached.get(peer, 0) < self._last_barrier:
            self.alarm.ring(Cause(why, "peer-lost"))

    def _receive(self, peer: str, message: dict[str, Any]) -> None:
        if "ping" in message:
            self._send(peer, pong=message["ping"], clock=now())
        elif "pong" in message:
            round_trip = now() - message["pong"]
            if self.round_trip_s is None or round_trip < self.round_trip_s:
                self.round_trip_s = round_trip
                if peer == self.hub:
                    self.offset_s = message["clock"] - message["pong"] - round_trip / 2
        elif "agent" in message:
            self._introduce(message["agent"])
        elif "parcel" in message:
            self._parcels.setdefault(message["before"], []).append(message["parcel"])
        elif "raised" in message:
            self._raise(message["raised"])
        elif "reached" in message:
            self._reached[peer] = message["reached"]
            self.alarm.wake()
        else:  # an earlier release's agent sends only the sentence
            code, host = message.get("code", "other"), message.get("host", peer)
            self.alarm.ring(Cause(message["alarm"], code, host))
