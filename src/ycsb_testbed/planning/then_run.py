"""Plans `testbed load N --then-run M`: one experiment, as a study would, whose databases stay."""

import dataclasses

from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.settings import layered
from ycsb_testbed.model.wording import listed
from ycsb_testbed.planning.experiment_plan import ExperimentPlan
from ycsb_testbed.planning.plan import Planner, phase_id
from ycsb_testbed.planning.request import RunRequest
from ycsb_testbed.planning.runs import plan_repeats
from ycsb_testbed.planning.study import Experiment, Layer, Miniature, Study, StudyPhase
from ycsb_testbed.planning.study_plan import as_stored


def _counts_of(experiment: Experiment) -> list[int | None]:
    """None for a phase that is more than a plain load or run."""
    plain = {"load", "run", *Layer.model_fields}
    return [
        step.load or step.run if step.model_fields_set <= plain and not experiment.sweep else None
        for step in experiment.phases
    ]


def _published(study: Study, records: int, run: RunRequest) -> Experiment | None:
    """The study's experiment that has these very counts."""
    if run.duration_s:
        return None
    found = [each for each in study.experiments if _counts_of(each) == [records, run.operations]]
    if len(found) > 1:
        raise Refusal(
            f"{listed(each.name for each in found)} of {study.path.stem} have the same counts. "
            "Choose one with `testbed study` and --only."
        )
    return found[0] if found else None


def plan_then_run(
    planner: Planner, records: int, run: RunRequest, study: Study | None, scale: int = 1
) -> None:
    """`study` is the inventory's. Its conditions hold at any count."""
    manifest, options = planner.manifest, planner.options
    planner.refuse_other_count("recordcount", records)
    if run.operations:
        planner.refuse_other_count("operationcount", run.operations)
    published = _published(study, records, run) if study else None
    steps = [StudyPhase(load=records), StudyPhase(run=run.operations, duration=run.duration_s)]
    experiment = published or Experiment.model_construct(name="", phases=steps)
    stored = None
    if study:
        planner.engine.folder = study.path.parent
        planner.files.append(study.path)
        planner.news.append(_about(study, published))
        if published:
            stored = as_stored(planner, study, [published])
            stored["changed"] += ["--restore"] * run.restore
    study = study or Study.model_construct(experiments=[experiment])
    first, second = experiment.phases
    # A later `testbed run` starts from these.
    of_the_study = (layer.settings for layer in (study, experiment))
    standing = {"own_disk": "true"} if scale > 1 else {}
    manifest.given_settings = layered(
        standing, manifest.given_settings, *of_the_study, options.settings
    )
    manifest.then_run = True

    if scale > 1:
        study = _to_be_scaled(planner, study)
    manifest.scale = scale
    plan = ExperimentPlan(planner, study, experiment, Miniature(scale=scale))
    loads = {label: plan.phase(first, label, {}, None, False) for label in manifest.systems}

    def plan_run(load: Phase) -> Phase:
        phase = plan.phase(second, load.system, {}, load, run.restore, run.until)
        load.disk_bytes = max(load.disk_bytes, phase.disk_bytes)  # a loop device cannot grow
        return phase

    plan_repeats(planner, run, loads, plan_run)
    manifest.study = stored


def _to_be_scaled(planner: Planner, study: Study) -> Study:
    """The memory and the sizes that were typed are the full size's, as a study file's are."""
    if typed := planner.options.memory:
        study = study.model_copy(update={"memory": typed.bytes})
    if not study.memory:
        planner.warn("Without --memory, a miniature stands only for data that fits in memory.")
    planner.options = dataclasses.replace(planner.options, memory=None)
    planner.engine.as_given = set()
    return study


def _about(study: Study, published: Experiment | None) -> str:
    name = study.path.stem
    if published:
        return f"This is {published.name} of {name}, the inventory's study, with its conditions."
    return (
        f"This has the conditions of {name}, the inventory's study, but the counts of none of its "
        "experiments. So the report will not hold it against the published figures."
    )


def take_turns(planner: Planner, labels: list[str]) -> None:
    """Puts each system's phases together, in this order. Each load displaces the one before it."""
    manifest = planner.manifest
    manifest.phases.sort(key=lambda phase: labels.index(phase.system))
    ids = {phase.id: phase_id(number, phase) for number, phase in enumerate(manifest.phases, 1)}
    planner.secrets = {ids[old]: secrets for old, secrets in planner.secrets.items()}
    for phase in manifest.phases:
        phase.id, phase.load = ids[phase.id], ids[phase.load]
    before = ""
    for load in own_loads(manifest):
        load.displaces, before = before, load.system


def own_loads(manifest: Manifest) -> list[Phase]:
    """Those whose databases are the test-bed's, and not a running server's."""
    loads = (phase for phase in manifest.phases if phase.creates_database)
    return [load for load in loads if manifest.description_of(load).placement.is_managed]
