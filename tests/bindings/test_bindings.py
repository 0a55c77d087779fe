import json
import random
import socket
import subprocess
import zlib
from base64 import b64decode, b64encode
from contextlib import ExitStack, contextmanager

import pytest

from native import (
    ENGINES,
    QUICK_JVM,
    bindings,
    connect,
    driver_classes,
    free_port,
    kvnode,
    kvnode_library,
    postgresql,
    redis,
    run,
    succeed,
)

pytestmark = pytest.mark.slow
IN_PROCESS = {
    "lmdbjava": "testbed.LmdbJavaClient",
    "lmdbjni": "testbed.LmdbJniClient",
    "lwjgl-lmdb": "testbed.LwjglLmdbClient",
    "leveldbjni": "testbed.LevelDbJniClient",
    "rocksdbjni": "testbed.RocksDbJniClient",
    "mvstore": "testbed.MvStoreClient",
    "mapdb": "testbed.MapDbClient",
    "xodus": "testbed.XodusClient",
    "chronicle-map": "testbed.ChronicleMapClient",
}
WITH_A_PROFILE = IN_PROCESS | {"postgresql": "testbed.JdbcClient"}
WITHOUT_SCANS = {"redis", "chronicle-map"}
WITHOUT_BATCHES = {*WITHOUT_SCANS, "mvstore", "mapdb"}
WORKLOAD = {"workload": "site.ycsb.workloads.CoreWorkload", "recordcount": 200, "fieldcount": 4, "fieldlength": 300}


class Binding:
    """One binding with its properties, as YCSB, Verify and the Driver see it."""

    def __init__(self, system, directory, properties):
        self.system = system
        self.name = WITH_A_PROFILE.get(system, "testbed.RespClient")
        self.file = directory / "workload.properties"
        self.file.write_text("".join(f"{key}={value}\n" for key, value in (WORKLOAD | properties).items()))
        out = bindings(system if system in WITH_A_PROFILE else None)
        self.java = ["java", f"@{out}/jvm.args", *QUICK_JVM, "-cp", f"{out}/lib/*:{driver_classes()}"]

    def command(self, *program):
        return [*self.java, *program]

    def run(self, main, *arguments, **properties):
        overrides = [word for key, value in properties.items() for word in ("-p", f"{key}={value}")]
        return run(*self.command(main, "-db", self.name, "-P", self.file, *arguments, *overrides))

    def load(self, **properties):
        done = self.run("site.ycsb.Client", "-load", "-threads", 4, **properties)
        assert "Exception" not in done.stderr
        return [line for line in done.stdout.splitlines() if "Return=" in line]

    def verify(self, **properties):
        done = self.run("testbed.Verify", **properties)
        result = json.loads(done.stdout.splitlines()[-1])
        assert done.returncode == int(
            result["missing"] + result["wrong"] + result["errors"] + result.get("stale", 0) > 0
        )
        return result

    @contextmanager
    def driver(self, **properties):
        """Yields call(method, key, *words, **fields), which returns the status and the records."""
        file = self.file.with_name("driver.properties")
        file.write_text(self.file.read_text() + "".join(f"{key}={value}\n" for key, value in properties.items()))

        def call(*words, **fields):
            values = [f"{name}:{b64encode(value).decode()}" for name, value in fields.items()]
            print(*words, *values, file=process.stdin, flush=True)
            status, *records = process.stdout.readline().split()
            pairs = [[field.split(":") for field in record.split(",")] for record in records]
            return status, *({name: b64decode(value) for name, value in record} for record in pairs)

        command = self.command("Driver", self.name, file)
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            yield call
        assert process.returncode == 0


class Embedded(Binding):
    def __init__(self, engine, directory, *settings):
        super().__init__(engine, directory, {})
        self.name, self.port = "testbed.EmbeddedClient", free_port()
        self.kvnode = [kvnode_library(engine), "--bind", "127.0.0.1", "--port", self.port, "--dir", directory / "dätä"]
        self.kvnode += [word for setting in settings for word in ("--set", setting)]

    def command(self, *program):
        """In the C locale, where Java cannot spell the folder's name."""
        return list(map(str, ["env", "LC_ALL=C", *self.java, "testbed.Embedded", *program, "--kvnode", *self.kvnode]))


def resp(port, directory, system="lmdb"):
    server = {"resp.server": "redis"} if system == "redis" else {}
    return Binding(system, directory, {"resp.host": "127.0.0.1", "resp.port": port} | server)


