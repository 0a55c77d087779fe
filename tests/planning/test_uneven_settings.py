"""Settings that do not reach every system, and the caveats in systems' descriptions."""

import subprocess
import sys

import pytest

from ycsb_testbed.model import systems
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, PlannedHost
from ycsb_testbed.planning.caveats import read_ahead_users, uses_read_ahead
from ycsb_testbed.planning.plan import Planner
from ycsb_testbed.planning.request import Options, RunRequest
from ycsb_testbed.planning.runs import plan_runs
from ycsb_testbed.planning.study import read_study
from ycsb_testbed.planning.study_plan import plan_study
from ycsb_testbed.planning.uneven_settings import uneven_settings
from ycsb_testbed.planning.variants import choose_systems

HOST = PlannedHost(name="h", holds_data=True, is_client=True, address="127.0.0.1", cache="/c", workdir="/w")
THREE = ["lmdb", "rocksdb", "redis"]
UNSYNCED = (
    "The setting sync=true reaches only LMDB (kvnode) and RocksDB (kvnode). Redis has no such setting. "
    "Redis: with appendfsync=no it syncs no write. Add --set appendfsync=always to sync each one."
)


def empty(names, given=None):
    """`given` is what the inventory and the first command set."""
    chosen = choose_systems(names, {})
    return Manifest(id="x", created="", testbed_version="", hosts=[HOST], systems=chosen, given_settings=given or {})


STARTED_BY_US = [name for name in systems.shipped_names() if not name.startswith("external")]


def loaded(names, given=None):
    manifest = empty(names, given)
    Planner(manifest, Options()).loads(1000)
    return manifest


def studied(tmp_path, text, names=THREE, scale=1):
    path = tmp_path / "study.yml"
    path.write_text(text)
    manifest = empty(names)
    plan_study(Planner(manifest, Options()), read_study(str(path)), [], scale, 2)
    return manifest


def said(manifest, kind=None):
    sentences = uneven_settings(manifest, [phase for phase in manifest.phases if kind in (None, phase.kind)])
    return [each for each in sentences if not each.startswith("Durability differs")]  # see test_questions.py


def test_a_setting_of_a_load_is_said_for_its_runs_too():
    manifest = loaded(THREE, {"sync": "true"})
    plan_runs(Planner(manifest, Options()), RunRequest(Options(), 1000), lambda load: {})
    assert said(manifest, "load") == said(manifest, "run") == said(manifest) == [UNSYNCED]


@pytest.mark.parametrize(
    ("given", "start"),
    [({"sync": "true"}, UNSYNCED), ({"map_size": "5G"}, "The setting map_size=5 GiB reaches only LMDB")],
)
def test_a_setting_of_a_run_alone_is_found_in_the_manifest(given, start):
    manifest = loaded(THREE)
    plan_runs(Planner(manifest, Options(settings=given)), RunRequest(Options(settings=given), 1000), lambda load: {})
    (sentence,) = said(manifest, "run")
    assert sentence.startswith(start)
    assert said(manifest, "load") == []


def test_a_setting_that_reaches_no_system_of_a_run_is_said():
    manifest, options = loaded(THREE), Options(settings={"sync": "true"}, systems=["redis"])
    plan_runs(Planner(manifest, options), RunRequest(options, 1000), lambda load: {})
    (sentence,) = uneven_settings(manifest, manifest.phases[-1:], options.settings)
    assert sentence.startswith("The setting sync has no effect here. Redis has no such setting.")


def test_a_setting_for_one_system_is_said():
    assert said(loaded(["lmdb", "rocksdb"], {"lmdb.sync": "true"})) == [
        "The setting sync differs: true on LMDB (kvnode), false on RocksDB (kvnode)."
    ]


@pytest.mark.parametrize(
    ("names", "given"),
    [
        (["lmdb", "rocksdb"], {"sync": "true", "quiet_window_s": "1"}),
        (["lmdb"], {"lmdb.sync": "true", "redis.appendfsync": "always"}),
        (["lmdb", "leveldb"], {"read_ahead_kb": "128"}),
        (["lmdb", "rocksdb"], {"read_ahead_kb": "0"}),
    ],
)
def test_a_setting_that_reaches_all_needs_no_notice(names, given):
    assert said(loaded(names, given)) == []


@pytest.mark.parametrize("scale", [1, 7])
def test_defaults_need_no_notice(tmp_path, scale):
    text = "experiments: [{name: a, sweep: {threadcount: [1, 2]}, phases: [load: 70k, run: 70k, run: 700k]}]"
    alike = [name for name in STARTED_BY_US if name not in ("mvstore", "xodus")]
    assert said(studied(tmp_path, text, alike, scale)) == []


