import os
import subprocess
from pathlib import Path

import pytest

from plans import HOST, planned
from ycsb_testbed.hosts import provisioning
from ycsb_testbed.hosts.inventory import Host
from ycsb_testbed.model import systems
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.planning.embedded import RELAY
from ycsb_testbed.planning.job_spec import JobPlan
from ycsb_testbed.planning.request import MemoryLimit
from ycsb_testbed.planning.uneven_settings import uneven_settings


@pytest.fixture
def plan(tmp_path):
    def plan(chosen, settings, more="", **options):
        study = tmp_path / "study.yml"
        study.write_text(f"experiments: [{{name: e, phases: [load: 1k, run: 1k], {more}}}]")
        return planned(study, miniature=False, systems=chosen, settings=settings, **options)

    return plan


def test_it_reaches_one_variant_and_is_named(plan):
    manifest = plan(["a=lmdb", "b=lmdb"], {"b.embedded": "true"})
    assert list(map(manifest.title_of, "ab")) == ["a: LMDB (kvnode)", "b: LMDB (embedded)"]
    (said,) = uneven_settings(manifest, manifest.phases)
    assert said == "The setting embedded differs: false on a: LMDB (kvnode), true on b: LMDB (embedded)."


def test_a_system_without_it_is_named(plan):
    manifest = plan(["lmdb", "redis"], {"embedded": "true"})
    assert [manifest.description_of(phase).via for phase in manifest.phases] == ["embedded"] * 2 + ["server"] * 2
    assert "reaches only LMDB (embedded)" in uneven_settings(manifest, manifest.phases)[0]
    with pytest.raises(Refusal, match="redis setting"):
        plan(["redis"], {"redis.embedded": "true"})


def test_it_can_be_swept(plan):
    manifest = plan(["lmdb"], {}, "sweep: {embedded: [false, true]}")
    assert [manifest.description_of(phase).via for phase in manifest.phases] == ["kvnode"] * 2 + ["embedded"] * 2
    assert manifest.title_of("lmdb") == "LMDB (kvnode) and LMDB (embedded)"


def test_ycsb_moves_to_the_data_node_which_then_needs_java_and_the_library(plan):
    manifest = plan(["a=lmdb", "b=lmdb"], {"b.embedded": "true"})
    data, client = HOST.model_copy(update={"is_client": False}), HOST.model_copy(update={"holds_data": False})
    manifest.hosts = [data, client]
    assert [manifest.ycsb_hosts(phase) for phase in manifest.phases] == [[client]] * 2 + [[data]] * 2

    def needs(*labels):
        chosen = {label: manifest.systems[label] for label in labels}
        found = provisioning.needs(Host("h", True, False, {}), "/c", chosen, None)
        return "maven" in found["packages"], [install["embedded"] for install in found["systems"]]

    assert needs("a") == (False, [False]) and needs("a", "b") == (True, [True])


def test_the_jvm_is_the_server_and_keeps_a_collector_that_was_chosen(plan):
    manifest = plan(["lmdb"], {"embedded": "true", "java_options": "-XX:+UseG1GC"})
    spec = JobPlan(manifest, manifest.phases[0], HOST).order(Path(), {})["spec"]
    (server,) = spec["start"]
    assert server["measured"] and not spec["ycsb"]["measured"]
    assert [word for word in server["command"] if word.endswith("GC")] == ["-XX:+UseG1GC"]
    assert not any(word.startswith(("embedded", "LD_LIBRARY_PATH")) for word in server["command"])
    assert "testbed.RespClient" in spec["verify"]["command"]


def test_the_jvm_raises_the_memory_floor(plan):
    memory = MemoryLimit.parse("100M")
    plan(["lmdb"], {}, memory=memory)
    with pytest.raises(Refusal, match="under its floor of 160 MiB"):
        plan(["lmdb"], {"embedded": "true"}, memory=memory)


def test_a_description_that_cannot_be_embedded_is_refused(plan, tmp_path):
    (tmp_path / "other.yml").write_text("{like: lmdb, title: Other, start: [{name: server, serve: [other]}]}")
    with pytest.raises(Refusal, match="needs one step that serves"):
        plan([str(tmp_path / "other.yml")], {"embedded": "true"})
    (tmp_path / "direct.yml").write_text("{like: lmdb, title: Direct, via: embedded}")
    with pytest.raises(Refusal, match="--set embedded=true"):
        systems.describe(tmp_path / "direct.yml")


def test_the_relay_ends_with_ycsbs_output_though_its_own_input_is_still_open(tmp_path):
    """As after a failed warm-up, when the agent has not yet given the word to begin."""
    for folder in ("out", "private"):
        (tmp_path / folder).mkdir()
    pipes = [tmp_path / f"private/ycsb.{stream}" for stream in ("in", "out", "err")]
    for pipe in pipes:
        os.mkfifo(pipe)
    with subprocess.Popen(RELAY, cwd=tmp_path / "out", stdin=subprocess.PIPE, stderr=subprocess.PIPE) as relay:
        with pipes[0].open(), pipes[1].open("w"), pipes[2].open("w") as errors:
            errors.write("the warm-up failed")
        assert relay.wait(30) == 0
        assert relay.stderr.read1() == b"the warm-up failed"
