"""How a study's set-up differs from the published one."""

from ycsb_testbed.analysis.comparisons.claims import system_pair
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.model.manifest import Manifest
from ycsb_testbed.model.units import format_bytes
from ycsb_testbed.planning.caveats import read_ahead_users


def departures(manifest: Manifest, measurements: list[Measurement]) -> list[str]:
    """The one that matters most comes first."""
    study, pair = manifest.study, system_pair(manifest)
    if not study:
        return []
    found = [f"An analogue under YCSB, not a reproduction: {study['analogue']}"] if study["analogue"] else []
    if pair and pair != study["pairs"][0]:
        titles = " and ".join(manifest.systems[name].description.title for name in pair)
        found.append(f"System: {titles} stand in for {' and '.join(study['pairs'][0])}, which the study measured.")
    if manifest.scale > 1:
        found.append(
            f"Scale: records, operations, memory, write buffers and caches are 1/{manifest.scale} of the study's."
        )
        found += [
            f"Not scaled in {name}: {s.description.unscaled}."
            for name, s in manifest.systems.items()
            if s.description.unscaled
        ]
    original = study["original"]
    who_reads_ahead = read_ahead_users(manifest, [measured.phase for measured in measurements])
    for measured in measurements:
        phase, setup = measured.phase, measured.servers[0].setup
        if not setup:
            continue
        if disk := next(e["disk"] for e in study["experiments"] if e["name"] == phase.experiment):
            here = f"{setup['file_system']} on {'a loop device' if phase.settings.own_disk else setup['device']}"
            limit = f", limited to {phase.settings.read_iops} reads a second" if phase.settings.read_iops else ""
            read_ahead = f"{setup['read_ahead_kb']} KB of read-ahead"
            found.append(f"Disk: {here}{limit}, with {read_ahead}. {phase.experiment} had {disk}.")
            found.append(who_reads_ahead)
        if original.get("cores") and str(setup["cores"]) != original["cores"]:
            found.append(f"Cores: {setup['cores']} on the data node, where the study had {original['cores']}.")
        if original.get("network") and setup["boot_id"] in {files.setup.get("boot_id") for files in measured.clients}:
            found.append(f"Hosts: client and server on one machine, where the study had {original['network']}.")
        meant = study["memory"] and study["memory"] // manifest.scale
        if meant and abs((measured.memory_bytes or 0) / meant - 1) > 0.1:
            found.append(
                f"Memory: {format_bytes(measured.memory_bytes)}, where this scale calls for {format_bytes(meant)}."
            )
        if (build := measured.summary["provenance"]) and build["status"] != "matches":
            found.append(f"Build of {phase.system}: {build['message']}")
    found += [f"Changed on the command line: {', '.join(study['changed'])}."] if study["changed"] else []
    return list(dict.fromkeys([*found, *study["departures"]]))