def test_caches_that_differ_by_default_are_named():
    assert "The setting cache differs: 64 MiB on MVStore" in said(loaded(["mvstore", "postgresql"], {}))[0]


def test_an_option_is_set_beside_the_variants_of_its_own_engine():
    assert said(loaded(["a=rocksdb", "b=rocksdb", "sqlite"], {"b.option.max_background_jobs": "4"})) == [
        "The setting option.max_background_jobs differs: the engine's default on a: RocksDB (kvnode), "
        "4 on b: RocksDB (kvnode). SQLite (kvnode) has no such setting."
    ]


@pytest.mark.parametrize(
    "text",
    [
        "settings: {sync: true}\nexperiments: [{name: a, phases: [load: 1k]}]",
        "experiments: [{name: a, settings: {sync: true}, phases: [load: 1k]}]",
        "experiments: [{name: a, phases: [{load: 1k, settings: {sync: true}}]}]",
        "experiments: [{name: a, phases: [load: 1k, {run: 1k, settings: {sync: true}}]}]",
    ],
)
def test_each_layer_of_a_study_is_seen(tmp_path, text):
    assert said(studied(tmp_path, text)) == [UNSYNCED]


def test_a_sweep_is_said_once(tmp_path):
    text = "experiments: [{name: a, sweep: {bloom_bits: [0, 10, 20]}, phases: [load: 1k]}]"
    assert said(studied(tmp_path, text)) == [
        "The swept setting bloom_bits reaches only RocksDB (kvnode). LMDB (kvnode) and Redis have no such setting."
    ]


@pytest.mark.parametrize(
    ("system", "compression", "is_idle"),
    [
        ("leveldb", "false", True),
        ("hyperleveldb", "false", True),
        ("leveldb", "true", False),
        ("basho-leveldb", "false", False),
        ("rocksdb", "false", False),
    ],
)
def test_a_block_cache_that_does_nothing_is_said(system, compression, is_idle):
    sentences = said(loaded([system], {"block_cache": "1G", "compression": compression}))
    assert ["block_cache does nothing" in sentence for sentence in sentences] == [True] * is_idle


def test_read_ahead_is_said_to_reach_only_those_that_use_it():
    assert said(loaded(THREE, {"read_ahead_kb": "128"})) == [
        "The setting read_ahead_kb does not reach every system. LMDB (kvnode) uses the device's read-ahead. "
        "RocksDB (kvnode) turns read-ahead off. It is not known whether Redis uses read-ahead."
    ]


def test_which_shipped_systems_turn_read_ahead_off():
    manifest = loaded(STARTED_BY_US, {"lmdb.readahead": "false"})
    off = {phase.system for phase in manifest.phases if uses_read_ahead(manifest, phase) is False}
    assert off == {"lmdb", "hyperdex-lmdb", "rocksdb", "rocksdbjni", "basho-leveldb"}


def test_a_sweep_of_the_switch_is_neither_on_nor_off(tmp_path):
    text = "experiments: [{name: a, sweep: {readahead: [true, false]}, phases: [load: 1k]}]"
    manifest = studied(tmp_path, text, ["lmdb"])
    assert read_ahead_users(manifest, manifest.phases) == "LMDB (kvnode) turns read-ahead off in some phases only."


@pytest.mark.parametrize(
    "own", ["like: lmdb\nwithout_settings: [readahead]", "like: leveldb\nrole_variables: {engine: other}"]
)
def test_a_description_does_not_inherit_what_may_not_hold(tmp_path, own):
    path = tmp_path / "mine.yml"
    path.write_text(f"title: Mine\n{own}")
    manifest = loaded([str(path)], {"mine.block_cache": "1G"} if "leveldb" in own else {})
    assert (uses_read_ahead(manifest, manifest.phases[0]), said(manifest)) == (None, [])


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("uses_read_ahead: readahed", "Did you mean readahead"),
        ("caveats: [{says: x, when: {snyc: true}}]", "Did you mean sync"),
        ("caveats: [{says: x, when: {sync: often}}]", "sync=often"),
        ("caveats: [{says: x, figure: speed}]", "space_amplification"),
    ],
)
def test_a_mistake_in_a_caveat_is_refused_before_anything_is_measured(tmp_path, line, error):
    path = tmp_path / "mine.yml"
    path.write_text(f"like: lmdb\ntitle: Mine\n{line}")
    with pytest.raises(Refusal, match=error):
        systems.describe(path)


def test_the_warning_does_not_wait_for_pandas():
    script = "import sys, ycsb_testbed.planning.uneven_settings; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
