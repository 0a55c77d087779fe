"""`testbed check-workload`. It plans a load and a run of the file, so as to agree with them."""

from pathlib import Path

from ycsb_testbed.collect.masking import mask_properties
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, PlannedHost
from ycsb_testbed.planning import traces
from ycsb_testbed.planning.histogram_file import MissingHistogram
from ycsb_testbed.planning.plan import Planner
from ycsb_testbed.planning.request import Options, RunRequest
from ycsb_testbed.planning.runs import plan_runs
from ycsb_testbed.planning.shape import mix
from ycsb_testbed.planning.study import workload_file
from ycsb_testbed.planning.variants import choose_systems
from ycsb_testbed.planning.workload_outlook import outlook
from ycsb_testbed.ycsb.records import CheckedWorkload, Outlook
from ycsb_testbed.ycsb.workload import Checked, check_properties, read_properties
from ycsb_testbed.ycsb.workload_keys import KNOWN_KEYS, TRACE, is_a_proportion, likely_meant

_SYSTEM = "lmdb"  # it can do all that a workload may ask
_HOST = PlannedHost(name="h", holds_data=True, is_client=True, address="h", cache="/", workdir="/")
_COUNTS = ("recordcount", "operationcount")
_USUAL_RECORDS = 1_000_000  # for a file that names no count


def _plan(path: Path, checked: Checked, records: int | None, shown: int | None) -> Outlook | None:
    """The outlook is for `shown` records, or else for those that are planned."""
    systems = choose_systems([_SYSTEM], {})
    manifest = Manifest(id="", created="", testbed_version="", hosts=[_HOST], systems=systems)
    planner = Planner(manifest, Options(files=[path]))
    in_the_file, operations = (int(checked.properties[key]) for key in _COUNTS)
    records, found = records or in_the_file, None
    if TRACE in checked.properties:
        records = operations = traces.ALL
    try:
        planner.loads(records)
        request = RunRequest(planner.options, operations)
        plan_runs(planner, request, lambda load: planner.secrets[load.id])
        run = manifest.phases[-1]
        found = outlook(manifest, run, shown or records)
        if TRACE in run.properties:
            checked.effective_mix = {
                name: share for name, share in mix(run.properties).items() if share
            }
            checked.properties = {
                k: v for k, v in checked.properties.items() if not is_a_proportion(k)
            }
    except MissingHistogram as missing:
        planner.warn(f"{missing} A load is refused without it.")
    except Refusal as refusal:
        checked.errors.append(str(refusal).removeprefix(f"{_SYSTEM}: "))
    checked.warnings += [each for each in planner.warnings if each not in checked.warnings]
    return found


def _check(path: Path, records: int | None) -> tuple[Checked, Outlook | None]:
    file = read_properties(workload_file(path))
    where = {key: f"{path}, line {line}" for key, line in file.lines.items()}
    # The commands give the counts, so a file needs none. One that it misspells is still missing.
    named = {likely_meant(key, KNOWN_KEYS) for key in file.properties}
    threads = file.properties.get("threadcount", "")
    enough = threads if threads.isdecimal() and int(threads[:9]) > 4 else "4"
    left_out = {key: enough for key in _COUNTS if key not in named}
    checked = check_properties(left_out | file.properties, where=where)
    checked.warnings[:0] = file.warnings
    found = None
    if not checked.errors:
        shown = _USUAL_RECORDS if "recordcount" in left_out and not records else None
        found = _plan(path, checked, records, shown)
    for key in left_out:
        del checked.properties[key]
    # A file may be given to YCSB by hand. A load that the test-bed plans has no time limit.
    time_limit = checked.properties.get("maxexecutiontime", "0")
    is_for_runs = checked.properties.get("dotransactions") == "true"
    if time_limit.isdigit() and time_limit != "0" and not is_for_runs:
        checked.warnings.append(
            f"{where['maxexecutiontime']}: maxexecutiontime also cuts YCSB's own load short, "
            "which leaves records missing. `testbed load` ignores it."
        )
    return checked, found


def check_workload(path: Path, records: int | None = None) -> CheckedWorkload:
    try:
        checked, found = _check(path, records)
    except Refusal as refusal:
        checked, found = Checked({}, errors=[str(refusal)]), None
    return {
        "outcome": checked.outcome,
        "message": checked.message,
        "properties": mask_properties(checked.properties),
        "effective_mix": checked.effective_mix,
        "outlook": found,
    }