def store(system, directory, **more):
    properties = {"dir": directory / "data dir", "map_size": 64 << 20, "entries": 1000, "cache": 8 << 20}
    properties |= {"write_buffer": 1 << 20} | more
    return Binding(system, directory, {f"store.{key}": value for key, value in properties.items()})


def outcome(checked, missing=0, wrong=0, errors=0, first_bad=None):
    return {"checked": checked, "missing": missing, "wrong": wrong, "errors": errors, "first_bad": first_bad}


@pytest.fixture(params=[*ENGINES, "redis", *IN_PROCESS, *(f"embedded {engine}" for engine in ENGINES)])
def binding(request, tmp_path):
    system = request.param
    if system in IN_PROCESS:
        yield store(system, tmp_path)
    elif system.startswith("embedded"):
        yield Embedded(system.split()[1], tmp_path)
    else:
        with redis(tmp_path) if system == "redis" else kvnode(system, tmp_path / "data") as server:
            yield resp(server.port, tmp_path, system)


def check_records(call):
    record = {"field0": bytes(range(256)) * 4, "field1": b"", "field2": b"\r\n" * 64}
    assert call("insert", "k", **dict.fromkeys(record, b"old")) == ("OK",)
    assert call("insert", "k", **record) == ("OK",)
    assert call("read", "k") == ("OK", record)
    assert call("read", "k", "field1", "field2") == ("OK", {"field1": b"", "field2": record["field2"]})
    assert call("update", "k", field2=b"new") == ("OK",)
    assert call("update", "k", field3=b"added") == ("OK",)
    assert call("read", "k") == ("OK", record | {"field2": b"new", "field3": b"added"})
    assert call("race", "k") == ("OK",)
    assert call("read", "k") == ("OK", {f"field{number}": b"199" for number in range(4)})
    assert call("delete", "k") == ("OK",)


def check_missing_keys(call):
    assert call("delete", "k") == ("NOT_FOUND",)
    assert call("update", "k", field0=b"x") == ("NOT_FOUND",)
    assert call("read", "k") == ("NOT_FOUND",)
    assert call("read", "k", "field0") == ("NOT_FOUND",)


def check_scans(call):
    for key in ["z2", "z10", "z3", "z1"]:
        call("insert", key, name=key.encode(), other=b"x")
    assert call("scan", "z", 3, "name") == ("OK", {"name": b"z1"}, {"name": b"z10"}, {"name": b"z2"})
    assert call("scan", "z3", 9) == ("OK", {"name": b"z3", "other": b"x"})
    assert call("scan", "z4", 9) == ("NOT_FOUND",)
    status, *records = call("scan", "user", 200)
    assert (status, [len(record) for record in records]) == ("OK", [4] * 200)


def check_walks(binding):
    """check_scans left four keys after the load's, in the order z1, z10, z2, z3."""
    with binding.driver(walk="forward", recordcount=204) as call:
        laps = [[record for _ in range(3) for record in call("scan", "any", 68)[1:]] for _ in range(2)]
    assert laps[0] == laps[1] and len({str(record) for record in laps[0]}) == 204
    assert [record["name"] for record in laps[0][-4:]] == [b"z1", b"z10", b"z2", b"z3"]
    with binding.driver(walk="backward", recordcount=204) as call:
        assert [call("scan", "any", 1, "name") for _ in range(2)] == [("OK", {"name": b"z3"}), ("OK", {"name": b"z2"})]
    with binding.driver(walk="backward", recordcount=205) as call:
        assert [*call("scan", "any", 3)[1:], *call("scan", "any", 200)[1:]] == laps[0][:0:-1]
        assert call("scan", "any", 9)[0] == "ERROR"  # it ends one record short


def test_conformance(binding):
    """Each step is a new JVM, so an in-process store is also closed and reopened."""
    batches = {} if binding.system in WITHOUT_BATCHES else {"writebatch": 16}
    assert binding.load(**batches) == ["[INSERT], Return=OK, 200"]
    with binding.driver() as call:
        check_records(call)
        check_missing_keys(call)
        if binding.system in WITHOUT_SCANS:
            assert call("scan", "user", 1) == ("NOT_IMPLEMENTED",)
        else:
            check_scans(call)
    if binding.system not in WITHOUT_SCANS:
        check_walks(binding)
    assert binding.verify() == outcome(200)


