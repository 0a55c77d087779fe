"""Bindings by name from a folder that is laid out as a YCSB release, and servers that keep nothing."""

import json
import re
import shlex
import socket
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from bed import REPOSITORY, believed, until
from native import QUICK_JVM, free_port, succeed
from plans import HOST, load_planner
from ycsb_testbed.collect.errors import Problem
from ycsb_testbed.collect.ycsb_release import find_binding
from ycsb_testbed.hosts.find_bindings import find_bindings
from ycsb_testbed.model.capacity_and_crash import Crash
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.systems import locate
from ycsb_testbed.planning import runs
from ycsb_testbed.planning.job_spec import JobPlan
from ycsb_testbed.planning.plan import Planner
from ycsb_testbed.planning.request import Options, RunRequest

LISTED = """\
# name:class
basic:site.ycsb.BasicDB
cassandra-cql:example.Cassandra
cassandra2-cql:example.Cassandra
memcached:example.FakeMemcachedClient
mongodb:example.Mongo
mongodb-async:example.AsyncMongo
"""
LAUNCHER = """\
COMMANDS = {"load" : {
    "main"        : "site.ycsb.Client",
}}
DATABASES = {
    "griddb"       : "example.Grid",
    "mongodb"      : "example.Mongo"
}
"""
# These are no classes, so a JVM that took one in place of the test-bed's would fail.
YCSB_ITSELF = {
    "lib/core-0.17.0.jar": ["site/ycsb/Client.class", "site/ycsb/DB.class"],
    "lib/HdrHistogram-2.1.4.jar": ["org/HdrHistogram/Histogram.class"],
}
WHOLE = {
    "cassandra-binding/lib/cassandra-binding-0.17.0.jar": ["example/Cassandra.class"],
    "griddb-binding/lib/griddb-binding-0.17.0.jar": ["example/Grid.class"],
    "mongodb-binding/lib/driver.jar": ["driver/Driver.class"],
    "mongodb-binding/lib/mongodb-binding-0.17.0.jar": ["example/Mongo.class", "example/AsyncMongo.class"],
}


def release(home, jars):
    for folder in ("bin", "lib"):
        (home / folder).mkdir(parents=True)
    (home / "bin/bindings.properties").write_text(LISTED)
    (home / "bin/ycsb").write_text(LAUNCHER)
    for name, files in (YCSB_ITSELF | jars).items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(home / name, "w") as jar:
            for file in files:
                jar.writestr(file, "")
    return home


@pytest.mark.parametrize(
    ("name", "class_name", "folder"),
    [
        ("mongodb", "example.Mongo", "mongodb"),
        ("mongodb-async", "example.AsyncMongo", "mongodb"),
        ("cassandra-cql", "example.Cassandra", "cassandra"),
        ("cassandra2-cql", "example.Cassandra", "cassandra"),
        ("griddb", "example.Grid", "griddb"),
    ],
)
def test_a_name_leads_to_its_class_and_only_its_own_jars(tmp_path, name, class_name, folder):
    home = release(tmp_path, WHOLE)
    (home / f"{folder}-binding/conf").mkdir()
    assert find_binding(str(home), name) == {
        "class_name": class_name,
        "folders": [f"{home}/{folder}-binding/conf"],
        "jars": [f"{home}/{jar}" for jar in WHOLE if jar.startswith(folder)],
    }


def test_the_archive_of_one_binding_lists_the_others_too(tmp_path):
    home = release(tmp_path, {"lib/core-io-1.jar": ["io/Io.class"], "lib/mongodb.jar": ["example/Mongo.class"]})
    (home / "conf").mkdir()
    found = find_binding(str(home), "mongodb")
    assert (found["folders"], found["jars"]) == (
        [f"{home}/conf"],
        [f"{home}/lib/core-io-1.jar", f"{home}/lib/mongodb.jar"],
    )
    with pytest.raises(Problem, match=r"none of its jars has example\.Cassandra.*ycsb-cassandra-binding"):
        find_binding(str(home), "cassandra-cql")


