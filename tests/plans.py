"""Plans a load or a study without a host."""

from ycsb_testbed.model.manifest import Manifest, PlannedHost
from ycsb_testbed.planning.durations import forecast, total_s
from ycsb_testbed.planning.plan import Planner
from ycsb_testbed.planning.request import Options, RunRequest
from ycsb_testbed.planning.study import read_study
from ycsb_testbed.planning.study_plan import plan_study
from ycsb_testbed.planning.then_run import plan_then_run
from ycsb_testbed.planning.variants import choose_systems

HOST = PlannedHost(name="h", holds_data=True, is_client=True, address="127.0.0.1", cache="/c", workdir="/w")
SSD = {"rotational": False, "device": "/dev/sda", "memory_bytes": 64 << 30}


def rough_duration_s(manifest, phases, survey=SSD):
    forecast(manifest, phases, survey)
    return total_s(phases)


def load_planner(records=1000, systems=("lmdb",), **options):
    manifest = Manifest(id="x", created="", testbed_version="", hosts=[HOST], systems=choose_systems(systems, {}))
    manifest.given_settings = dict(options.get("settings", {}))
    planner = Planner(manifest, Options(**options))
    planner.loads(records)
    return planner


def planned(name, only=(), scale=None, miniature=True, systems=("lmdb", "leveldb"), hard_disk=False, **options):
    manifest = Manifest(id="x", created="", testbed_version="", hosts=[HOST], systems=choose_systems(systems, {}))
    planner = Planner(manifest, Options(**options))
    plan_study(planner, read_study(str(name)), list(only), scale, None, miniature)
    for phase in manifest.phases:
        planner.fit_to_memory(phase, SSD["memory_bytes"], hard_disk)
    return manifest


def then_run_planner(records, operations, study=None, systems=("lmdb", "leveldb"), inventory=None, scale=1, **more):
    of_the_run = {
        key: more.pop(key) for key in ("duration_s", "repeats", "restore", "until", "baseline") if key in more
    }
    options = Options(**more)
    manifest = Manifest(id="x", created="", testbed_version="", hosts=[HOST], systems=choose_systems(systems, {}))
    manifest.given_settings = (inventory or {}) | options.settings
    planner = Planner(manifest, options)
    plan_then_run(planner, records, RunRequest(options, operations, **of_the_run), study and read_study(study), scale)
    for phase in manifest.phases:
        planner.fit_to_memory(phase, SSD["memory_bytes"])
    return planner
