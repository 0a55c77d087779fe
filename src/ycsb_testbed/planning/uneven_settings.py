"""Finds the settings that do not reach all the systems of a comparison alike."""

from collections.abc import Iterable, Iterator, Mapping

from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.settings import EngineSetting, Settings
from ycsb_testbed.model.systems import all_settings, render
from ycsb_testbed.model.units import format_bytes
from ycsb_testbed.model.wording import listed, with_verb
from ycsb_testbed.planning.caveats import caveats, read_ahead_users, title_of, uses_read_ahead
from ycsb_testbed.planning.shape import template_values


def _declared(manifest: Manifest, phase: Phase) -> dict[str, EngineSetting]:
    return manifest.systems[phase.system].description.settings


def _named(manifest: Manifest, phase: Phase, typed: Mapping[str, str]) -> set[str]:
    """The keys that someone is known to have set for this system, if only to their defaults."""
    names = {*manifest.given_settings, *typed}
    if study := manifest.study:
        experiments = [one for one in study["experiments"] if one["name"] == phase.experiment]
        names.update(name for layer in (study, *experiments) for name in layer["settings"])
    # A sweep's other keys are the workload's.
    shipped = all_settings([]).values() if phase.sweep else []
    engine_keys = set(_declared(manifest, phase)).union(*shipped)
    names.update(name for name in phase.sweep if name.rpartition(".")[2] in engine_keys)
    own = {name.removeprefix(f"{phase.system}.") for name in names}
    return {key for key in own if "." not in key} - Settings.model_fields.keys()


def _is_from_the_plan(setting: EngineSetting) -> bool:
    return "{" in setting.default


def _changed(manifest: Manifest, phase: Phase) -> Iterator[str]:
    """The keys that are not at their defaults. This finds what was given for a single phase."""
    for key, setting in _declared(manifest, phase).items():
        text = setting.default
        if _is_from_the_plan(setting):
            if phase.creates_database:  # a study raises its load's disk estimate after using it
                continue
            text = render(text, template_values(manifest, phase))
        default = setting.parse(text) if text else None
        if setting.scales and default is not None:
            default = int(default) // phase.scale
        if phase.engine.get(key) != default:
            yield key


class _Comparison:
    """One phase of each of the systems that are set side by side."""

    def __init__(self, manifest: Manifest, phases: list[Phase], typed: Mapping[str, str]) -> None:
        self.manifest, self.phases = manifest, phases
        self.chosen: set[str] = set()
        for phase in phases:
            self.chosen.update(_named(manifest, phase, typed), _changed(manifest, phase))

    def _titles(self, phases: list[Phase]) -> list[str]:
        return [title_of(self.manifest, phase) for phase in phases]

    def _value(self, phase: Phase, key: str) -> str:
        value = phase.engine.get(key, "the engine's default")
        if isinstance(value, bool):
            return str(value).lower()
        is_size = isinstance(value, int) and _declared(self.manifest, phase)[key].kind == "size"
        return format_bytes(int(value)) if is_size else str(value)

    def _unevenness(self, key: str) -> Iterator[str]:
        having = [phase for phase in self.phases if key in _declared(self.manifest, phase)]
        lacking = [phase for phase in self.phases if phase not in having]
        is_chosen = key in self.chosen
        settings = [_declared(self.manifest, phase)[key] for phase in having]
        if not is_chosen and any(map(_is_from_the_plan, settings)):
            return
        if len({phase.engine.get(key) for phase in having}) > 1:
            values = [f"{self._value(p, key)} on {title_of(self.manifest, p)}" for p in having]
            yield f"The setting {key} differs: {', '.join(values)}."
        elif not (is_chosen and lacking):
            return
        elif having:
            is_swept = any(name.rpartition(".")[2] == key for name in having[0].sweep)
            value = self._value(having[0], key)
            setting = f"swept setting {key}" if is_swept else f"setting {key}={value}"
            yield f"The {setting} reaches only {listed(self._titles(having))}."
        else:
            yield f"The setting {key} has no effect here."
        if lacking:
            yield f"{with_verb(self._titles(lacking), 'has', 'have')} no such setting."

    def _about(self, key: str) -> str:
        sentences = list(self._unevenness(key))
        if sentences or key in self.chosen:
            sentences += caveats(self.manifest, self.phases, lambda caveat: caveat.setting == key)
        return " ".join(sentences)

    def sentences(self) -> Iterator[str]:
        declared = {key for phase in self.phases for key in _declared(self.manifest, phase)}
        yield from filter(None, map(self._about, sorted(declared | self.chosen)))
        is_set = any(phase.settings.read_ahead_kb for phase in self.phases)
        if is_set and any(uses_read_ahead(self.manifest, phase) is False for phase in self.phases):
            users = read_ahead_users(self.manifest, self.phases)
            yield f"The setting read_ahead_kb does not reach every system. {users}"


def uneven_settings(
    manifest: Manifest,
    phases: Iterable[Phase],
    typed: Mapping[str, str] | None = None,
) -> list[str]:
    """Says, once each, which settings reach only some systems, differ between them, or do nothing.

    `typed` is this command's `--set`. Of a run's, the manifest keeps only the engines' values.
    """
    comparisons: dict[object, dict[str, Phase]] = {}
    for phase in phases:
        if phase.state != "imported":
            place = phase.experiment, frozenset(phase.sweep.items()), phase.kind, phase.turn
            comparisons.setdefault(place, {}).setdefault(phase.system, phase)
    sentences: list[str] = []
    for rivals in comparisons.values():
        sentences += _Comparison(manifest, list(rivals.values()), typed or {}).sentences()
    return list(dict.fromkeys(sentences))
