"""Works out a phase's `engine`: the values of its system's settings, and the engine's options."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from ycsb_testbed.model import layout
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.settings import OPTION, EngineSetting, explain, located, split_setting
from ycsb_testbed.model.systems import OptionRules, render
from ycsb_testbed.model.yamlfile import MAX_BYTES
from ycsb_testbed.planning import sources
from ycsb_testbed.planning.caveats import best_description
from ycsb_testbed.planning.engine_options import names_set_by
from ycsb_testbed.planning.shape import template_values


def matching(keys: Iterable[str], patterns: Collection[str], prefix: str = "") -> list[str]:
    return [key for key in keys if any(fnmatchcase(key.lower(), prefix + p) for p in patterns)]


def reaching(manifest: Manifest, label: str, names: Iterable[str]) -> dict[str, str]:
    """By key, the name that sets it for this system: the most specific one."""
    parts = {name: split_setting(name) for name in names}
    owners = ["", *manifest.names_of(label)]
    return {key: name for owner in owners for name, (who, key) in parts.items() if who == owner}


@dataclass
class EngineSettings:
    manifest: Manifest
    as_given: set[str]  # the names of those that a scale does not divide
    where: Mapping[str, str] = field(default_factory=dict)  # by name, its place in a study file
    folder: Path = field(default_factory=Path)  # that file's
    least_write_buffer: int = 0  # after scaling

    def fill_in(self, phase: Phase, given: Mapping[str, str]) -> None:
        system = self.manifest.systems[phase.system].description
        names = reaching(self.manifest, phase.system, given)
        values, phase.engine = template_values(self.manifest, phase), {}
        for key, setting in system.declared.items():
            name = names.get(key, key)
            if replacing := matching(names, setting.replaced_by):
                if key in names:
                    both = f"{name} and {names[replacing[0]]} set the same thing"
                    raise Refusal(f"{located(self.where, name)}{both}. Leave {name} out.")
                continue
            # A default may follow from the settings above it.
            text, default = given.get(name), render(setting.default, values | phase.engine)
            if text is None and not default:
                continue
            value = self._parsed(setting, name, default if text is None else text)
            if setting.scales and name not in self.as_given:
                least = min(self.least_write_buffer, int(value)) if key == "write_buffer" else 0
                value = max(int(value) // phase.scale, least)
            phase.engine[key] = value
        if system.placement.has_kvnode:
            self._settle_the_layout(phase, names)
        if system.options:
            options = {key: name for key, name in names.items() if key.startswith(OPTION)}
            for key, name in options.items():
                self._refuse_a_reserved(phase, key, name, given[name])
            phase.engine |= {key: given[name] for key, name in options.items()}

    def _settle_the_layout(self, phase: Phase, names: Mapping[str, str]) -> None:
        """What is off is left out, so that the phase is like one that never named it."""
        if phase.engine.get(layout.DELETE_ACKS) and layout.LAYOUT not in phase.engine:
            name = names[layout.DELETE_ACKS]
            raise Refusal(f"{located(self.where, name)}Setting {name} needs layout=hyperdex.")
        is_plain = not layout.is_hyperdex(phase.engine)
        for key in layout.SETTINGS:
            if is_plain or not phase.engine.get(key):
                phase.engine.pop(key, None)

    def _refuse_a_reserved(self, phase: Phase, key: str, name: str, text: str) -> None:
        rules = best_description(self.manifest, phase).options or OptionRules()
        start = f"{located(self.where, name)}Setting {name}"
        try:
            names = names_set_by(key.removeprefix(OPTION), text, rules.separator)
        except ValueError as error:
            raise Refusal(f"{start}={text}: {error}") from error
        for reserved in matching(names, rules.reserved):
            why = "so that the engine keeps to its data folder and its port"
            raise Refusal(f"{start}: the test-bed sets {reserved} itself, {why}.")

    def _parsed(self, setting: EngineSetting, name: str, text: str) -> int | bool | str:
        folder = self.folder if name in self.where else Path()
        try:
            if setting.kind == "file":
                return self._kept(name, text, folder)
            if setting.kind == "paths":
                paths = (folder / os.path.expanduser(path) for path in text.split(":"))
                return ":".join(map(os.path.abspath, paths))
            return setting.parse(text)
        except (ValueError, OSError) as error:
            cause = f"{error.strerror}." if isinstance(error, OSError) else explain(error)
            raise Refusal(f"{located(self.where, name)}Setting {name}={text}: {cause}") from error

    def _kept(self, name: str, text: str, folder: Path) -> str:
        """The manifest keeps the file, under a name that changes with its content."""
        if text in self.manifest.files:
            return text
        path = folder / Path(text).expanduser()
        if path.stat().st_size > MAX_BYTES:
            raise ValueError("it is larger than the limit of 1 MiB.")
        content = path.read_text("utf-8-sig", errors="replace")
        kept_as = f"{path.name} ({sources.digest(content)[:6]})"
        self.manifest.files[kept_as] = content
        if self.manifest.given_settings.get(name) == text and not self.manifest.study:
            self.manifest.given_settings[name] = kept_as  # for its runs, whatever becomes of it
        return kept_as
