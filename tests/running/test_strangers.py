"""Each experiment has a secret, which its servers ask of every connection."""

import json
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from bed import believed, state_of, until
from native import ServerError, connect
from plans import HOST
from saved_results import V1
from ycsb_testbed.model.manifest import Manifest, read_manifest
from ycsb_testbed.planning.job_spec import JobPlan
from ycsb_testbed.planning.plan import Planner
from ycsb_testbed.planning.request import Options
from ycsb_testbed.planning.variants import choose_systems
from ycsb_testbed.running.controller_state import experiment_secret

PORT = 7471


def test_a_stranger_cannot_write_during_a_load_and_no_file_keeps_the_secret(bed, cache, monkeypatch):
    def measuring(system):
        return any(Path(cache, "jobs").glob(f"*-{system}-load.*")) and state_of(cache, "localhost")["done"]

    paced = ["-p", "target=100", "-p", "fieldlength=100"]
    load = bed.start("load", "300", "--systems", "sqlite,redis,postgresql", *paced)
    for system in ("sqlite", "redis"):
        until(lambda system=system: measuring(system), 300)
        with connect(SimpleNamespace(port=PORT)) as stranger, pytest.raises(ServerError, match="AUTH"):
            stranger("DEL", "user1")
    until(lambda: measuring("postgresql"))
    psql = ["psql", "-Xw", "-h", "127.0.0.1", "-p", str(PORT), "-U", "ycsb", "postgres", "-c", "DELETE FROM usertable"]
    assert "no password supplied" in subprocess.run(psql, capture_output=True, text=True).stderr
    bed.finish(load)
    bed.run("run", "100", "-P", "workloadc", "--systems", "postgresql")
    phases = bed.phases()
    assert all(map(believed, phases)) and phases[0]["engine_latency"], [phase["reasons"] for phase in phases]
    # PostgreSQL is vacuumed after its load, and not after a run that only reads.
    settled = {path.parents[1].name for path in bed.results.glob("phases/*postgresql*/*/settle.command")}
    assert settled == {"003-postgresql-load"}

    monkeypatch.setenv("XDG_STATE_HOME", bed.environment["XDG_STATE_HOME"])
    secret = experiment_secret(read_manifest(bed.results)).encode()
    files = [path for folder in (bed.results, cache / "jobs") for path in folder.rglob("*") if path.is_file()]
    assert files and not [path for path in files if secret in path.read_bytes()]


def test_each_experiment_and_each_controller_has_its_own_secret(tmp_path, monkeypatch):
    def secret(controller, experiment):
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / controller))
        return experiment_secret(SimpleNamespace(id=experiment))

    assert secret("a", "1") == secret("a", "1") and len({secret("a", "1"), secret("a", "2"), secret("b", "1")}) == 3


@pytest.mark.parametrize(
    ("own", "is_asked"),
    [({}, True), ({"binding": "site.ycsb.db.RedisClient"}, False), ({"properties": {"resp.port": "1"}}, False)],
)
def test_a_description_that_connects_in_its_own_way_is_given_no_secret(tmp_path, own, is_asked):
    (tmp_path / "own.yml").write_text(json.dumps({"like": "redis", "title": "Own"} | own))
    systems = choose_systems([str(tmp_path / "own.yml")], {})
    manifest = Manifest(id="x", created="", testbed_version="", hosts=[HOST], systems=systems)
    Planner(manifest, Options()).loads(10)
    order = JobPlan(manifest, manifest.phases[0], HOST, "s3cret").order(Path(), {})
    server = order["spec"]["start"][0]
    assert ("s3cret" in server["input"]) == ("s3cret" in order["files"]["private/secret.properties"]) == is_asked
    assert "s3cret" not in " ".join(server["command"])


def test_a_run_on_a_load_of_an_earlier_release_has_a_secret_too():
    manifest = read_manifest(V1)
    manifest.systems["lmdb"].adopt_the_secret()
    order = JobPlan(manifest, manifest.phases[2], manifest.hosts[0], "s3cret").order(Path(), {})
    assert order["spec"]["start"][0]["environment"]["TESTBED_SECRET"] == "s3cret"
    assert "resp.password=s3cret" in order["files"]["private/secret.properties"]
