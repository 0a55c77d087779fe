"""Names what limited a phase's rate. The first rule that holds gives the answer."""

from typing import TYPE_CHECKING

from ycsb_testbed.analysis.figures.accounts import Bottleneck, Resource
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.figures.signals import Signal
from ycsb_testbed.analysis.figures.target import kept_up_with, target_of
from ycsb_testbed.analysis.probes.network import busiest_interface
from ycsb_testbed.model.units import format_bytes, format_latency, format_number
from ycsb_testbed.model.wording import listed

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

SATURATED, _NEARLY_SATURATED = 0.85, 0.7
SHORTEST_S = 3
_MOST_OF_THE_CPU = 0.75
_WAITING_THREADS, _DISK_WAIT, _SLIGHT_DISK_WAIT = 0.4, 0.3, 0.15
NOTABLE = _SLIGHT_QUEUE = 0.1
_ONE_WAY = 4  # times the bytes of the other direction
_HARDLY_READ = 0.01  # of the bytes written
_SLOWEST_LINK_BYTES_S = 1 << 20


class _Phase:
    def __init__(self, measured: "Measurement", summary: PhaseSummary) -> None:
        self.measured, self.summary = measured, summary

    def known(self, signal: Signal) -> float | None:
        return self.measured.signals.mean(signal)

    def __getitem__(self, signal: Signal) -> float:
        return self.known(signal) or 0

    @property
    def disk_wait(self) -> float:
        return max(self["io_pressure"], self["iowait_cores"], self["disk_busy"])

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


def _target(phase: _Phase) -> Bottleneck | None:
    target = target_of(phase.measured.phase)
    if not kept_up_with(target, phase.summary):
        return None
    rate = format_number(phase.summary.throughput_ops_s)
    return Bottleneck("target-rate", f"It kept up with its target of {target:,} ops/s, at {rate}.")


def _too_short(phase: _Phase) -> Bottleneck | None:
    if phase.measured.length_s >= SHORTEST_S:
        return None
    lasted = format_latency(phase.measured.length_s * 1e6)
    return Bottleneck("unknown", f"It lasted {lasted}, and the rules need {SHORTEST_S} s.")


def _cpu(phase: _Phase) -> Bottleneck | None:
    node, apart = phase["node_cpu"], phase["client_cpu"]
    if node >= SATURATED and apart >= SATURATED:
        both = f"The data node's CPUs were {node:.0%} busy, and the client's {apart:.0%}."
        return Bottleneck("unknown", both)
    if apart >= SATURATED:
        busy = f"The client's CPUs were {apart:.0%} busy, and the data node's {node:.0%}."
        return Bottleneck("client-cpu", busy)
    if node < SATURATED:
        return None
    # Where others fill the CPUs, the server may still be waiting for something else.
    is_ready = phase["threads_running"] >= _WAITING_THREADS
    if phase.measured.has_server and phase["own_cpu"] < node / 2 and (_disk(phase) or not is_ready):
        return None
    server, client, taken = phase["server_cores"], phase["client_cores"], phase["taken_cpu"]
    resource: Resource = "shared-cpu"
    if phase.measured.placement.shares_ycsbs_jvm:
        users = [f"the JVM, which holds both YCSB and the store, took {server:.2f} cores"]
    elif not phase.measured.has_server:
        users = [f"YCSB took {client:.2f} cores"]
    else:
        users = [f"the server took {server:.2f} cores", *[f"YCSB {client:.2f}"] * bool(client)]
        if taken < 1 - _MOST_OF_THE_CPU and server >= _MOST_OF_THE_CPU * (server + client):
            resource = "server-cpu"
        elif taken < 1 - _MOST_OF_THE_CPU and client >= _MOST_OF_THE_CPU * (server + client):
            resource = "client-cpu"
    if taken >= NOTABLE:
        users.append(f"other processes or the hypervisor took {taken:.0%} of all")
    return Bottleneck(resource, f"The data node's CPUs were {node:.0%} busy: {listed(users)}.")


