"""Plans a results folder's phases again, for other hosts or another day."""

from ycsb_testbed.collect.masking import MASK
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import AGAIN, Manifest, Phase
from ycsb_testbed.model.settings import Settings, layered
from ycsb_testbed.planning import capacity, durability, external, rounds
from ycsb_testbed.planning.engine_settings import reaching
from ycsb_testbed.planning.plan import Planner
from ycsb_testbed.planning.study_plan import typed_changes

# These suit the machines, and change no figure.
_OF_THE_HOSTS = {"port", "control_port", "warmup_timeout_s"}


def phases_to_repeat(original: Manifest, labels: list[str]) -> list[Phase]:
    """Less those that were stopped, and planned again."""
    ids = {phase.id for phase in original.phases}
    redone = {phase.id for phase in original.phases if phase.id + AGAIN in ids}
    kept = [p for p in original.phases if p.system in labels and redone.isdisjoint({p.id, p.load})]
    return capacity.with_whole_searches(rounds.without_rounds(kept))


def _engine_of(original: Manifest, old: Phase) -> dict[str, str]:
    is_external = not original.systems[old.system].description.placement.is_managed
    left_out = external.SETTINGS if is_external else set()  # it may be somebody else's server
    return {key: str(value) for key, value in old.engine.items() if key not in left_out}


def _settings_of(original: Manifest, old: Phase) -> dict[str, str]:
    general = old.settings.model_dump(exclude=_OF_THE_HOSTS)
    engine = {f"{old.system}.{key}": value for key, value in _engine_of(original, old).items()}
    return {key: str(value) for key, value in general.items()} | engine


def _properties(planner: Planner, old: Phase) -> dict[str, str]:
    properties = old.properties | planner.options.properties
    if secrets := [key for key, value in properties.items() if value == MASK]:
        raise Refusal(f"The results do not hold the secret {secrets[0]}. Give it with -p.")
    return properties


def plan_again(planner: Planner, original: Manifest) -> None:
    manifest, options = planner.manifest, planner.options
    manifest.scale, manifest.then_run = original.scale, original.then_run
    manifest.baseline = original.baseline if original.baseline in manifest.systems else None
    if study := original.study:
        manifest.study = study.copy()
        typed_now = (f"{key}={value}" for key, value in typed_changes(options).items())
        manifest.study["changed"] = [*study["changed"], *typed_now]
    manifest.files, manifest.rerun_of = dict(original.files), original.id
    local = {key: text for key, text in manifest.given_settings.items() if key in _OF_THE_HOSTS}
    standing = {
        name: text
        for name, text in original.given_settings.items()
        if name.rpartition(".")[2] not in _OF_THE_HOSTS | external.SETTINGS
    }
    manifest.given_settings = layered(standing, local, options.settings)
    loads: dict[str, Phase] = {}
    kept_keys: dict[str, set[str]] = {}
    for old in phases_to_repeat(original, list(manifest.systems)):
        fresh = {"state": "planned", "setup": {}, "checksums": {}, "branch": "", "engine": {}}
        phase = old.model_copy(update=fresh | {"checks_load": False}, deep=True)
        if original.then_run:  # today's disk decides what must go
            phase.displaces, phase.discard = "", False
        load = loads.setdefault(old.load, phase)
        phase.load = "" if load is phase else load.id
        phase.memory = options.memory_or(old.memory)
        then = _settings_of(original, old)
        then = durability.inherited(manifest, old.system, then, options.settings)
        given = layered(then, local, options.settings)
        planner.engine.as_given |= given.keys() - Settings.model_fields.keys()
        planner.add(phase, _properties(planner, old), given)
        typed = reaching(manifest, old.system, options.settings)
        typed |= durability.keys_of_the_level(manifest, phase)
        kept_keys[phase.id] = {*old.engine, *typed}
        phase.turn = old.turn
        if manifest.study or manifest.then_run:  # a loop device cannot grow
            load.disk_bytes = max(load.disk_bytes, phase.disk_bytes)
    for series in rounds.all_series(manifest):
        rounds.check(planner, series.stand_ins)
    # A setting that is newer than the results keeps the engine's default, as it had then.
    for phase in manifest.phases:
        phase.engine = {k: v for k, v in phase.engine.items() if k in kept_keys[phase.id]}