def check_rehearsal(binding):
    """After a load. Whatever the rehearsal wrote to the real database would be unsealed or another record."""
    folder = binding.file.parent
    every_kind = {f"{kind}proportion": 0.2 for kind in ("read", "update", "insert", "readmodifywrite")}
    every_kind["scanproportion"] = 0.2 * (binding.system not in WITHOUT_SCANS)
    phase = {
        "workload": "testbed.CheckedWorkload",
        "client.rehearse_in": "scratch",
        "warmup.reads": 5,
        "threadcount": 2,
    }
    # Its values are shorter than the load's, and its one real operation is a read.
    phase |= every_kind | {"readproportion": 1e9, "fieldlength": 20, "operationcount": 1}
    words = [word for key, value in phase.items() for word in ("-p", f"{key}={value}")]
    command = binding.command("testbed.Ycsb", "-db", binding.name, "-P", binding.file, *words, "-t")
    output = succeed(*command, cwd=folder, stdin=subprocess.DEVNULL)
    assert [line for line in output.splitlines() if "Return=" in line] == ["[READ], Return=OK, 1"]
    assert json.loads((folder / "rehearsal.json").read_text())["with_binding"] and not (folder / "scratch").exists()
    assert binding.verify() == outcome(200) and binding.verify(recordcount=210)["missing"] == 10


@pytest.mark.parametrize(
    "binding",
    [
        *("lmdb", "embedded lmdb", "lmdbjava", "chronicle-map"),
        *(
            pytest.param(each, marks=pytest.mark.thorough)
            for each in ("redis", *sorted(IN_PROCESS.keys() - {"lmdbjava", "chronicle-map"}))
        ),
    ],
    indirect=True,
)
def test_a_rehearsal_goes_through_the_binding_and_leaves_the_database_alone(binding):
    binding.load()
    check_rehearsal(binding)


def test_the_jdbc_binding(tmp_path):
    """Its columns are the workload's fields, and hold text."""
    with postgresql(tmp_path / "data") as server:
        url = f"jdbc:postgresql://127.0.0.1:{server.port}/postgres"
        binding = Binding("postgresql", tmp_path, {"jdbc.url": url, "jdbc.user": "postgres"})
        assert binding.run("testbed.MakeRoom").returncode == 0
        assert binding.load() == ["[INSERT], Return=OK, 200"]
        with binding.driver() as call:
            record = {f"field{number}": b"'; DROP TABLE usertable; --\\" for number in range(4)}
            assert call("insert", "k", **record) == ("OK",)
            assert call("update", "k", field2=b"new") == ("OK",)
            assert call("read", "k") == ("OK", record | {"field2": b"new"})
            assert call("delete", "k") == ("OK",)
            check_missing_keys(call)
            for key in ["z2", "z10", "z3", "z1"]:
                call("insert", key, field0=key.encode())
            assert call("scan", "z", 2, "field0") == ("OK", {"field0": b"z1"}, {"field0": b"z10"})
            assert call("scan", "z4", 9) == ("NOT_FOUND",)
        assert binding.verify() == outcome(200)
        check_rehearsal(binding)


@pytest.fixture
def server(tmp_path):
    with kvnode("lmdb", tmp_path / "data", "map_size=4000000") as started:
        yield started


def test_verify_finds_the_ends_and_short_records(server, tmp_path):
    binding = resp(server.port, tmp_path)
    keys = {"insertorder": "ordered", "zeropadding": 5, "insertstart": 50, "insertcount": 100}
    assert binding.load(**keys) == ["[INSERT], Return=OK, 100"]
    sample = keys | {"verify.count": 7, "requestdistribution": "zipfian"}
    assert binding.verify(**sample) == outcome(7)
    with connect(server) as client:
        client("DEL", "user00149")
        assert binding.verify(**sample) == outcome(7, missing=1, first_bad="user00149")
        client("UPDATE", "user00050", "field3", "short")
        client("INSERT", "user00099", "field0", bytes(300))
    assert binding.verify(**sample) == outcome(7, missing=1, wrong=2, first_bad="user00050")
    varying = binding.verify(**sample, fieldlengthdistribution="uniform")
    assert varying == outcome(7, missing=1, wrong=1, first_bad="user00099")


def test_a_batch_is_one_transaction(server, tmp_path):
    resp(server.port, tmp_path).load(writebatch=16)
    assert "Last transaction ID: 16\n" in succeed("mdb_stat", "-e", tmp_path / "data")  # 4 threads of 50 inserts


