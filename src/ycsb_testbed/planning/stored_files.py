"""The settings and options that shape a database's files, and so belong to its load."""

from collections.abc import Iterator
from typing import NamedTuple

from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.settings import OPTION
from ycsb_testbed.planning.caveats import best_description
from ycsb_testbed.planning.engine_options import parts
from ycsb_testbed.planning.engine_settings import matching


class Change(NamedTuple):
    key: str
    before: object  # None where it was not set
    after: object
    is_fixed: bool  # the files that are there would not have it, so not even a copy can


def changes(manifest: Manifest, earlier: Phase, run: Phase) -> Iterator[Change]:
    """Options come first, since one that is given unsets the setting that it replaces."""
    system = best_description(manifest, run)
    if rules := system.options:
        before, after = (parts(each.options, rules.separator) for each in (earlier, run))
        differing = [name for name in before | after if before.get(name) != after.get(name)]
        for name in differing:
            is_fixed = bool(matching([name], rules.fixed_by_load))
            shapes = matching([name], rules.shape_files) and not matching([name], rules.any_run)
            if is_fixed or shapes:
                yield Change(OPTION + name, before.get(name), after.get(name), is_fixed)
    for key, setting in system.declared.items():
        values = earlier.engine.get(key), run.engine.get(key)
        if (setting.fixed_by_load or setting.shapes_files) and values[0] != values[1]:
            yield Change(key, *values, setting.fixed_by_load)


def reshaped_by(manifest: Manifest, earlier: Phase, run: Phase) -> list[str]:
    """The keys with which an earlier run wrote files that are neither the load's nor this run's."""
    if earlier.restores or earlier.engine == run.engine:
        return []
    from_the_load = {each.key for each in changes(manifest, manifest.phase(run.load), earlier)}
    differing = (each.key for each in changes(manifest, earlier, run))
    return [key for key in differing if key in from_the_load]