def _traffic(phase: _Phase) -> str:
    read, written = format_bytes(phase["read_bytes"]), format_bytes(phase["written_bytes"])
    return f"the server read {read} and wrote {written} a second"


def _disk_by_bytes(phase: _Phase) -> Bottleneck | None:
    """For results that have no thread states and no queues."""
    if phase["iowait_cores"] < 2 * _DISK_WAIT:
        return None
    read, written = phase["read_bytes"], phase["written_bytes"]
    resource: Resource = "unknown"
    if max(read, written) > _ONE_WAY * min(read, written):
        resource = "disk-read" if read > written else "disk-write"
    waited = f"{phase['iowait_cores']:.2f} cores waited for I/O"
    return Bottleneck(resource, f"On average {waited}, and {_traffic(phase)}.")


def _disk(phase: _Phase) -> Bottleneck | None:
    limit, reads_s = phase.measured.phase.settings.read_iops, phase["disk_reads"]
    if limit and reads_s >= SATURATED * limit:
        made = f"The disk served {format_number(reads_s)} reads a second"
        return Bottleneck("disk-read", f"{made}, and read_iops allows {limit:,}.")
    if (waiting := phase.known("threads_waiting_for_disk")) is None:
        return _disk_by_bytes(phase)
    seen_waiting = waiting >= _WAITING_THREADS and phase.disk_wait >= _DISK_WAIT
    # A look once a second can miss waits as short as an SSD's, which the kernel still counts.
    counted = phase["disk_busy"] >= 0.5 and phase["io_pressure"] >= _SLIGHT_DISK_WAIT
    if not (phase.engine_may_limit and (seen_waiting or (counted and phase.in_engine))):
        return None
    reads, writes = phase["reads_queued"], phase["writes_queued"]
    evidence = f"On average {waiting:.1f} of the server's threads waited for the disk"
    if not seen_waiting:
        evidence = f"Some task waited for the disk {phase['io_pressure']:.0%} of the time"
    if not (reads or writes):  # it keeps no counters
        return Bottleneck("unknown", f"{evidence}, and {_traffic(phase)}.")
    if reads + writes < _SLIGHT_QUEUE:  # they waited on the way to it, as a limit makes them
        evidence += f", which was idle, and {_traffic(phase)}."
        if limit and phase["read_bytes"]:
            return Bottleneck("disk-read", f"{evidence} read_iops holds reads back before it.")
        return Bottleneck("unknown", evidence)
    evidence += (
        f". It was {min(phase['disk_busy'], 1):.0%} busy, with {reads:.1f} reads and "
        f"{writes:.1f} writes queued, and {_traffic(phase)}."
    )
    # Writes queue up with nobody waiting for them, but a thread waits for nearly every read.
    is_read = reads >= min(max(waiting, _WAITING_THREADS), reads + writes) / 2
    if is_read and writes >= reads and phase["read_bytes"] < _HARDLY_READ * phase["written_bytes"]:
        return Bottleneck("disk-write", f"{evidence} Its few reads waited behind the writes.")
    return Bottleneck("disk-read" if is_read else "disk-write", evidence)


def _one_thread(phase: _Phase) -> Bottleneck | None:
    busiest = phase["busiest_thread_cores"]
    compacts_unseen = phase["compacting"] >= 0.5 and not phase.engine_may_limit
    if busiest < SATURATED or compacts_unseen:
        return None
    used = f"took {min(busiest, 1):.0%} of a core, while the CPUs were {phase['node_cpu']:.0%} busy"
    if phase.measured.placement.shares_ycsbs_jvm:
        return Bottleneck("shared-cpu", f"One thread of the JVM, with YCSB and the store, {used}.")
    return Bottleneck("server-cpu", f"One of the server's threads {used}.")


