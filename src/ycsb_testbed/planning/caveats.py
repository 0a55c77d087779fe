"""What systems' descriptions tell a reader: their caveats, and who uses read-ahead."""

from collections.abc import Callable, Iterable

from ycsb_testbed.model import systems
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.systems import Caveat, System
from ycsb_testbed.model.wording import listed, with_verb


def title_of(manifest: Manifest, phase: Phase) -> str:
    return manifest.description_of(phase).title


def best_description(manifest: Manifest, phase: Phase) -> System:
    """Today's for a shipped system, since what is learnt of an engine holds for old results."""
    planned = manifest.systems[phase.system]
    if phase.state != "imported" and planned.source in systems.shipped_names():
        return systems.describe(systems.locate(planned.source))
    return planned.description


def _holds(caveat: Caveat, system: System, phase: Phase) -> bool:
    return all(
        key in system.settings and phase.engine.get(key) == system.settings[key].parse(value)
        for key, value in caveat.when.items()
    )


def caveats(
    manifest: Manifest,
    phases: Iterable[Phase],
    wanted: Callable[[Caveat], bool],
) -> list[str]:
    """Each once, after the systems that it concerns."""
    concerned: dict[str, dict[str, None]] = {}
    for phase in phases:
        system = best_description(manifest, phase)
        for caveat in system.caveats:
            if wanted(caveat) and _holds(caveat, system, phase):
                concerned.setdefault(caveat.says, {})[title_of(manifest, phase)] = None
    return [f"{listed(titles)}: {says}" for says, titles in concerned.items()]


def uses_read_ahead(manifest: Manifest, phase: Phase) -> bool | None:
    """Whether the device's read-ahead applies to the system's data. None if that is unknown."""
    said = best_description(manifest, phase).uses_read_ahead
    if said in ("true", "false"):
        return said == "true"
    return bool(phase.engine[said]) if said in phase.engine else None


def read_ahead_users(manifest: Manifest, phases: Iterable[Phase]) -> str:
    """Says who uses the device's read-ahead, and who turns it off."""
    uses: dict[str, set[bool | None]] = {}
    for phase in phases:
        uses.setdefault(title_of(manifest, phase), set()).add(uses_read_ahead(manifest, phase))

    def those(*answers: bool | None) -> list[str]:
        return [title for title, found in uses.items() if found == set(answers)]

    sentences = []
    if users := those(True):
        sentences.append(f"{with_verb(users, 'uses', 'use')} the device's read-ahead.")
    if off := those(False):
        sentences.append(f"{with_verb(off, 'turns', 'turn')} read-ahead off.")
    if mixed := those(True, False):
        sentences.append(f"{with_verb(mixed, 'turns', 'turn')} read-ahead off in some phases only.")
    if unknown := those(None):
        sentences.append(f"It is not known whether {with_verb(unknown, 'uses', 'use')} read-ahead.")
    return " ".join(sentences)
