"""What a system promises of a write that it has acknowledged, and the setting that chooses that."""

from collections.abc import Iterable, Iterator, Mapping

from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.settings import Promise, explain, located, split_setting
from ycsb_testbed.model.systems import System
from ycsb_testbed.model.units import ABSENT
from ycsb_testbed.model.wording import listed
from ycsb_testbed.planning.caveats import best_description, title_of
from ycsb_testbed.planning.engine_settings import matching, reaching
from ycsb_testbed.planning.shape import writes

WORDS: dict[Promise | None, str] = {
    "flush": "flushes each write",
    "kill": "survives a kill",
    "neither": "may lose writes in a kill",
    None: "not stated",
}
# What a write survives, for a narrow column.
BRIEF_WORDS: dict[Promise | None, str] = {
    "flush": "power cut",
    "kill": "kill",
    "neither": "nothing",
    None: ABSENT,
}
_REMEDY = "Leave that out, or set durability=none."


def _parsed(system: System, key: str, text: str) -> int | bool | str:
    return system.settings[key].parse(text) if key in system.settings else text


def promise_of(manifest: Manifest, phase: Phase) -> Promise | None:
    """None if its description does not say, or an option may have changed it."""
    system = best_description(manifest, phase)
    for level, needs in system.durability.levels.items():
        is_set = all(phase.engine.get(key) == _parsed(system, key, needs[key]) for key in needs)
        if is_set and not matching(phase.engine.keys() - needs, system.durability.unknown_with):
            return level
    return None


def keys_of_the_level(manifest: Manifest, phase: Phase) -> dict[str, str]:
    """The engine's settings that the setting `durability` stands for."""
    level, system = phase.settings.durability, best_description(manifest, phase)
    return system.durability.levels.get(level, {}) if level else {}


def inherited(
    manifest: Manifest, label: str, earlier: Mapping[str, str], typed: Mapping[str, str]
) -> dict[str, str]:
    """Of an earlier command's settings, those that a level typed now does not replace."""
    levels = manifest.systems[label].description.durability.levels.values()
    replaced = {key for needs in levels for key in needs} if "durability" in typed else set()
    return {name: text for name, text in earlier.items() if split_setting(name)[1] not in replaced}


def with_the_level(
    manifest: Manifest, phase: Phase, given: dict[str, str], where: Mapping[str, str]
) -> dict[str, str]:
    """Adds those settings to the given ones."""
    level, system = phase.settings.durability, best_description(manifest, phase)
    asked = f"{located(where, 'durability')}durability={level}"
    if level and level not in (offered := system.durability.levels):
        has = f"It has only {listed(offered)}" if offered else "Its description states none"
        raise Refusal(f"{asked}: {phase.system} has no such level. {has}.")
    names, needs = reaching(manifest, phase.system, given), keys_of_the_level(manifest, phase)
    for key in needs.keys() & names.keys():
        name = names[key]
        try:
            agrees = _parsed(system, key, given[name]) == _parsed(system, key, needs[key])
        except ValueError as error:
            raise Refusal(f"Setting {name}={given[name]}: {explain(error)}") from error
        if not agrees:
            raise Refusal(f"{asked} contradicts {name}={given[name]}. {_REMEDY}")
    return given | {f"{phase.system}.{key}": text for key, text in needs.items()}


def refuse_a_broken_promise(manifest: Manifest, phase: Phase) -> None:
    level = phase.settings.durability
    if level and promise_of(manifest, phase) != level:
        patterns = best_description(manifest, phase).durability.unknown_with
        others = matching(phase.engine.keys() - keys_of_the_level(manifest, phase), patterns)
        raise Refusal(
            f"durability={level}: {phase.system} cannot promise that beside "
            f"{listed(sorted(others) or ['its other settings'])}. {_REMEDY}"
        )


def differences(manifest: Manifest, rivals: Iterable[Phase]) -> Iterator[str]:
    """A sentence, if systems that write side by side promise different things."""
    writers = [phase for phase in rivals if phase.creates_database or writes(phase.properties)]
    titles: dict[Promise, dict[str, None]] = {}
    for phase in writers:
        if level := promise_of(manifest, phase):
            titles.setdefault(level, {})[title_of(manifest, phase)] = None
    if len(titles) > 1:
        each = [f"{WORDS[level].capitalize()}: {listed(those)}." for level, those in titles.items()]
        yield f"Durability differs. {' '.join(each)} The setting durability gives all one level."
