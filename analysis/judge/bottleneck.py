"""Names what limited a phase's rate. The first rule that holds gives the answer."""

from ycsb_testbed.analysis.facts import Fact, fact, in_turn
from ycsb_testbed.analysis.figures.accounts import Bottleneck, Resource
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.figures.signals import Signal
from ycsb_testbed.analysis.figures.target import kept_up_with, target_of
from ycsb_testbed.analysis.read.host_files import busiest_interface

SATURATED, _NEARLY_SATURATED = 0.85, 0.7
SHORTEST_S = 3
_MOST_OF_THE_CPU = 0.75
_HELD_BACK, _QUEUED_FOR_A_CORE = 1 / 3, 0.5  # of the time
_WAITING_THREADS, _DISK_WAIT, _SLIGHT_DISK_WAIT = 0.4, 0.3, 0.15
NOTABLE = _SLIGHT_QUEUE = 0.1
_ONE_WAY = 4  # times the bytes of the other direction
HARDLY_READ = 0.01  # of the bytes written
_SLOWEST_LINK_BYTES_S = 1 << 20


class _Phase:
    def __init__(self, measured: Measurement, summary: PhaseSummary) -> None:
        self.measured, self.summary = measured, summary

    def known(self, signal: Signal) -> float | None:
        return self.measured.signals.mean(signal)

    def __getitem__(self, signal: Signal) -> float:
        return self.known(signal) or 0

    @property
    def in_engine(self) -> float | None:
        """The share of the clients' waiting that was spent in the engine's calls."""
        if not (inside := self.summary.engine_latency):
            return None
        outside = [self.summary.latency[name] for name in inside]
        inner, outer = (
            sum((each.avg_us or 0) * each.count for each in side)
            for side in (inside.values(), outside)
        )
        return inner / max(outer, inner)  # YCSB rounds down to whole microseconds, even to 0

    @property
    def engine_may_limit(self) -> bool:
        """If not, a busy disk or thread is background work that nobody waits for."""
        return self.in_engine is None or self.in_engine >= 0.5


def _cpu(phase: _Phase) -> Bottleneck | None:
    node, apart = phase["node_cpu"], phase["client_cpu"]
    if node >= SATURATED and apart >= SATURATED:
        return Bottleneck("unknown", fact("both-busy", node=node, client=apart))
    if apart >= SATURATED:
        return Bottleneck("client-cpu", fact("client-busy", node=node, client=apart))
    if node < SATURATED:
        return None
    # Where others fill the CPUs, the server may still be waiting for something else.
    is_ready = phase["threads_running"] >= _WAITING_THREADS
    if phase.measured.has_server and phase["own_cpu"] < node / 2 and (_disk(phase) or not is_ready):
        return None
    return _whose_cpu(phase)


def _whose_cpu(phase: _Phase) -> Bottleneck:
    server, client, taken = phase["server_cores"], phase["client_cores"], phase["taken_cpu"]
    resource: Resource = "shared-cpu"
    if phase.measured.placement.shares_ycsbs_jvm:
        users = [fact("jvm-cores", cores=server)]
    elif not phase.measured.has_server:
        users = [fact("ycsb-cores", cores=client)]
    else:
        users = [fact("server-cores", cores=server)]
        users += [fact("ycsb-too", cores=client)] * bool(client)
        if taken < 1 - _MOST_OF_THE_CPU and server >= _MOST_OF_THE_CPU * (server + client):
            resource = "server-cpu"
        elif taken < 1 - _MOST_OF_THE_CPU and client >= _MOST_OF_THE_CPU * (server + client):
            resource = "client-cpu"
    if taken >= NOTABLE:
        users.append(fact("others-took", share=taken))
    return Bottleneck(resource, fact("node-busy", node=phase["node_cpu"], users=users))


def _traffic(phase: _Phase) -> Fact:
    return fact("traffic", read=phase["read_bytes"], written=phase["written_bytes"])


def _disk_by_bytes(phase: _Phase) -> Bottleneck | None:
    """For results that have no thread states and no queues."""
    if phase["iowait_cores"] < 2 * _DISK_WAIT:
        return None
    read, written = phase["read_bytes"], phase["written_bytes"]
    resource: Resource = "unknown"
    if max(read, written) > _ONE_WAY * min(read, written):
        resource = "disk-read" if read > written else "disk-write"
    waited = fact("io-wait", cores=phase["iowait_cores"])
    return Bottleneck(resource, fact("waited-by-bytes", waited=waited, traffic=_traffic(phase)))


