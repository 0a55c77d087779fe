"""The phases that a study comes to at a given scale."""

from typing import Any, cast

from ycsb_testbed.collect.masking import mask_properties
from ycsb_testbed.model.errors import Refusal, unknown
from ycsb_testbed.model.settings import layered, split_setting
from ycsb_testbed.model.stored_study import StoredStudy
from ycsb_testbed.model.wording import listed, with_verb
from ycsb_testbed.planning.experiment_plan import ExperimentPlan, count_phases
from ycsb_testbed.planning.miniature import largest_scale, sizes_of
from ycsb_testbed.planning.plan import MOST_PHASES, Planner
from ycsb_testbed.planning.request import NO_GOAL, Goal, Options
from ycsb_testbed.planning.rounds import choose_baseline
from ycsb_testbed.planning.study import Experiment, Miniature, RoundsLayer, Study

# Properties may be secret, and each phase has its own masked copy.
_NOT_KEPT: Any = {
    "properties": True,
    "experiments": {"__all__": {"properties": True, "phases": True, "miniature": {"properties"}}},
}


def typed_changes(options: Options) -> dict[str, str]:
    memory = {"memory": options.memory.typed} if options.memory else {}
    return mask_properties(options.properties | options.settings) | memory


def _changes(planner: Planner, experiments: list[Experiment]) -> list[str]:
    """What the command line changes. The report lists these, so none may be without effect."""
    options, changes = planner.options, []
    for key, value in typed_changes(options).items():
        if key in ("recordcount", "operationcount"):
            raise Refusal(
                f"-p {key}: a study has counts of its own. Use --scale, or change the study file."
            )
        names = {key, split_setting(key)[1]} if key in options.settings else {key}
        sweeping = [each.name for each in experiments if names & each.sweep.keys()]
        if sweeping:
            planner.warn(f"{key}={value} is not used in {', '.join(sweeping)}, where it is swept.")
        if len(sweeping) < len(experiments):
            changes.append(f"{key}={value}")
    return changes + list(map(str, options.files))


def _of_the_inventory(planner: Planner, study: Study, experiments: list[Experiment]) -> list[str]:
    """Its settings that stay in force under the study's, and can change a figure."""
    standing = planner.manifest.given_settings
    replaced = [
        layered(study.settings, each.settings, planner.options.settings) for each in experiments
    ]
    return [
        f"{name}={value}"
        for name, value in standing.items()
        if not name.endswith(("port", "timeout_s"))
        and not all({name, split_setting(name)[1]} & keys.keys() for keys in replaced)
    ]


def as_stored(planner: Planner, study: Study, experiments: list[Experiment]) -> StoredStudy:
    stored = cast(StoredStudy, study.model_dump(mode="json", exclude=_NOT_KEPT))
    stored["changed"] = _changes(planner, experiments)
    stored["set_by_inventory"] = _of_the_inventory(planner, study, experiments)
    return stored


def _chosen(study: Study, only: list[str]) -> list[Experiment]:
    known = [experiment.name for experiment in study.experiments]
    for name in set(only) - set(known):
        raise Refusal(unknown("experiment", name, known))
    return [experiment for experiment in study.experiments if experiment.name in (only or known)]


def _with_a_system(planner: Planner, experiments: list[Experiment]) -> list[Experiment]:
    empty = [each.name for each in experiments if not count_phases(planner.manifest, each)]
    if empty:
        said = f"{with_verb(empty, 'leaves', 'leave')} out all of the chosen systems."
        if len(empty) == len(experiments):
            raise Refusal(f"{said} Choose others with --systems.")
        planner.warn(said)
    return [each for each in experiments if each.name not in empty]


def _baseline(study: Study, goal: Goal) -> str | None:
    layers = (layer for _, layer in study.layers() if isinstance(layer, RoundsLayer))
    named = sorted({layer.baseline for layer in layers if layer.baseline})
    if len(named) > 1:
        raise Refusal(f"A study has one baseline, and this names {listed(named)}.")
    return next(iter(named), None) if goal.baseline is None else goal.baseline


def _plan_phases(
    planner: Planner, study: Study, sizes: dict[str, Miniature], repeats: int, goal: Goal
) -> None:
    planner.engine.folder = study.path.parent
    planner.files.append(study.path)
    for experiment in _chosen(study, list(sizes)):
        plan = ExperimentPlan(planner, study, experiment, sizes[experiment.name], goal)
        if plan.has_rounds and repeats > 1:
            planner.warn(f"{experiment.name} has rounds in place of repeats, so it is loaded once.")
        for repeat in range(1 if plan.has_rounds else repeats):
            plan.plan_repeat(repeat)


def plan_study(
    planner: Planner,
    study: Study,
    only: list[str],
    scale: int | None,
    repeats: int | None,
    miniature: bool = False,
    goal: Goal = NO_GOAL,
) -> None:
    manifest, repeats = planner.manifest, repeats or study.repeats
    experiments = _with_a_system(planner, _chosen(study, only))
    total = sum(count_phases(manifest, experiment) for experiment in experiments) * repeats
    if total > MOST_PHASES:
        limit = f"the limit is {MOST_PHASES:,}"
        raise Refusal(f"This study has {total:,} phases, and {limit}. Split it with --only.")
    sizes = sizes_of(experiments, scale, miniature)
    scales = {size.scale for size in sizes.values()}
    manifest.scale = max(scales) if len(scales) == 1 else 1
    manifest.study = as_stored(planner, study, experiments)
    choose_baseline(manifest, _baseline(study, goal), list(manifest.systems))

    def rehearse(other_scale: int) -> None:
        scratch = Planner(manifest.model_copy(update={"phases": []}), planner.options)
        _plan_phases(scratch, study, sizes_of(experiments, other_scale, miniature), 1, goal)

    try:
        _plan_phases(planner, study, sizes, repeats, goal)
    except Refusal as refusal:
        if workable := largest_scale(rehearse, below=max(scales)):
            flags = f"{'--miniature ' * miniature}--scale {workable}"
            raise Refusal(f"{refusal} The most that would do is {flags}.") from None
        raise
    if goal.budget_s and not manifest.precision:
        raise Refusal("--budget is for rounds, so it needs --until, or `until` in the study.")
