"""The section that backs a group's explanations: the accounts, and the episodes."""

from collections.abc import Callable, Iterator
from typing import Any

from ycsb_testbed.analysis.compare.groups import Group, Repeats, label_of, typical
from ycsb_testbed.analysis.render.document import Block, Section
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.units import ABSENT, format_bytes, format_latency, format_number

_MOST_EPISODES = 10  # of each system
_COUNT, _SHARE = "{:,}".format, "{:.0%}".format
_Rows = dict[str, tuple[str, Callable[[Any], str]]]  # by field: its label, and how to word it


def _brief(seconds: float) -> str:
    return format_latency(seconds * 1e6) if seconds else "none"


_ENGINE: _Rows = {
    "flushes": ("Flushes", _COUNT),
    "flush_bytes": ("Written by flushes", format_bytes),
    "compactions": ("Compactions", _COUNT),
    "compaction_read_bytes": ("Read by compactions", format_bytes),
    "compaction_written_bytes": ("Written by compactions", format_bytes),
    "compaction_s": ("Time compacting", format_duration),
    "write_stall_s": ("Time with writers held back", format_duration),
    "write_stop_s": ("Of that, stopped altogether", format_duration),
    "levels": ("Files in each level", lambda files: " ".join(map(str, files))),
    "cache_hits": ("Block cache hits", _COUNT),
    "cache_misses": ("Block cache misses", _COUNT),
    "major_faults": ("Page faults that read the disk", _COUNT),
    "minor_faults": ("Other page faults", _COUNT),
    "free_pages": ("Free pages", _COUNT),
    "free_pages_growth": ("Growth of the free list", "{:+,} pages".format),
    "collector_ticks_s": ("Ticks of the collector's timer", lambda ticks: _COUNT(len(ticks))),
}
_MACHINE: _Rows = {
    "cpu_busy": ("CPUs busy", _SHARE),
    "cpu_pressure": ("CPU pressure", _SHARE),
    "io_pressure": ("I/O pressure", _SHARE),
    "memory_pressure": ("Memory pressure", _SHARE),
    "disk_busy": ("Disk busy", _SHARE),
    "disk_queue": ("Requests queued at the disk", format_number),
    "peak_dirty_bytes": ("Most dirty pages", format_bytes),
    "threads_running": ("Server threads running or ready", format_number),
    "threads_waiting_for_disk": ("Server threads waiting for the disk", format_number),
    "throttled_s": ("Thermal throttling", format_duration),
    "jvm_pause_s": ("JVM pauses", _brief),
    "longest_jvm_pause_s": ("Longest JVM pause", _brief),
    "network_bytes": ("Network traffic", format_bytes),
}
_CPU: _Rows = {
    "engine_threads_s": ("The engine's own threads", _brief),
    "calling_threads_s": ("YCSB's threads, with their calls of the engine", _brief),
    "jvm_threads_s": ("The JVM's own threads", _brief),
}


def _account(title: str, shown: Repeats, accounts: list[object], labels: _Rows) -> Iterator[Table]:
    rows = []
    for field, (label, words) in labels.items():
        values = [getattr(account, field, None) for account in accounts]
        if any(value is not None for value in values):
            rows.append([label, *(ABSENT if value is None else words(value) for value in values)])
    if rows:
        yield Table(title, ["", *(label_of([measured]) for measured in shown)], rows)


def _episodes(shown: Repeats) -> Iterator[Table]:
    for measured in shown:
        episodes = measured.summary.episodes or []
        by_weight = sorted(episodes, key=lambda one: (one.kind == "spike", one.start_s - one.end_s))
        rows = [
            [f"{one.start_s:,.0f} to {one.end_s:,.0f} s", one.kind, one.cause, one.evidence]
            for one in sorted(by_weight[:_MOST_EPISODES], key=lambda one: one.start_s)
        ]
        title = f"Episodes of {label_of([measured])}"
        if len(rows) < len(episodes):
            title += f": the longest {len(rows)} of {len(episodes):,}. The JSON summary has all"
        if rows:
            yield Table(title, ["When", "Kind", "Cause", "Evidence"], rows, figures=False)


def accounts(group: Group) -> Iterator[Section]:
    shown = list(map(typical, group.usable.values()))
    summaries = [measured.summary for measured in shown]
    blocks: list[Block] = [
        *_account("The engine's account", shown, [each.engine for each in summaries], _ENGINE),
        *_account("The machine's account", shown, [each.machine for each in summaries], _MACHINE),
        *_account("CPU time while YCSB ran", shown, [each.cpu for each in summaries], _CPU),
        *_episodes(shown),
    ]
    if blocks:
        repeated = group.is_repeated
        which = ["These are of the repeat with the median throughput."] * repeated
        yield Section("Why", [*which, *blocks])