def _disk(phase: _Phase) -> Bottleneck | None:
    limit, reads_s = phase.measured.phase.settings.read_iops, phase["disk_reads"]
    if limit and reads_s >= SATURATED * limit:
        return Bottleneck("disk-read", fact("at-read-limit", reads=reads_s, limit=limit))
    if (waiting := phase.known("threads_waiting_for_disk")) is None:
        return _disk_by_bytes(phase)
    disk_wait = max(phase["io_pressure"], phase["iowait_cores"], phase["disk_busy"])
    # Linux counts the waiting of idle CPUs, so it shows less where others keep them busy.
    least_wait = _SLIGHT_DISK_WAIT if phase["node_cpu"] >= SATURATED else _DISK_WAIT
    seen_waiting = waiting >= _WAITING_THREADS and disk_wait >= least_wait
    # A look once a second can miss waits as short as an SSD's, which the kernel still counts.
    counted = phase["disk_busy"] >= 0.5 and phase["io_pressure"] >= _SLIGHT_DISK_WAIT
    if not (phase.engine_may_limit and (seen_waiting or (counted and phase.in_engine))):
        return None
    reads, writes = phase["reads_queued"], phase["writes_queued"]
    waited = fact("threads-waited", threads=waiting)
    if not seen_waiting:
        waited = fact("task-waited", share=phase["io_pressure"])
    seen = {"waited": waited, "traffic": _traffic(phase)}
    if not (reads or writes):  # it keeps no counters
        return Bottleneck("unknown", fact("disk-uncounted", **seen))
    limited = bool(limit and phase["read_bytes"])
    # They waited on the way to it, as a limit makes them, whatever others had queued there.
    if reads + writes < _SLIGHT_QUEUE or (limited and max(reads, writes) < waiting / 2):
        idle = fact("disk-idle", **seen, limited=limited)
        return Bottleneck("disk-read" if limited else "unknown", idle)
    busy = min(phase["disk_busy"], 1)
    evidence = fact("disk-queued", **seen, busy=busy, reads=reads, writes=writes)
    # Writes queue up with nobody waiting for them, but a thread waits for nearly every read.
    is_read = reads >= min(max(waiting, _WAITING_THREADS), reads + writes) / 2
    if is_read and writes >= reads and phase["read_bytes"] < HARDLY_READ * phase["written_bytes"]:
        return Bottleneck("disk-write", in_turn(evidence, fact("reads-behind-writes")))
    return Bottleneck("disk-read" if is_read else "disk-write", evidence)


def _one_thread(phase: _Phase) -> Bottleneck | None:
    busiest = phase["busiest_thread_cores"]
    compacts_unseen = phase["compacting"] >= 0.5 and not phase.engine_may_limit
    if busiest < SATURATED or compacts_unseen:
        return None
    in_jvm = phase.measured.placement.shares_ycsbs_jvm
    used = fact("one-thread", in_jvm=in_jvm, share=min(busiest, 1), node=phase["node_cpu"])
    return Bottleneck("shared-cpu" if in_jvm else "server-cpu", used)


def _links(phase: _Phase) -> list[tuple[float | None, Fact]]:
    """For each host's link that carried much: the share of its speed, if known, and the fact."""
    found = []
    for files in phase.measured.hosts:
        if (link := busiest_interface(files)) and link["name"] != "lo":
            rate = max(link["received_bytes"], link["sent_bytes"]) / phase.measured.length_s
            share = rate / link["speed_bytes_s"] if link["speed_bytes_s"] else None
            where = {"name": link["name"], "host": files.host.name, "known": share is not None}
            if share or rate >= _SLOWEST_LINK_BYTES_S:
                found.append((share, fact("link", **where, bytes_s=rate, share=share)))
    return found


def _network(phase: _Phase) -> Bottleneck | None:
    for share, link in _links(phase):
        if share and SATURATED <= share <= 1:  # above that, the stated speed is not a real one
            return Bottleneck("network", fact("link-full", link=link))
    return None