def test_a_threads_last_batch_is_written_by_its_last_insert(server, tmp_path):
    binding = resp(server.port, tmp_path)
    load = ["-load", "-p", "operationcount=200", "-p", "threadcount=3", "-p", "writebatch=201"]
    command = binding.command(
        "testbed.Ycsb", "-db", binding.name, "-P", binding.file, *load, "-p", "client.lingers=true"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as ycsb:
        print(file=ycsb.stdin, flush=True)
        assert "testbed: finished\n" in ycsb.stderr  # and no binding has been cleaned up yet
        assert binding.verify() == outcome(200)
        ycsb.communicate()
    assert ycsb.returncode == 0


@pytest.mark.parametrize("order", ["ordered", "hashed"])
def test_short_keys_never_meet_and_ascend_if_ordered(server, tmp_path, order):
    binding = resp(server.port, tmp_path)
    keys = {"workload": "testbed.CheckedWorkload", "keybytes": 2, "insertorder": order, "fieldlength": 1}
    with connect(server) as client:
        binding.load(**keys, recordcount=100)
        first = client("WALK", "forward", 5000)[::2]
        binding.load(**keys, recordcount=4096)
        every = client("WALK", "forward", 5000)[::2]
    assert len(every) == 4096 and {len(key) for key in every} == {2}
    assert (first == every[:100]) == (order == "ordered")
    assert binding.verify(**keys, recordcount=4096) == outcome(1000)


def test_our_workload_writes_ycsbs_keys_lengths_and_characters(server, tmp_path):
    def loaded(workload):
        resp(server.port, tmp_path).load(workload=workload, recordcount=2000, fieldcount=1, fieldlength=53)
        with connect(server) as client:
            found = client("WALK", "forward", 5000)
        values = [record[1] for record in found[1::2]]
        return found[::2], [set(place) for place in zip(*values, strict=True)], len(set(values))

    ours = loaded("testbed.CheckedWorkload")
    assert ours == loaded("site.ycsb.workloads.CoreWorkload") and (len(ours[1]), ours[2]) == (53, 2000)


SEALED = {"workload": "testbed.CheckedWorkload", "contents.sealed": "true", "insertorder": "ordered"}


@pytest.mark.parametrize("compressibility", [1, 3.5])
def test_a_seal_shows_any_change_and_keeps_length_and_compressibility(server, tmp_path, compressibility):
    binding, sizes = resp(server.port, tmp_path), []
    workload = SEALED | {"compressibility": compressibility}
    with connect(server) as client:
        for sealed in ("false", "true"):
            binding.load(**workload | {"contents.sealed": sealed})
            values = [client("HMGET", f"user{number}", "field0")[0] for number in range(200)]
            assert {len(value) for value in values} == {300}
            sizes.append(len(zlib.compress(b"".join(values))))
        assert sizes[1] == pytest.approx(sizes[0], rel=0.02)
        assert binding.verify(**workload) == outcome(200)
        places = [*range(10), *range(10, 300, 7), 299]
        for number, place in enumerate(places):
            changed = bytearray(values[number])
            changed[place] ^= 1 << number % 8
            client("UPDATE", f"user{number}", "field0", bytes(changed))
        client("UPDATE", "user100", "field0", values[101])
        client("UPDATE", "user102", "field1", values[102])
    assert binding.verify(**workload) == outcome(200, wrong=len(places) + 2, first_bad="user0")


@pytest.mark.parametrize("length", [100, 1000, 100_000])
def test_values_of_any_size_compress_by_their_compressibility(tmp_path, length):
    """With LevelDB's Snappy, which looks back no further than 64 KB. Reopening turns the log into a table."""
    records = 2_000_000 // length
    workload = SEALED | {"compressibility": 2, "fieldcount": 1, "fieldlength": length, "recordcount": records}
    with kvnode("leveldb", tmp_path / "data", "compression=true") as server:
        resp(server.port, tmp_path).load(**workload)
    with kvnode("leveldb", tmp_path / "data", "compression=true") as server:
        assert resp(server.port, tmp_path).verify(**workload) == outcome(min(records, 1000))
    stored = sum(table.stat().st_size for table in (tmp_path / "data").glob("*.ldb"))
    assert 0.5 < stored / 2_000_000 < (0.8 if length == 100 else 0.62)  # keys add to it


def test_a_compressible_value_that_an_earlier_release_sealed_is_intact(server, tmp_path):
    workload = SEALED | {"compressibility": 4, "fieldcount": 1, "fieldlength": 120, "recordcount": 1}
    with connect(server) as client:
        client("INSERT", "user0", "field0", b'9D#Q49DKo?F<2Nv+/:2\\"*#8;=7=Cm' * 4)
    assert resp(server.port, tmp_path).verify(**workload) == outcome(1)


def test_writers_of_one_key_raise_no_alarm_and_an_older_value_does(server, tmp_path):
    binding = resp(server.port, tmp_path)
    workload = SEALED | {"recordcount": 3, "readproportion": 0, "updateproportion": 1}
    journal = workload | {"contents.journal": tmp_path / "journal", "contents.sample": 10, "verify.load": "false"}
    binding.load(**workload)
    with connect(server) as client:
        for _ in range(2):
            (older,) = client("HMGET", "user1", "field2")
            binding.run("site.ycsb.Client", "-t", "-threads", 32, operationcount=10_000, **journal)
            found = binding.verify(**journal)
            assert (found["checked"], found["first_bad"]) == (3, None)
        client("UPDATE", "user1", "field2", older)
        found = binding.verify(**journal)
        assert (found["stale"], found["wrong"], found["first_bad"]) == (1, 0, "user1")
    other_client = workload | {"contents.writer": 7, "operationcount": 500}
    binding.run("site.ycsb.Client", "-t", **other_client)
    assert binding.verify(**journal)["stale"] == 3
    assert binding.verify(**journal, **{"contents.others": "6,7"})["stale"] == 0


def test_a_runs_journal_keeps_to_its_sample(server, tmp_path):
    binding = resp(server.port, tmp_path)
    journal = SEALED | {"contents.journal": tmp_path / "journal", "contents.sample": 40, "verify.load": "false"}
    binding.load(**SEALED)
    binding.run("site.ycsb.Client", "-t", "-threads", 4, operationcount=5000, updateproportion=1, **journal)
    found = binding.verify(**journal)
    assert 10 <= found["checked"] <= 40 and found["first_bad"] is None


@pytest.mark.parametrize("upper", ["false", "true"])
def test_verify_names_the_fields_for_a_fake_of_the_jdbc_binding(upper, tmp_path):
    binding = Binding("jdbc", tmp_path, {"fake.upper": upper, "insertorder": "ordered"})
    assert binding.verify(db="FakeJdbcClient", **{"fake.length": 300}) == outcome(200)
    short = binding.verify(db="FakeJdbcClient", **{"fake.length": 299})
    assert short == outcome(200, wrong=200, first_bad="user0")


def test_verify_fails_without_a_server(tmp_path):
    assert resp(free_port(), tmp_path).verify() == outcome(0, errors=1)


@pytest.mark.parametrize("system", ["lmdb", "lmdbjava", "lmdbjni", "lwjgl-lmdb"])
def test_a_full_map_is_an_error_that_is_explained_a_few_times(system, server, tmp_path, capfd):
    binding = store(system, tmp_path, map_size=100_000) if system in IN_PROCESS else resp(server.port, tmp_path)
    with connect(server) as client:
        client("INSERT", "ballast", "f", bytes(3_850_000))
    with binding.driver() as call:
        assert {call("insert", "k", f=bytes(200_000)) for _ in range(40)} == {("ERROR",)}
        assert call("read", "k") == ("NOT_FOUND",)
    reports = capfd.readouterr().err.splitlines()
    assert 1 <= sum("testbed: insert of k failed" in line and "MDB_MAP_FULL" in line for line in reports) < 20


def test_an_embedded_engine_and_the_server_share_records_limits_and_errors(tmp_path, capfd):
    embedded = Embedded("lmdb", tmp_path, "map_size=4000000")
    with embedded.driver() as call:
        assert call("insert", "k" * 511, f=b"embedded") == ("OK",)
        assert call("insert", "k" * 512, f=b"v") == call("insert", "large", f=bytes(5_000_000)) == ("ERROR",)
        assert [call("update", key, g=b"new")[0] for key in ("k" * 511, "missing")] == ["OK", "NOT_FOUND"]
        with connect(embedded) as client:
            calls = json.loads(client("STATS"))["calls_by_ns"]
    assert {name: sum(times.values()) for name, times in calls.items() if times} == {"INSERT": 1, "UPDATE": 2}
    said = capfd.readouterr().err
    assert "a key must have 1 to 511 bytes" in said and said.count("kvnode: engine error: MDB_MAP_FULL") == 1
    with kvnode("lmdb", tmp_path / "dätä") as server, connect(server) as client:
        assert client("HMGET", "k" * 511, "f", "g") == [b"embedded", b"new"]


@pytest.mark.parametrize("engine", ["lmdb", "rocksdb", "wiredtiger"])
def test_an_embedded_engine_closes_under_busy_threads(engine, tmp_path):
    embedded = Embedded(engine, tmp_path)
    embedded.load()
    ycsb = ["site.ycsb.Client", "-db", embedded.name, "-P", embedded.file, "-s", "-threads", 8]
    command = embedded.command(*ycsb, "-p", "operationcount=1000000000", "-p", "status.interval=1")
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=tmp_path) as jvm:
        assert any("UPDATE" in line for line in jvm.stderr)
        jvm.terminate()
        assert jvm.wait(60) == 0
    assert embedded.verify() == outcome(200)


