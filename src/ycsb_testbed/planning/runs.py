"""Plans `testbed run`: runs on the last loads, and which of them are repeats of one another."""

from collections.abc import Callable

from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.settings import layered
from ycsb_testbed.planning import durability, names, rounds, shape
from ycsb_testbed.planning.plan import Planner, turns
from ycsb_testbed.planning.request import RunRequest
from ycsb_testbed.planning.variants import label_of_loaded
from ycsb_testbed.ycsb.workload_keys import KNOWN_KEYS, SEED, is_a_proportion

_NOT_POOLED = (
    "Each of these runs changes the database for the next, so they are not pooled as repeats. "
    "Add --restore to start each from a copy of the load."
)


def _loads_to_run_on(planner: Planner) -> dict[str, Phase]:
    manifest, words = planner.manifest, planner.options.systems
    loads = {phase.system: phase for phase in manifest.phases if phase.creates_database}
    removed = {phase.system for phase in manifest.phases if phase.discard}
    kept = [label for label in loads if label not in removed]
    labels = [label_of_loaded(word, manifest.systems) for word in words or kept or loads]
    for label in [] if words else sorted(removed):
        planner.warn(f"{label} is left out, since its database was removed to make room.")
    for label in labels:
        remedy = f"First: testbed load COUNT --systems {label}"
        if label in removed:
            raise Refusal(f"The database of {label} was removed to make room. {remedy}")
        if label not in loads:
            raise Refusal(f"There is no load of {label} to run on. {remedy}")
        if labels.count(label) > 1:
            raise Refusal(f"{label} is named twice. To measure it twice, use --repeats 2.")
    return {label: loads[label] for label in labels}


def _plan_run(planner: Planner, request: RunRequest, load: Phase) -> Phase:
    options, manifest = planner.options, planner.manifest
    planner.refuse_other_count("recordcount", load.records or 0)
    # An earlier release stored unknown proportions, and did nothing with them.
    unknown = set(filter(is_a_proportion, load.properties)) - KNOWN_KEYS
    whole_workload = {key: value for key, value in load.properties.items() if key not in unknown}
    whole_workload |= planner.secrets[load.id]
    workload = planner.inherited(load) if options.files else whole_workload
    workload |= planner.read_workload(options.files)
    properties = workload | options.properties
    if request.duration_s:
        properties["maxexecutiontime"] = str(request.duration_s)
    can_copy = manifest.systems[load.system].description.placement.is_managed
    run = Phase(
        id="",
        kind="crash" if request.crash else "run",
        system=load.system,
        load=load.id,
        records=load.records,
        operations=request.operations,
        memory=options.memory_or(load.memory),
        scale=load.scale,
        scaling=load.scaling,
        restores=request.restore or bool(request.capacity and can_copy),
        capacity=request.capacity,
        crash=request.crash,
        until=request.until,
    )
    # A run that is profiled unasked would be slowed unawares.
    of_the_load = manifest.given_settings | {"profile": "false"}
    of_the_load = durability.inherited(manifest, load.system, of_the_load, options.settings)
    planner.add(run, properties, layered(of_the_load, options.settings))
    of_an_older_load = shape.mix_words(shape.mix(load.properties))
    file_name = options.files[-1].stem if options.files else (load.called or [of_an_older_load])[0]
    changes = options.properties | options.settings
    changes |= {"memory": options.memory.typed} if options.memory else {}
    names.name_run(manifest, run, names.workload_name(file_name, workload, run), changes)
    return run


def _what_it_measures(run: Phase) -> object:
    settings = run.settings.model_dump(exclude={"warmup_timeout_s"})
    properties = run.properties | {SEED: ""}
    return run.experiment, properties, settings, run.engine, run.memory, run.restores


def _pool(manifest: Manifest, runs: list[Phase], candidates: list[Phase]) -> None:
    """The runs, one per system, become repeats only if each has its like among `candidates`."""
    twins = [
        [
            other
            for other in candidates
            if other.load == run.load and _what_it_measures(other) == _what_it_measures(run)
        ]
        for run in runs
    ]
    for run, alike in zip(runs, twins, strict=True):
        if all(twins):
            last = alike[-1]
            run.turn, run.called, run.repeat = last.turn, last.called, last.repeat + 1
        else:
            names.tell_from_earlier(manifest, run)


def plan_runs(
    planner: Planner, request: RunRequest, secrets_of: Callable[[Phase], dict[str, str]]
) -> None:
    if request.operations:
        planner.refuse_other_count("operationcount", request.operations)
    loads = _loads_to_run_on(planner)
    planner.secrets |= {load.id: secrets_of(load) for load in loads.values()}
    plan_repeats(planner, request, loads, lambda load: _plan_run(planner, request, load))


def plan_repeats(
    planner: Planner,
    request: RunRequest,
    loads: dict[str, Phase],
    plan_run: Callable[[Phase], Phase],
) -> None:
    """`plan_run` adds one run on a load to the plan."""
    manifest = planner.manifest
    rounds.choose_baseline(manifest, request.baseline, list(loads))
    if request.until:
        rounds.complete(planner, [plan_run(load) for load in loads.values()])
        return
    began_alike = [phase for phase in manifest.phases if phase.needs_the_load and not phase.until]
    for repeat in range(request.repeats):
        runs = [plan_run(loads[label]) for label in turns(list(loads), repeat)]
        if not runs[0].is_compared:
            for run in runs:
                run.repeat = repeat + 1
            continue
        _pool(manifest, runs, began_alike)
        if all(run.restores or not shape.writes(run.properties) for run in runs):
            began_alike += runs
        elif repeat:
            planner.warn(_NOT_POOLED)