def _write_stalls(phase: _Phase) -> Bottleneck | None:
    """The engine's own brake, which leaves the CPUs and the disk with time to spare."""
    if phase["write_stalled"] < _HELD_BACK:
        return None
    waits = {name: (each.avg_us or 0) * each.count for name, each in phase.summary.latency.items()}
    waits.pop("READ-MODIFY-WRITE", None)  # its parts are counted
    if waits.get("READ", 0) + waits.get("SCAN", 0) > sum(waits.values()) / 2:
        return None
    busy = {"node": phase["node_cpu"], "disk": min(phase["disk_busy"], 1)}
    return Bottleneck("write-stall", fact("time-to-spare", **busy))


def _run_queue(phase: _Phase) -> Bottleneck | None:
    """Threads that hand requests to each other leave a core idle at times, and still lack CPU."""
    if phase["own_cpu"] < _NEARLY_SATURATED or phase["cpu_pressure"] < _QUEUED_FOR_A_CORE:
        return None
    found, queued = _whose_cpu(phase), fact("queued-for-a-core", share=phase["cpu_pressure"])
    return Bottleneck(found.resource, in_turn(found.evidence, queued))


def _nothing_saturated(phase: _Phase) -> Bottleneck:
    if phase.known("server_cores") is None:
        return Bottleneck("unknown", fact("unmeasured"))
    thread = phase.known("busiest_thread_cores")
    shares = [phase["node_cpu"], phase["client_cpu"]]
    shares.append(phase["server_cores"] if thread is None else thread)
    seen = [fact("node-cpus", share=phase["node_cpu"])]
    seen.append(fact("server-cores", cores=phase["server_cores"]))
    if phase.known("client_cpu") is not None:
        seen.append(fact("client-cpus", share=phase["client_cpu"]))
    on_disk = phase.known("threads_waiting_for_disk")
    if on_disk is None:
        on_disk = phase["iowait_cores"]
        seen.append(fact("io-wait", cores=on_disk))
    else:
        seen.append(fact("its-threads-waited", threads=on_disk))
        if phase["read_bytes"] + phase["written_bytes"]:
            on_disk = max(on_disk, phase["io_pressure"])
            seen.append(fact("io-pressure", share=phase["io_pressure"]))
    links = [link for link in _links(phase) if link[0] is None or link[0] >= _NEARLY_SATURATED]
    seen += [link for _, link in links]
    hosts = phase.measured.hosts
    unseen_link = len(hosts) > 1 and not any(map(busiest_interface, hosts))
    if max(shares) >= _NEARLY_SATURATED or on_disk >= _SLIGHT_DISK_WAIT or links or unseen_link:
        return Bottleneck("unknown", fact("nothing-stands-out", seen=seen))
    return Bottleneck("waiting", fact("nothing-saturated", seen=seen))


def _background(phase: _Phase) -> list[Fact]:
    """What else a reader needs to understand the answer."""
    said = []
    if phase["write_stalled"] >= NOTABLE:
        said.append(fact("held-writers", share=phase["write_stalled"]))
    if phase["compacting"] >= NOTABLE:
        said.append(fact("compacting", share=phase["compacting"]))
    if phase["memory_limit_hits"] >= 1:
        said.append(fact("at-memory-limit", limit=phase.measured.phase.memory))
    if phase["throttled"] >= NOTABLE:
        said.append(fact("throttled", share=phase["throttled"]))
    if (in_engine := phase.in_engine) is not None and in_engine < 0.5:
        said.append(fact("outside-engine", share=in_engine))
    return said


def bottleneck(measured: Measurement, summary: PhaseSummary) -> Bottleneck | None:
    """None for a phase in which YCSB did nothing."""
    if not measured.histograms:
        return None
    if kept_up_with(target := target_of(measured.phase), summary):
        kept_up = fact("kept-up", target=target, rate=summary.throughput_ops_s)
        return Bottleneck("target-rate", kept_up)
    if (lasted_s := measured.length_s) < SHORTEST_S:
        return Bottleneck("unknown", fact("too-short", lasted_s=lasted_s, needed_s=SHORTEST_S))
    phase = _Phase(measured, summary)
    found = _cpu(phase) or _disk(phase) or _one_thread(phase) or _network(phase)
    if not found or found.resource == "unknown":
        found = _write_stalls(phase) or found or _run_queue(phase) or _nothing_saturated(phase)
    return Bottleneck(found.resource, in_turn(found.evidence, *_background(phase)))
