"""An engine's files stay in its data folder, and what shapes them belongs to the load."""

import pytest

from plans import HOST, planned
from saved_results import Saved, findings
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest
from ycsb_testbed.planning.plan import Planner
from ycsb_testbed.planning.request import Options, RunRequest
from ycsb_testbed.planning.runs import plan_runs
from ycsb_testbed.planning.variants import choose_systems


def loaded(system, *settings):
    given = dict(setting.split("=", 1) for setting in settings)
    chosen = choose_systems([system], {})
    manifest = Manifest(id="x", created="", testbed_version="", hosts=[HOST], systems=chosen, given_settings=given)
    Planner(manifest, Options()).loads(1000)
    return manifest


def can_run(manifest, setting, restore):
    options = Options(settings=dict([setting.split("=", 1)]))
    try:
        planner = Planner(manifest.model_copy(deep=True), options)
        plan_runs(planner, RunRequest(options, 100, restore=restore), lambda _: {})
    except Refusal as refusal:
        assert "but the load had" in str(refusal)
        return False
    return True


@pytest.mark.parametrize(
    ("system", "setting"),
    [
        ("wiredtiger", "log=(enabled=true,path=/d)"),
        ("wiredtiger", 'log=(enabled=true, "path" : "/d")'),
        ("wiredtiger", "log.path=/d"),
        ("wiredtiger", "eviction_target=70,log=(path=/d)"),
        ("wiredtiger", "eviction=(threads_max=4)),log=(enabled=false"),
        ("wiredtiger", "statistics_log=(wait=1,path=/d)"),
        ("wiredtiger", 'table.source="file:../d.wt"'),
        ("rocksdb", "wal_dir=/d"),
        ("rocksdb", "max_background_jobs=2;wal_dir=/d"),
        ("rocksdb", "max_background_jobs=2;compression=kZSTD"),
        ("sqlite", "Temp_Store_Directory=/d"),
        ("postgresql", "log_directory=/d"),
        ("postgresql", "external_pid_file=/d/f"),
    ],
)
def test_no_option_leads_out_of_the_data_folder_or_hides_another(system, setting):
    with pytest.raises(Refusal, match=r"keeps to its data folder|several options|brackets"):
        loaded(system, f"option.{setting}")


NEVER, ON_A_COPY, ALWAYS = (False, False), (False, True), (True, True)


@pytest.mark.parametrize(
    ("system", "setting", "allowed"),
    [
        ("rocksdb", "compression=true", NEVER),
        ("rocksdb", "compression=false", ALWAYS),
        ("rocksdb", "option.bottommost_compression=kZSTD", NEVER),
        ("rocksdb", "option.block_based_table_factory={block_cache=1M;block_size=16384}", NEVER),
        ("rocksdb", "option.block_based_table_factory={block_cache=1M;no_block_cache=false}", ALWAYS),
        ("rocksdb", "option.level0_file_num_compaction_trigger=1", ON_A_COPY),
        ("rocksdb", "option.of_a_later_version=1", ON_A_COPY),
        ("rocksdb", "option.max_background_jobs=4", ALWAYS),
        ("rocksdb", "write_buffer=4M", ON_A_COPY),
        ("rocksdb", "block_cache=64M", ALWAYS),
        ("leveldb", "bloom_bits=0", NEVER),
        ("leveldb", "file_size=8M", ON_A_COPY),
        ("leveldb", "durability=flush", ALWAYS),
        ("rocksdbjni", "write_buffer=4M", ON_A_COPY),
        ("wiredtiger", "option.table.leaf_page_max=64KB", NEVER),
        ("wiredtiger", "option.log=(enabled=true,file_max=1GB)", ON_A_COPY),
        ("wiredtiger", "option.eviction=(threads_min=2,threads_max=4)", ALWAYS),
        ("sqlite", "option.incremental_vacuum=100", ON_A_COPY),
        ("sqlite", "option.mmap_size=1000000", ALWAYS),
        ("postgresql", "option.default_toast_compression=lz4", NEVER),
        ("postgresql", "option.max_wal_size=4GB", ON_A_COPY),
        ("postgresql", "option.search_path=a,b", ALWAYS),
    ],
)
def test_what_a_run_may_change(system, setting, allowed):
    manifest = loaded(system)
    assert tuple(can_run(manifest, setting, restore) for restore in (False, True)) == allowed


def test_a_load_of_an_earlier_release_is_guarded_by_todays_description():
    manifest = loaded("leveldb").model_copy(deep=True)
    manifest.systems["leveldb"].description.settings["compression"].fixed_by_load = False
    assert not can_run(manifest, "compression=true", restore=False)


def test_a_study_may_reshape_a_load_that_no_other_run_needs(tmp_path):
    def plan(*runs):
        (tmp_path / "s.yml").write_text(f"experiments: [{{name: e, phases: [{{load: 1k}}, {', '.join(runs)}]}}]")
        return planned(tmp_path / "s.yml", systems=["leveldb"], miniature=False)

    plain, reshaping = "{run: 1k}", "{run: 1k, settings: {write_buffer: 1M}}"
    assert plan(plain, reshaping).phases[-1].engine["write_buffer"] == 1 << 20
    with pytest.raises(Refusal, match="its own write_buffer shaped"):
        plan(reshaping, plain)


def test_a_run_after_one_that_an_earlier_release_let_reshape_the_load_is_suspect(tmp_path):
    saved = Saved(tmp_path / "results")
    first = next(each for each in saved.manifest.phases if (each.system, each.kind) == ("leveldb", "run"))
    saved.clone(first.id, 2000)
    first.engine["compression"] = True
    later = open_results(saved.save()).summary()["phases"][-1]
    assert later["verdict"] == "suspect" and findings(later)["earlier-run-reshaped"] == {
        "run": first.id,
        "setting": "compression",
    }
