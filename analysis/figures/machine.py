"""Gives the machine's account of a phase, and that of the threads of a JVM with an engine in it."""

import numpy as np

from ycsb_testbed.analysis.figures.accounts import CpuAccount, MachineAccount
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.read.host_files import busiest_interface, carried_bytes
from ycsb_testbed.analysis.read.spans import Span, total_s
from ycsb_testbed.analysis.unknowns import total, whole
from ycsb_testbed.collect.probes import thread_cpu
from ycsb_testbed.collect.protocol import ThreadCpu


def add_account(measured: Measurement, summary: PhaseSummary) -> None:
    if measured.servers[0].machine.empty or not len(measured.throughput):
        return
    signals = measured.signals
    dirty = signals.each_second["dirty_bytes"]
    throttled = signals.mean("throttled")
    summary.machine = account = MachineAccount(
        cpu_busy=signals.mean("node_cpu"),
        cpu_pressure=signals.mean("cpu_pressure"),
        io_pressure=signals.mean("io_pressure"),
        memory_pressure=signals.mean("memory_pressure"),
        disk_busy=signals.mean("disk_busy"),
        disk_queue=total([signals.mean("reads_queued"), signals.mean("writes_queued")]),
        peak_dirty_bytes=None if np.isnan(dirty).all() else whole(np.nanmax(dirty)),
        threads_running=signals.mean("threads_running"),
        threads_waiting_for_disk=signals.mean("threads_waiting_for_disk"),
        throttled_s=None if throttled is None else throttled * len(dirty),
    )
    if (pauses := measured.jvm_pauses) is not None:
        account.jvm_pause_s = total_s(pauses, Span(0, measured.length_s))
        account.longest_jvm_pause_s = max((end - start for start, end in pauses), default=0.0)
    interfaces = list(filter(None, map(busiest_interface, measured.servers)))
    if interfaces and not measured.placement.shares_ycsbs_jvm:
        account.network_bytes = sum(map(carried_bytes, interfaces))


def add_thread_cpu(measured: Measurement, summary: PhaseSummary) -> None:
    if not measured.placement.server_runs_ycsb:
        return
    summary.client_cpu_s = None  # what was measured as the client only relays its output
    taken: ThreadCpu | None = measured.servers[0].intact_json(thread_cpu.FILE)
    if taken and summary.server_cpu_s is not None:
        rest_s = summary.server_cpu_s - taken["engine_s"] - taken["jvm_s"]
        summary.cpu = CpuAccount(
            engine_threads_s=taken["engine_s"],
            jvm_threads_s=taken["jvm_s"],
            calling_threads_s=max(rest_s, 0),  # a thread's time comes in ticks of 10 ms
        )
