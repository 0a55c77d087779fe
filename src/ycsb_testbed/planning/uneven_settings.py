"""Finds the settings that do not reach all the systems of a comparison alike."""

from collections.abc import Iterable, Iterator, Mapping

from ycsb_testbed.model import layout
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.settings import EMBEDDED, OPTION, EngineSetting, Settings, split_setting
from ycsb_testbed.model.systems import all_settings, render
from ycsb_testbed.model.units import format_bytes
from ycsb_testbed.model.wording import listed, with_verb
from ycsb_testbed.model.ycsb_bindings import HOME
from ycsb_testbed.planning import durability, external
from ycsb_testbed.planning.caveats import caveats, read_ahead_users, title_of, uses_read_ahead
from ycsb_testbed.planning.engine_settings import matching, reaching
from ycsb_testbed.planning.shape import template_values


def _declared(manifest: Manifest, phase: Phase) -> dict[str, EngineSetting]:
    return manifest.systems[phase.system].description.declared


def _is_replaced(manifest: Manifest, phase: Phase, key: str) -> bool:
    setting = _declared(manifest, phase).get(key)
    return bool(setting and matching(phase.engine, setting.replaced_by))


def _named(manifest: Manifest, phase: Phase, typed: Mapping[str, str]) -> set[str]:
    """The keys that someone is known to have set for this system, if only to their defaults."""
    names = {*manifest.given_settings, *typed}
    if study := manifest.study:
        experiments = [one for one in study["experiments"] if one["name"] == phase.experiment]
        names.update(name for layer in (study, *experiments) for name in layer["settings"])
    # A sweep's other keys are the workload's.
    shipped = all_settings([]).values() if phase.sweep else []
    engine_keys = set(_declared(manifest, phase)).union(*shipped)
    names.update(name for name in phase.sweep if split_setting(name)[1] in engine_keys)
    return reaching(manifest, phase.system, names).keys() - Settings.model_fields.keys()


def _is_from_the_plan(setting: EngineSetting) -> bool:
    return "{" in setting.default


def _changed(manifest: Manifest, phase: Phase) -> Iterator[str]:
    """The keys that are not at their defaults. This finds what was given for a single phase."""
    yield from (OPTION + name for name in phase.options)
    for key, setting in _declared(manifest, phase).items():
        text = setting.default
        if _is_replaced(manifest, phase, key):
            continue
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
        if _is_replaced(self.manifest, phase, key):
            return "left to the engine's options"
        unset = {EMBEDDED: False, **layout.UNSET}.get(key, "the engine's default")
        value = phase.engine.get(key, unset)
        if isinstance(value, bool):
            return str(value).lower()
        is_size = isinstance(value, int) and _declared(self.manifest, phase)[key].kind == "size"
        return format_bytes(int(value)) if is_size else str(value)

    def _having(self, key: str) -> list[Phase]:
        if not key.startswith(OPTION):
            return [phase for phase in self.phases if key in _declared(self.manifest, phase)]
        # An option belongs to an engine, and so to all of its variants.
        systems = self.manifest.systems
        engines = {systems[phase.system].name for phase in self.phases if key in phase.engine}
        return [phase for phase in self.phases if systems[phase.system].name in engines]

    def _unevenness(self, key: str) -> Iterator[str]:
        having = self._having(key)
        lacking = [phase for phase in self.phases if phase not in having]
        is_chosen = key in self.chosen
        settings = [_declared(self.manifest, phase).get(key, EngineSetting()) for phase in having]
        is_replaced = any(_is_replaced(self.manifest, phase, key) for phase in having)
        if not is_chosen and (is_replaced or any(map(_is_from_the_plan, settings))):
            return
        if len({phase.engine.get(key) for phase in having}) > 1:
            values = [f"{self._value(p, key)} on {title_of(self.manifest, p)}" for p in having]
            yield f"The setting {key} differs: {', '.join(values)}."
        elif not (is_chosen and lacking):
            return
        elif having:
            is_swept = any(split_setting(name)[1] == key for name in having[0].sweep)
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

    def _keys(self) -> list[str]:
        declared = {key for phase in self.phases for key in _declared(self.manifest, phase)}
        is_external = any(
            not self.manifest.systems[p.system].description.placement.is_managed
            for p in self.phases
        )
        keys = (declared | self.chosen) - (external.SETTINGS if is_external else set()) - {HOME}
        for phase in self.phases:
            keys -= durability.keys_of_the_level(self.manifest, phase).keys()
        return sorted(keys)

    def _read_ahead_uses(self) -> set[bool | None]:
        """Empty unless it was set."""
        is_set = any(phase.settings.read_ahead_kb for phase in self.phases)
        return {uses_read_ahead(self.manifest, phase) for phase in self.phases if is_set}

    def sentences(self) -> Iterator[str]:
        yield from filter(None, map(self._about, self._keys()))
        yield from durability.differences(self.manifest, self.phases)
        if False in self._read_ahead_uses():
            users = read_ahead_users(self.manifest, self.phases)
            yield f"The setting read_ahead_kb does not reach every system. {users}"

    def uneven_keys(self) -> list[str]:
        """A setting that reaches none of them leaves them alike, and so does a caveat."""
        uses = self._read_ahead_uses()
        return [
            *["durability"] * any(durability.differences(self.manifest, self.phases)),
            *(key for key in self._keys() if self._having(key) and any(self._unevenness(key))),
            *["read_ahead_kb"] * (False in uses and len(uses) > 1),
        ]


def uneven_keys(manifest: Manifest, rivals: list[Phase]) -> list[str]:
    """The settings that differ between just these, whatever else was measured beside them."""
    is_known = all(phase.state != "imported" for phase in rivals)
    return _Comparison(manifest, rivals, {}).uneven_keys() if is_known else []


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