@pytest.mark.parametrize(
    ("folder", "name", "files", "message"),
    [
        ("absent", "mongodb", {}, "does not exist"),
        ("ycsb.tar.gz", "mongodb", {"ycsb.tar.gz": ""}, "is a file. Unpack it"),
        (".", "mongodb", {}, r"not a YCSB release.*Try /.*/ycsb$"),
        ("ycsb/mongodb-binding", "mongodb", {}, r"not a YCSB release.*Try /.*/ycsb$"),
        ("ycsb", "mongodb", {"ycsb/pom.xml": ""}, "YCSB's source"),
        ("loose", "memcached", {"loose/site/ycsb/DB.class": ""}, "Use the whole release"),
        ("ycsb", "mongo", {}, "Did you mean mongodb.* griddb, memcached,"),
        ("ycsb", "example.AsyncMongo", {}, "Did you mean mongodb-async"),
        ("ycsb", "basic", {}, "stores nothing"),
        (
            "ycsb",
            "mongodb",
            {"ycsb/bin/bindings.properties": "mongodb:com.yahoo.ycsb.db.M\r\n"},
            "older than YCSB 0.17",
        ),
        ("ycsb", "mongodb", {"ycsb/mongodb-binding/lib/driver.jar": "PK"}, "driver.jar is damaged"),
    ],
)
def test_a_wrong_folder_or_name_is_explained(tmp_path, folder, name, files, message):
    release(tmp_path / "ycsb", WHOLE)
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    with pytest.raises(Problem, match=message):
        find_binding(str(tmp_path / folder), name)


@pytest.mark.parametrize(("word", "name"), [("MongoDB", "mongodb"), ("cassandra", "cassandra-cql"), ("kudu", "kudu")])
def test_a_bindings_name_as_a_system_says_how(word, name):
    with pytest.raises(Refusal, match=f"--systems external --set ycsb_home=FOLDER --set binding={name} "):
        locate(word)


def external(binding, **properties):
    return load_planner(systems=["external"], settings={"ycsb_home": "/y", "binding": binding}, properties=properties)


def run_on(loaded, crash=None, **options):
    planner = Planner(loaded.manifest, Options(**options))
    runs.plan_runs(planner, RunRequest(planner.options, 100, crash=crash), lambda _: {})
    return planner.manifest.phases[-1]


def test_a_name_needs_a_release():
    with pytest.raises(Refusal, match="--set ycsb_home=FOLDER"):
        load_planner(systems=["external"], settings={"binding": "mongodb"})


def test_a_run_keeps_a_bindings_properties_that_have_no_prefix():
    run = run_on(external("cassandra-cql", hosts="db1", target="50"), files=[Path("workloadc")])
    assert run.properties["hosts"] == "db1" and "target" not in run.properties


def test_updates_that_would_shrink_the_records_are_refused():
    updates = {"files": [Path("workloada")]}
    with pytest.raises(Refusal, match="Add -p writeallfields=true"):
        run_on(external("memcached", fieldcount="10"), properties={"fieldcount": "10"}, **updates)
    run_on(external("memcached", fieldcount="10"), properties={"writeallfields": "true"}, **updates)
    run_on(external("mongodb", fieldcount="10"), **updates)


def test_every_client_needs_the_same_release():
    def node(jar):
        found = {"class_name": "a.B", "folders": ["/y/conf"], "jars": [jar]}
        return SimpleNamespace(agent=SimpleNamespace(find_binding=lambda **_: found))

    manifest = external("mongodb").manifest
    manifest.hosts.append(HOST.model_copy(update={"name": "second", "holds_data": False}))
    with pytest.raises(Refusal, match="other files for mongodb on second"):
        find_bindings(manifest, manifest.phases, [node("/y/1.jar"), node("/y/2.jar")])
    find_bindings(manifest, manifest.phases, [node("/y/1.jar")] * 2)
    command = JobPlan(manifest, manifest.phases[0], HOST).order(Path(), {})["spec"]["ycsb"]["command"]
    assert re.search(r" -cp /c/[^:]*/lib/\*:/y/conf:/y/1.jar testbed.Ycsb -db a.B ", " ".join(command))


def test_what_a_volatile_system_cannot_do_is_refused(tmp_path):
    def described(like):
        (tmp_path / f"own-{like}.yml").write_text(json.dumps({"like": like, "title": "Own", "volatile": True}))
        return load_planner(systems=[str(tmp_path / f"own-{like}.yml")])

    with pytest.raises(Refusal, match="keeps nothing across a restart"):
        run_on(described("redis"), crash=Crash(kind="kill", within_s=5))
    with pytest.raises(Refusal, match="nothing could refill it"):
        described("mapdb")


