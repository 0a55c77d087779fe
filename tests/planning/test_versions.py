"""Which library a system gets. Nothing here reaches conda-forge."""

import json
from types import SimpleNamespace

import pytest

from bed import REPOSITORY
from plans import HOST, planned
from ycsb_testbed.cli.terminal import Terminal
from ycsb_testbed.hosts import releases
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, read_manifest
from ycsb_testbed.model.releases import Package, Release
from ycsb_testbed.model.systems import label_among
from ycsb_testbed.planning.new_experiment import Defaults
from ycsb_testbed.planning.request import Options, RerunRequest
from ycsb_testbed.planning.study import read_study
from ycsb_testbed.planning.variants import choose_systems, label_of_loaded
from ycsb_testbed.running.rerun import plan_rerun

OLD_RESULTS = REPOSITORY / "tests/fixtures/results-v1"


def release(version, build="h0_0", platform="linux-64"):
    packages = [Package(name="rocksdb", version=version, build=build, sha256=version + build + platform)]
    return Release(package="rocksdb", version=version, build=build, platform=platform, packages=packages)


def loaded():
    manifest = planned("ycsb-core", systems=["old=rocksdb@9.1", "rocksdb", "debian=rocksdb@system"], miniature=False)
    manifest.systems["old"].release, manifest.systems["rocksdb"].release = release("9.1.1"), release("10.2.1")
    return Manifest.model_validate_json(manifest.model_dump_json())


def rerun(original, machine="x86_64", **options):
    request = RerunRequest(options=Options(**options), folder=OLD_RESULTS, original=original)
    manifest = plan_rerun(request, [HOST], Defaults([], {}, {}, ""), Terminal()).manifest
    releases.pin(manifest.systems, SimpleNamespace(machine=lambda: machine))
    return manifest


@pytest.fixture(autouse=True)
def _resolve_to_a_newer_build(monkeypatch):
    monkeypatch.setattr(releases, "resolve", lambda _, series, platform: release(series, "newer_1", platform))


@pytest.mark.parametrize(("name", "package"), [("rocksdb", "librocksdb-dev"), ("leveldb", "libleveldb-dev")])
def test_the_default_is_a_release_and_the_distributions_must_be_asked_for(name, package):
    default, debian = choose_systems([name, f"debian={name}@System"], {}).values()
    assert default.description.releases.package == name and package not in default.description.packages
    assert debian.description.releases is None and package in debian.description.packages
    assert not debian.description.prefix_files


def test_a_prefix_replaces_the_default_but_not_a_version():
    mine, released = choose_systems(["mine=rocksdb", "released=rocksdb@11"], {"rocksdb": "/mine"}).values()
    assert (mine.prefix, mine.description.releases) == ("/mine", None)
    assert (released.prefix, released.version) == (None, "11")
    with pytest.raises(Refusal, match="both the version 11 and an install of your own"):
        choose_systems(["rocksdb@11"], {"rocksdb": "/mine"})


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("lmdb@0.9", "lmdb has no releases"),
        ("hyperleveldb@1.23", "hyperleveldb has no releases"),
        ("basho-leveldb@system", "--prefix basho-leveldb=DIR"),
        ("rocksdb@latest", "after @ comes a version"),
        ("rocksdb@", "after @ comes a version"),
    ],
)
def test_versions_that_are_refused(word, message):
    with pytest.raises(Refusal, match=message):
        choose_systems([word], {})


def test_a_study_gives_versions_of_its_own_descriptions_too(tmp_path):
    (folder := tmp_path / "me@work").mkdir()
    (folder / "tuned.yml").write_text("like: rocksdb\ntitle: Tuned")
    (folder / "packaged.yml").write_text("like: rocksdb\ntitle: Packaged\npackages: [g++, make, my-rocksdb]")
    (folder / "study.yml").write_text(
        "systems: {a: rocksdb@9.10, b: tuned.yml@11, c: tuned.yml, d: packaged.yml}\n"
        "experiments: [{name: one, phases: [{load: 1k}]}]"
    )
    chosen = choose_systems(read_study(str(folder / "study.yml")).chosen([]), {}).values()
    assert [(each.version, bool(each.description.releases)) for each in chosen] == [
        ("9.10", True),
        ("11", True),
        ("", True),
        ("", False),
    ]


def test_releases_are_titled_and_built_apart():
    manifest = loaded()
    assert manifest.title_of("old") == "old: RocksDB 9.1.1 (kvnode)"
    assert len({system.install for system in manifest.systems.values()}) == 3


def test_a_run_cannot_change_the_library_nor_clean_mistake_one_for_another():
    systems = loaded().systems
    for word, label in (("old=rocksdb@9", "old"), ("rocksdb@10.2", "rocksdb"), ("debian=rocksdb@system", "debian")):
        assert label_of_loaded(word, systems) == label
    for word in ("old=rocksdb@9.10", "rocksdb@1", "rocksdb@system", "debian=rocksdb@11"):
        with pytest.raises(Refusal, match="was loaded with"):
            label_of_loaded(word, systems)
    with pytest.raises(Refusal, match=r"Leave @9\.9 out"):
        label_among("rocksdb@9.9", systems)


def test_a_rerun_keeps_each_exact_build():
    original = loaded()
    assert rerun(original).systems == original.systems
    assert rerun(original, "aarch64").systems["old"].release == release("9.1.1", "newer_1", "linux-aarch64")
    assert rerun(original, systems=["debian@11"]).systems["debian"].release == release("11", "newer_1")
    mine = rerun(original, prefixes={"rocksdb": "/mine"}).systems
    assert (mine["rocksdb"].prefix, mine["rocksdb"].release) == ("/mine", None)


def test_earlier_results_keep_the_distributions_library_and_their_checksums():
    original = read_manifest(OLD_RESULTS)
    for manifest in (original, rerun(original)):
        leveldb = manifest.systems["leveldb"]
        assert leveldb.release is None and "libleveldb-dev" in leveldb.description.packages
        assert [p.engine["verify_checksums"] for p in manifest.phases if p.system == "leveldb"] == [True, True]


def test_only_the_studies_of_hyperdex_verify_leveldbs_checksums():
    def verified(study):
        manifest = Manifest.model_validate_json(planned(study, systems=["leveldb"]).model_dump_json())
        return {phase.engine.get("verify_checksums") for phase in manifest.phases}

    assert verified("symas-2013-08") == verified("symas-2013-09") == {True}
    assert verified("hyperleveldb-2013") == {None}


def test_a_manifest_cannot_name_a_folder_outside_the_cache(tmp_path):
    manifest = loaded().model_dump(mode="json")
    manifest["systems"]["old"]["release"]["package"] = "../../mine"
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(Refusal, match="damaged"):
        read_manifest(tmp_path)
