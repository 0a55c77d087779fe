"""Is each host fit to measure on, and if not, what to do."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from ycsb_testbed.collect.procfs import IN_MEMORY
from ycsb_testbed.hosts import provisioning
from ycsb_testbed.hosts.remote import Node, Unreachable
from ycsb_testbed.model.manifest import PlannedSystem
from ycsb_testbed.model.units import format_bytes


class Finding(NamedTuple):
    host: str
    check: str
    status: str  # ok, warn or fail
    found: str
    remedy: str


def _clock(node: Node) -> tuple[float, float]:
    """The round trip and the node's clock offset, from the quickest of a few exchanges."""
    exchanges = []
    for _ in range(7):
        sent = time.time()
        clock = node.call("clock")
        round_trip = time.time() - sent
        exchanges.append((round_trip, clock - sent - round_trip / 2))
    return min(exchanges)


def _checks(node: Node, systems: dict[str, PlannedSystem]) -> Iterator[tuple[str, Any, str, str]]:
    """Each is a name, whether all is well, what was found, and the remedy."""
    host = node.host
    cache, workdir = node.absolute(host.cache), node.absolute(host.workdir)
    facts = node.call("survey", workdir=workdir, systems=[], volume=host.volume)
    yield "reachable", True, f"{facts['os']}, {facts['cores']} cores, {format_bytes(facts['memory_bytes'])}", ""
    needed = provisioning.needs(host, cache, systems, host.text("testbed_build_file") or None)
    missing = " ".join(node.call("missing_packages", packages=needed["packages"]))
    yield (
        "packages",
        not missing,
        f"missing {missing}" if missing else "installed",
        f"The first load installs them, or: sudo apt-get install {missing}",
    )
    on_disk = facts["file_system"] not in IN_MEMORY
    disk = f"{format_bytes(facts['free_bytes'])} under {workdir} ({facts['file_system']})"
    yield "free disk", on_disk and facts["free_bytes"] > 5 << 30, disk, "Choose a --workdir on a disk with room"
    round_trip, offset = _clock(node)
    yield (
        "round-trip time",
        round_trip < 0.2,
        f"{round_trip * 1000:.2f} ms from here",
        "Use --detach from a nearer machine",
    )
    yield (
        "clock offset",
        abs(offset) < 0.5,
        f"{offset * 1000:+.1f} ms from here",
        "Let NTP set it before you measure: sudo timedatectl set-ntp true",
    )
    yield (
        "swap",
        not facts["swap_bytes"],
        format_bytes(facts["swap_bytes"]) if facts["swap_bytes"] else "none",
        "sudo swapoff -a",
    )
    governor = facts["governor"]
    yield (
        "CPU governor",
        governor in (None, "performance"),
        governor or "not adjustable",
        "sudo cpupower frequency-set -g performance",
    )
    yield "battery", not facts["on_battery"], "discharging" if facts["on_battery"] else "on mains", "Plug it in"
    sleeps = node.call("may_suspend")
    yield (
        "suspend",
        not sleeps,
        "a laptop that may sleep" if sleeps else "not a laptop, or sleep is masked",
        "sudo systemctl mask sleep.target suspend.target",
    )
    yield (
        "open-file limit",
        facts["open_files"] >= 4096,
        str(facts["open_files"]),
        "Raise nofile in /etc/security/limits.conf",
    )
    kills = node.call("kills_at_logout")
    remedy = "Set KillUserProcesses=no in /etc/systemd/logind.conf"
    yield "detached jobs", not kills, "killed at logout" if kills else "outlive a logout", remedy
    if host.holds_data:
        kilobytes = facts["read_ahead_kb"]
        found = "unknown" if kilobytes is None else f"{kilobytes} KB"
        yield (
            "read-ahead",
            kilobytes is not None and kilobytes <= 128,
            found,
            "It decides larger-than-memory results: --set read_ahead_kb=128",
        )
    busy = [
        f"{other['name']} (pid {other['pid']}, {other['cpu_s']:.0%} of a core, {format_bytes(other['disk_bytes'])}/s)"
        for other in node.call("neighbours", seconds=1)
        if other["cpu_s"] >= 0.1 or other["disk_bytes"] >= 1 << 20
    ]
    yield "busy neighbours", not busy, ", ".join(busy[:5]) or "none", "Stop them, or they will make phases suspect"


def examine(node: Node, systems: dict[str, PlannedSystem]) -> Iterator[Finding]:
    try:
        for name, well, found, remedy in _checks(node, systems):
            yield Finding(node.host.name, name, "ok" if well else "warn", found, "" if well else remedy)
    except Unreachable as error:
        remedy = "Make `ssh` to it work without a prompt, with the inventory's user, port and key. It needs python3"
        yield Finding(node.host.name, "reachable", "fail", str(error), remedy)
