"""Is each host fit to measure on, and if not, what to do."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from ycsb_testbed.collect import logout
from ycsb_testbed.collect.procfs import IN_MEMORY
from ycsb_testbed.collect.protocol import Survey
from ycsb_testbed.hosts import provisioning, releases
from ycsb_testbed.hosts.remote import Node, Unreachable
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import PlannedSystem
from ycsb_testbed.model.settings import Settings
from ycsb_testbed.model.units import format_bytes


class Finding(NamedTuple):
    host: str
    check: str
    status: str  # ok, warn or fail
    found: str
    remedy: str


class _Check(NamedTuple):
    name: str
    well: bool
    found: str
    remedy: str
    otherwise: str = "warn"


def _installation(
    node: Node, facts: Survey, systems: dict[str, PlannedSystem], settings: Settings
) -> Iterator[_Check]:
    host, agent = node.host, node.agent
    cache, workdir = agent.absolute(path=host.cache), agent.absolute(path=host.workdir)
    build_file = host.text("testbed_build_file") or None
    needed = provisioning.needs(host, cache, systems, build_file, [settings])
    missing = " ".join(agent.missing_packages(packages=needed["packages"]))
    remedy = f"The first load installs them, or: sudo apt-get install {missing}"
    yield _Check("packages", not missing, f"missing {missing}" if missing else "installed", remedy)

    roomy = facts["file_system"] not in IN_MEMORY and facts["free_bytes"] > 5 << 30
    found = f"{format_bytes(facts['free_bytes'])} under {workdir} ({facts['file_system']})"
    yield _Check("free disk", roomy, found, "Choose a --workdir on a disk with room")


def _releases(node: Node, systems: dict[str, PlannedSystem]) -> Iterator[_Check]:
    for label, planned in provisioning.served_by(node.host, systems).items():
        if planned.description.releases:
            system, problem = planned.model_copy(), ""
            try:
                releases.pin({label: system}, node.agent)
            except Refusal as refusal:
                problem = str(refusal)
            found = str(system.release or "not available")
            yield _Check(f"release of {label}", not problem, found, problem, otherwise="fail")


def _conditions(node: Node, workdir: str, settings: Settings) -> Iterator[_Check]:
    for condition in provisioning.conditions_on(node.host, [settings]):
        if condition.needs:
            problem = node.agent.host_problem(condition=condition.name, workdir=workdir)
            found = f"{'needs' if problem else 'has'} {condition.needs}"
            yield _Check(condition.name, not problem, found, problem or "", otherwise="fail")


def _timing(node: Node) -> Iterator[_Check]:
    """From the quickest of a few exchanges."""
    exchanges = []
    for _ in range(7):
        sent = time.time()
        clock = node.agent.clock()
        round_trip = time.time() - sent
        exchanges.append((round_trip, clock - sent - round_trip / 2))
    round_trip, offset = min(exchanges)

    found = f"{round_trip * 1000:.2f} ms from here"
    yield _Check("round-trip time", round_trip < 0.2, found, "Use --detach from a nearer machine")

    remedy = "Let NTP set it before you measure: sudo timedatectl set-ntp true"
    yield _Check("clock offset", abs(offset) < 0.5, f"{offset * 1000:+.1f} ms from here", remedy)


def _machine(node: Node, facts: Survey) -> Iterator[_Check]:
    swap = facts["swap_bytes"]
    yield _Check("swap", not swap, format_bytes(swap) if swap else "none", "sudo swapoff -a")

    governor, remedy = facts["governor"], "sudo cpupower frequency-set -g performance"
    steady = governor in (None, "performance")
    yield _Check("CPU governor", steady, governor or "not adjustable", remedy)

    found = "discharging" if facts["on_battery"] else "on mains"
    yield _Check("battery", not facts["on_battery"], found, "Plug it in")

    sleeps = node.agent.may_suspend()
    found = "a laptop that may sleep" if sleeps else "stays awake during an experiment"
    remedy = "Allow sudo without a password, or: sudo systemctl mask sleep.target suspend.target"
    yield _Check("suspend", not sleeps, found, remedy)

    files, remedy = facts["open_files"], "Raise nofile in /etc/security/limits.conf"
    yield _Check("open-file limit", files >= 4096, str(files), remedy)

    kills = node.agent.kills_at_logout()
    found = "killed at logout" if kills else "outlive a logout"
    yield _Check("detached jobs", not kills, found, logout.REMEDY, otherwise="fail")

    if node.host.holds_data:
        kilobytes = facts["read_ahead_kb"]
        found = "unknown" if kilobytes is None else f"{kilobytes} KB"
        remedy = "It decides larger-than-memory results: --set read_ahead_kb=128"
        yield _Check("read-ahead", kilobytes is not None and kilobytes <= 128, found, remedy)


def _neighbours(node: Node) -> Iterator[_Check]:
    busy = []
    for other in node.agent.neighbours(seconds=1):
        if other["cpu_s"] >= 0.1 or other["disk_bytes"] >= 1 << 20:
            use = f"{other['cpu_s']:.0%} of a core, {format_bytes(other['disk_bytes'])}/s"
            unit = f"{'user ' * other['is_user_unit']}unit {other['unit']}, " * bool(other["unit"])
            busy.append(f"{other['name']} (pid {other['pid']}, {unit}{use})")
    remedy = "Stop them (systemctl [--user] stop UNIT), or they will make phases suspect"
    yield _Check("busy neighbours", not busy, ", ".join(busy[:5]) or "none", remedy)


def _checks(node: Node, systems: dict[str, PlannedSystem], settings: Settings) -> Iterator[_Check]:
    workdir = node.agent.absolute(path=node.host.workdir)
    facts = node.agent.survey(workdir=workdir, systems=[], volume=node.host.volume)
    found = f"{facts['os']}, {facts['cores']} cores, {format_bytes(facts['memory_bytes'])}"
    yield _Check("reachable", True, found, "")
    yield from _installation(node, facts, systems, settings)
    yield from _releases(node, systems)
    yield from _conditions(node, workdir, settings)
    yield from _timing(node)
    yield from _machine(node, facts)
    yield from _neighbours(node)


def examine(node: Node, systems: dict[str, PlannedSystem], settings: Settings) -> Iterator[Finding]:
    host = node.host.name
    try:
        for name, well, found, remedy, otherwise in _checks(node, systems, settings):
            yield Finding(host, name, "ok" if well else otherwise, found, "" if well else remedy)
    except Unreachable as error:
        remedy = (
            "Make `ssh` to it work without a prompt, with the inventory's user, port and key. "
            "It needs python3"
        )
        yield Finding(host, "reachable", "fail", str(error), remedy)
