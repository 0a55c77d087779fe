"""Reads network.json: what each host's interfaces carried while YCSB ran."""

from typing import TYPE_CHECKING

from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.figures.reader import Reader
from ycsb_testbed.analysis.read.host_files import HostFiles
from ycsb_testbed.collect.probes.network import FILE
from ycsb_testbed.collect.protocol import Interface

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement


def _carried_bytes(interface: Interface) -> int:
    """Loopback receives all that it sends."""
    return interface["sent_bytes"] + interface["received_bytes"] * (interface["name"] != "lo")


def busiest_interface(files: HostFiles) -> Interface | None:
    interfaces: list[Interface] = files.intact_json(FILE) or []
    return max(interfaces, key=_carried_bytes, default=None)


class Network(Reader):
    def add_figures(self, measured: "Measurement", summary: PhaseSummary) -> None:
        interfaces = list(filter(None, map(busiest_interface, measured.servers)))
        if summary.machine and interfaces and not measured.placement.shares_ycsbs_jvm:
            summary.machine.network_bytes = sum(map(_carried_bytes, interfaces))


READER = Network()