@pytest.fixture
def ycsb_home(bed, cache):
    bed.playbook("provision", testbed_systems="external")
    home, classes = release(bed.folder / "ycsb 0.17.0", WHOLE), bed.folder / "classes"
    source, jar = Path(__file__).with_name("FakeMemcachedClient.java"), home / "memcached-binding/lib/fake.jar"
    core = next(cache.glob("bindings-*/build/core/lib/core-0.17.0.jar"))
    succeed("javac", *(f"-J{option}" for option in QUICK_JVM), "-cp", core, "-d", classes, source)
    for folder in ("lib", "conf"):
        (home / "memcached-binding" / folder).mkdir(parents=True)
    (home / "memcached-binding/conf/logging.properties").touch()
    with zipfile.ZipFile(jar, "w") as archive:
        archive.write(classes / "example/FakeMemcachedClient.class", "example/FakeMemcachedClient.class")
    return home


def test_the_manuals_memcached_is_refilled_before_each_run(bed, ycsb_home):
    page = (REPOSITORY / "docs/adding-a-system.md").read_text()
    (bed.folder / "memcached.yml").write_text(re.search(r"```yaml\n(title: memcached\n.*?)```", page, re.DOTALL)[1])
    bed.run("load", "2k", "--systems", "memcached.yml", "--set", f"ycsb_home={ycsb_home}")
    bed.run("run", "1k", "-P", "workloadd", "--repeats", 2)
    phases = bed.phases()
    assert all(map(believed, phases)), [phase["reasons"] for phase in phases]
    assert [phase["operations"] for phase in phases] == [2000, 1000, 1000] and phases[1]["server_cpu_s"] > 0
    assert {phase[key] for phase in phases for key in ("disk_bytes", "space_amplification", "write_bytes")} == {None}
    assert "memcached keeps nothing across a restart" in " ".join(bed.summary()["notes"])
    assert "did not keep the refill" in bed.run("run", "1k", "--set", "megabytes=4", status=1).stderr


def test_a_running_memcached_through_a_release(bed, ycsb_home):
    port = free_port()
    bed.spawn("memcached", "-l", "127.0.0.1", "-p", port, "-u", "root")

    def ask(request):
        with socket.socket() as server:
            if server.connect_ex(("127.0.0.1", port)):
                return None
            server.sendall(f"{request}\r\n".encode())
            return server.recv(1 << 16).decode()

    until(lambda: ask("version"))
    words = f"--systems external -p memcached.hosts=127.0.0.1:{port} -p login=a://b:hunter22@c -p insertorder=ordered"
    load = ["load", "1k", *shlex.split(words), "--set", f"ycsb_home={ycsb_home.name}"]
    assert "localhost: " in (said := bed.refused(*load, "--set", "binding=memcache")) and "mean memcached?" in said
    bed.run(*load, "--set", "binding=memcached", "-p", "log.lines=3000")
    assert believed(bed.phases()[0])
    assert (
        "fake.jar"
        in json.loads((bed.results / "manifest.json").read_text())["phases"][0]["setup"]["localhost"]["binaries"]
    )
    assert f"ycsb_home={ycsb_home}" in bed.refused("rerun", bed.results).partition("can run a program")[2]

    # The look before a run samples only the first and the last key, and the binding calls a miss OK.
    kept, reads = ask("get user7"), ["run", "1k", "-P", "workloadc", "-p", "requestdistribution=sequential"]
    assert ask("delete user900") == "DELETED\r\n"
    bed.run(*reads, "--set", "verify_count=2", status=1)
    bed.run(*reads, "--set", "volatile=true")
    _, missing, refilled = bed.phases()
    assert ("keys-missing", 1) in [(each["code"], each["numbers"].get("count")) for each in missing["findings"]]
    assert (refilled["operations"], refilled["failed"]) == (1000, 0) and ask("get user7") == kept
    assert "inserted 1 of the 1000" in next(bed.results.glob("phases/003*/*/refill.out")).read_text()
    assert not [path for path in bed.results.rglob("*") if path.is_file() and b"hunter22" in path.read_bytes()]