def test_an_engine_that_cannot_be_embedded_says_why(tmp_path):
    refused = Embedded("lmdb", tmp_path, "sink=true").run("testbed.Verify")
    assert refused.returncode == 2 and "unknown setting 'sink'" in refused.stderr
    alone = Binding("lmdb", tmp_path, {}).run("testbed.Verify", db="testbed.EmbeddedClient")
    assert alone.returncode == 1 and "through testbed.Embedded" in alone.stderr


def test_values_around_and_beyond_the_buffers(server, tmp_path):
    generator = random.Random(1)
    with resp(server.port, tmp_path).driver() as call:
        for length in [0, 9, 10, 99, 100, *range(65_480, 65_545), 300_000]:
            record = {"a": generator.randbytes(length), "b": b"after"}
            assert call("insert", "k", **record) == ("OK",)
            assert call("read", "k") == ("OK", record)


def test_an_embedded_engine_passes_values_around_and_beyond_its_buffer(tmp_path):
    """A new binding's buffer has not grown, so it reads the larger values another way."""
    embedded, generator = Embedded("lmdb", tmp_path), random.Random(1)
    records = {f"k{length}": {"a": generator.randbytes(length)} for length in [0, *range(65_520, 65_530), 300_000]}
    with embedded.driver() as call:
        assert {call("insert", key, **record) for key, record in records.items()} == {("OK",)}
    with embedded.driver() as call:
        assert [call("read", key) for key in records] == [("OK", record) for record in records.values()]
        assert call("update", "k300000", b=b"new") == ("OK",)
        assert call("read", "k300000") == ("OK", records["k300000"] | {"b": b"new"})


