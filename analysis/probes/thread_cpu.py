"""Reads thread-cpu.json, and splits the CPU time of a JVM that holds an embedded engine."""

from typing import TYPE_CHECKING

from ycsb_testbed.analysis.figures.accounts import CpuAccount
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.figures.reader import Reader
from ycsb_testbed.collect.probes.thread_cpu import FILE
from ycsb_testbed.collect.protocol import ThreadCpu

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement


class ThreadCpus(Reader):
    def add_figures(self, measured: "Measurement", summary: PhaseSummary) -> None:
        if not measured.placement.server_runs_ycsb:
            return
        summary.client_cpu_s = None  # what was measured as the client only relays its output
        taken: ThreadCpu | None = measured.servers[0].intact_json(FILE)
        if taken and summary.server_cpu_s is not None:
            rest_s = summary.server_cpu_s - taken["engine_s"] - taken["jvm_s"]
            summary.cpu = CpuAccount(
                engine_threads_s=taken["engine_s"],
                jvm_threads_s=taken["jvm_s"],
                calling_threads_s=max(rest_s, 0),  # a thread's time comes in ticks of 10 ms
            )


READER = ThreadCpus()