def _links(phase: _Phase) -> list[tuple[float | None, str]]:
    """For each host's link that carried much: the share of its speed, if known, and words."""
    found = []
    for files in phase.measured.hosts:
        if (link := busiest_interface(files)) and link["name"] != "lo":
            rate = max(link["received_bytes"], link["sent_bytes"]) / phase.measured.length_s
            share = rate / link["speed_bytes_s"] if link["speed_bytes_s"] else None
            of_speed = "its speed is unknown" if share is None else f"{share:.0%} of its speed"
            where = f"the interface {link['name']} of {files.host.name}"
            if share or rate >= _SLOWEST_LINK_BYTES_S:
                found.append((share, f"{where} carried {format_bytes(rate)} a second ({of_speed})"))
    return found


def _network(phase: _Phase) -> Bottleneck | None:
    for share, words in _links(phase):
        if share and SATURATED <= share <= 1:  # above that, the stated speed is not a real one
            return Bottleneck("network", f"{words[0].upper()}{words[1:]}.")
    return None


def _nothing_saturated(phase: _Phase) -> Bottleneck:
    if phase.known("server_cores") is None:
        return Bottleneck("unknown", "The server's use of the machine was not measured.")
    thread = phase.known("busiest_thread_cores")
    shares = [phase["node_cpu"], phase["client_cpu"]]
    shares.append(phase["server_cores"] if thread is None else thread)
    seen = [f"the data node's CPUs were {phase['node_cpu']:.0%} busy"]
    seen.append(f"the server took {phase['server_cores']:.2f} cores")
    if phase.known("client_cpu") is not None:
        seen.append(f"the client's CPUs were {phase['client_cpu']:.0%} busy")
    on_disk = phase.known("threads_waiting_for_disk")
    if on_disk is None:
        on_disk = phase["iowait_cores"]
        seen.append(f"{on_disk:.2f} cores waited for I/O")
    else:
        seen.append(f"{on_disk:.1f} of its threads waited for the disk")
        if phase["read_bytes"] + phase["written_bytes"]:
            on_disk = max(on_disk, phase["io_pressure"])
            seen.append(f"I/O pressure was {phase['io_pressure']:.0%}")
    links = [link for link in _links(phase) if link[0] is None or link[0] >= _NEARLY_SATURATED]
    seen += [words for _, words in links]
    hosts = phase.measured.hosts
    unseen_link = len(hosts) > 1 and not any(map(busiest_interface, hosts))
    if max(shares) >= _NEARLY_SATURATED or on_disk >= _SLIGHT_DISK_WAIT or links or unseen_link:
        return Bottleneck("unknown", f"No one resource stands out: {listed(seen)}.")
    return Bottleneck("waiting", f"Nothing was saturated: {listed(seen)}.")


def _background(phase: _Phase) -> list[str]:
    """What else a reader needs to understand the answer."""
    said = []
    if phase["write_stalled"] >= NOTABLE:
        said.append(f"The engine held writers back for {phase['write_stalled']:.0%} of the time.")
    if phase["compacting"] >= NOTABLE:
        said.append(f"It was compacting for {phase['compacting']:.0%} of the time.")
    if phase["memory_limit_hits"] >= 1:
        limit = format_bytes(phase.measured.phase.memory)
        said.append(f"The server was at its memory limit of {limit}.")
    if phase["throttled"] >= NOTABLE:
        said.append(f"Heat throttled the CPUs for {phase['throttled']:.0%} of the time.")
    if (in_engine := phase.in_engine) is not None and in_engine < 0.5:
        said.append(f"Only {in_engine:.0%} of the latency was inside the engine.")
    return said


def bottleneck(measured: "Measurement", summary: PhaseSummary) -> Bottleneck | None:
    """None for a phase in which YCSB did nothing."""
    if not measured.histograms:
        return None
    phase = _Phase(measured, summary)
    if found := _target(phase) or _too_short(phase):
        return found
    found = _cpu(phase) or _disk(phase) or _one_thread(phase) or _network(phase)
    found = found or _nothing_saturated(phase)
    return Bottleneck(found.resource, " ".join([found.evidence, *_background(phase)]))