def test_a_restarted_server_is_not_quietly_rejoined(server, tmp_path):
    with resp(server.port, tmp_path).driver() as call:
        assert call("insert", "k", f=b"v") == ("OK",)
        server.stop()
        with kvnode("lmdb", tmp_path / "data", port=server.port):
            assert [call("read", "k") for _ in range(3)] == [("ERROR",)] * 3


def test_a_reply_that_is_cut_short_is_an_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as stack:
        call = stack.enter_context(resp(listener.getsockname()[1], tmp_path).driver())
        listener.settimeout(60)
        first = stack.enter_context(listener.accept()[0])
        first.sendall(b"*2\r\n$1\r\nf\r\n$100\r\nonly this")
        first.shutdown(socket.SHUT_WR)
        assert call("read", "k") == ("ERROR",)


def test_a_missing_property_is_named(tmp_path):
    done = Binding("lmdbjava", tmp_path, {"store.dir": tmp_path}).run("testbed.Verify")
    assert done.returncode == 1
    assert "store.map_size is not set" in done.stderr


def test_the_hyperdex_binding_says_what_it_lacks(tmp_path):
    binding = Binding("hyperdex", tmp_path, {"hyperdex.host": "127.0.0.1", "hyperdex.port": free_port()})
    done = binding.run("testbed.Verify", db="testbed.HyperDexClient")
    assert done.returncode == 1
    assert "hyperclient-*.jar" in done.stderr


def test_a_build_holds_only_what_was_chosen():
    def jars(profile=None):
        return " ".join(jar.name for jar in (bindings(profile) / "lib").iterdir())

    assert not any(name in jars() for name in IN_PROCESS)
    assert "HdrHistogram-2.1.12.jar" in jars()
    assert "chronicle-map" in jars("chronicle-map")
    assert "analytics" not in jars("chronicle-map")
