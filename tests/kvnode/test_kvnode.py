import json
import os
import re
import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from native import ENGINES, ServerError, connect, encode, free_port, kvnode, kvnode_binary, make, run, succeed

pytestmark = pytest.mark.slow


@pytest.fixture(params=ENGINES)
def server(request, tmp_path):
    with kvnode(request.param, tmp_path / "data dir") as started:
        yield started
    assert started.stop() == 0, started.log


@pytest.fixture
def client(server):
    with connect(server) as connected:
        yield connected


@pytest.fixture
def lmdb(tmp_path):
    with kvnode("lmdb", tmp_path) as started:
        yield started
    assert started.stop() == 0, started.log


def start_only(engine, directory, *arguments, port=None):
    return run(kvnode_binary(engine), "--bind", "127.0.0.1", "--port", port or 1, "--dir", directory, *arguments)


def test_a_connection_must_begin_with_the_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("TESTBED_SECRET", "open sesame")
    with kvnode("lmdb", tmp_path) as server:
        wrong = [("INSERT", "k", "f", 1), ("AUTH",), ("AUTH", ""), ("AUTH", "open"), ("AUTH", "open sesame" * 2)]
        for words in [*wrong, ("AUTH", "x" * 5000)]:
            with connect(server) as stranger:
                stranger.send(encode(*words) + encode("INSERT", "k", "f", 1))
                assert re.fullmatch(rb"-ERR protocol error: [^\n]*\n", stranger.input.read())
        with connect(server) as client:
            assert client("AUTH", "default", "open sesame") == "OK" and client("HGETALL", "k") == []
            assert client("INSERT", "k", "f", "x" * 5000) == "OK"


def test_insert_replaces_and_update_merges(client):
    assert client("INSERT", "k", "old", 0) == "OK"
    assert client("INSERT", "k", "a", 1, "b", 2) == "OK"
    assert client("UPDATE", "k", "a", 11, "c", 3) == 1
    assert client("HGETALL", "k") == [b"a", b"11", b"b", b"2", b"c", b"3"]
    assert client("HMGET", "k", "c", "old", "a") == [b"3", None, b"11"]


def test_stats_counts_each_command_once_under_ycsbs_name(client):
    began = time.monotonic_ns()
    for words in (["INSERT", "k", "a", 1], ["UPDATE", "k", "a", 2], ["HGETALL", "k"], ["HMGET", "k", "a"], ["PING"]):
        client(*words)
    client("RANGE", "k", 1)
    with pytest.raises(ServerError):
        client("RANGE", "k", "many")
    elapsed_ns = time.monotonic_ns() - began
    calls = json.loads(client("STATS"))["calls_by_ns"]
    counts = {name: sum(histogram.values()) for name, histogram in calls.items()}
    assert counts == {"READ": 2, "UPDATE": 1, "INSERT": 1, "SCAN": 1, "DELETE": 0}
    assert 0 < sum(int(ns) * count for histogram in calls.values() for ns, count in histogram.items()) < elapsed_ns


def test_a_missing_key_stays_missing(client):
    client("INSERT", "k", "a", 1)
    assert [client("DEL", "k"), client("DEL", "k"), client("UPDATE", "k", "a", 1)] == [1, 0, 0]
    assert client("HGETALL", "k") == []
    assert client("HMGET", "k", "a") == [None]


@pytest.mark.parametrize("size", [0, 127, 128, 16383, 16384, 3 << 20])
def test_any_bytes_come_back(client, size):
    key, value = b"\0\r\n\xff", os.urandom(size)
    client("INSERT", key, b"\r\n", value, "next", 1)
    assert client("HGETALL", key) == [b"\r\n", value, b"next", b"1"]


def test_range_is_in_byte_order(client):
    for key in ["user2", "user10", b"\xff", "user1", "a"]:
        client("INSERT", key, "f", key, "g", 0)
    assert client("RANGE", "b", 9)[::2] == [b"user1", b"user10", b"user2", b"\xff"]
    assert client("RANGE", "user10", 2, "f") == [b"user10", [b"f", b"user10"], b"user2", [b"f", b"user2"]]
    assert client("RANGE", "a", 0) == client("RANGE", b"\xff\xff", 5) == []


def test_a_walk_begins_at_a_key_or_at_the_near_end(client):
    assert client("WALK", "forward", 9) == client("WALK", "backward", 9) == []
    for key in "bdf":
        client("INSERT", key, "f", key)
    assert client("WALK", "forward", 2)[::2] == [b"b", b"d"]
    assert client("WALK", "backward", 2) == [b"f", [b"f", b"f"], b"d", [b"f", b"d"]]
    assert client("WALK", "backward", 9, "d")[::2] == client("WALK", "backward", 9, "c")[::2] == [b"d", b"b"]
    assert client("WALK", "forward", 9, "e")[::2] == [b"f"]
    with pytest.raises(ServerError, match="forward or backward"):
        client("WALK", "sideways", 1)


def packed(*parts):
    return b"".join(bytes([len(part)]) + part for part in parts)


def test_a_batch_is_written_whole_or_refused_whole(client):
    first = packed(b"a", packed(b"f", b"1"))
    for bad in (packed(b"", packed(b"f", b"2")), packed(b"b", b"no record"), b"\x05cut"):
        with pytest.raises(ServerError, match="must"):
            client("BATCH", first + bad)
    assert client("HGETALL", "a") == []
    assert client("BATCH", first + packed(b"b", packed(b"f", b"2"))) == "OK"
    assert client("RANGE", "a", 9) == [b"a", [b"f", b"1"], b"b", [b"f", b"2"]]


def test_concurrent_updates_of_one_record_lose_nothing(server, client):
    def count(field):
        with connect(server) as own:
            for number in range(300):
                own("UPDATE", "k", field, number)
                assert own("HMGET", "k", field) == [b"%d" % number]

    client("INSERT", "k", "ballast", "x" * 50_000)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(count, "abcdefgh"))
    assert client("HMGET", "k", *"abcdefgh") == [b"299"] * 8


def test_hundreds_of_connections_read_at_once(lmdb):
    with ExitStack() as stack:
        clients = [stack.enter_context(connect(lmdb)) for _ in range(400)]
        clients[0]("INSERT", "k", "f", "v")
        assert all(client("HGETALL", "k") == [b"f", b"v"] for client in clients)


def test_redis_cli_agrees(lmdb):
    cli = ["redis-cli", "-p", lmdb.port]
    assert succeed(*cli, "insert", "k", "f", "hello") == "OK\n"
    assert succeed(*cli, "hgetall", "k") == "f\nhello\n"
    assert succeed(*cli, "ping") == "PONG\n"


def test_pipelined_and_split_requests(lmdb):
    values = [os.urandom(997 * number) for number in range(40)]
    with connect(lmdb) as client:
        client.send(b"".join(encode("INSERT", number, "f", value) for number, value in enumerate(values)))
        assert [client.reply() for _ in values] == ["OK"] * len(values)
        request = encode("HMGET", 39, "f")
        for cut in range(1, len(request)):
            # The answer to PING shows that the server has read the first part.
            client.send(encode("PING") + request[:cut])
            assert client.reply() == "PONG"
            client.send(request[cut:])
            assert client.reply() == [values[39]]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["FLUSHALL"], "unknown command"),
        (["HGETALL"], "usage: HGETALL key"),
        (["INSERT", "k"], "usage"),
        (["UPDATE", "k", "a", "1", "b"], "usage"),
        (["INSERT", "", "f", "v"], "1 to 511 bytes"),
        (["HGETALL", "k" * 512], "1 to 511 bytes"),
        (["RANGE", "k", "-1"], "whole number"),
        (["RANGE", "k", "9" * 30], "whole number"),
    ],
)
def test_a_bad_command_leaves_the_connection_usable(lmdb, words, message):
    with connect(lmdb) as client:
        with pytest.raises(ServerError, match=message):
            client(*words)
        assert client("PING") == "PONG"


@pytest.mark.parametrize(
    "request_bytes",
    [
        b"GET / HTTP/1.1\r\n\r\n",
        b"*0\r\n",
        b"*-1\r\n",
        b"*1000000000\r\n",
        b"*1\r\n$-5\r\n",
        b"*1\r\n$4000000000\r\n",
        b"*1\r\n$" + b"0" * 100,
        b"*1\r\n$18446744073709551620\r\nPING\r\n",
        b"*1\r\n$2\r\nPING\r\n",
        b"*1\n$4\nPING\n",
    ],
    ids=lambda request: repr(request[:20]),
)
def test_a_malformed_request_gets_an_error_and_a_hang_up(lmdb, request_bytes):
    with connect(lmdb) as client, connect(lmdb) as bystander:
        client.send(request_bytes)
        with pytest.raises(ServerError, match="protocol error"):
            client.reply()
        assert client.input.read() == b""
        assert bystander("PING") == "PONG"


def peak_memory(server):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) << 10


def test_announced_and_oversized_values_are_not_allocated(lmdb):
    with connect(lmdb) as teaser, connect(lmdb) as client:
        teaser.send(encode("PING") + b"*1\r\n$60000000\r\n")
        assert teaser.reply() == "PONG"
        with pytest.raises(ServerError, match="too large"):
            client("INSERT", "k", "f", bytes(70 << 20))
        assert peak_memory(lmdb) < 30 << 20


def test_an_endless_scan_is_refused(tmp_path):
    with kvnode("null", tmp_path, "value_size=1000000") as server, connect(server) as client:
        with pytest.raises(ServerError, match="reply too large"):
            client("RANGE", "k", 10**15)
        assert client("HMGET", "k", "field0") == [b"x" * 1_000_000]


def test_a_full_map_reaches_the_client_and_the_log(tmp_path):
    with kvnode("lmdb", tmp_path, "map_size=1048576") as server, connect(server) as client:
        client("INSERT", "k", "f", "v")
        for _ in range(100):
            with pytest.raises(ServerError, match="MDB_MAP_FULL"):
                client("UPDATE", "k", "f", bytes(1 << 20))
        assert client("HGETALL", "k") == [b"f", b"v"]
    assert 1 <= server.log.count("kvnode: engine error: MDB_MAP_FULL") < 50


def test_a_foreign_value_is_an_error_and_spoils_no_reply(tmp_path):
    succeed("mdb_load", "-T", tmp_path, input="a\n\\01f\\01v\nb\nnot a record\n")
    with kvnode("lmdb", tmp_path) as server, connect(server) as client:
        with pytest.raises(ServerError, match="not a kvnode record"):
            client("RANGE", "a", 2)
        assert client("HGETALL", "a") == [b"f", b"v"]


@pytest.mark.skipif(os.sysconf("SC_PAGE_SIZE") != 4096, reason="the figures are for 4 KB pages")
@pytest.mark.parametrize(("size", "pages"), [(4000, 1), (4071, 1), (4072, 2)])
def test_lmdb_overflow_pages_per_record(lmdb, tmp_path, size, pages):
    with connect(lmdb) as client:
        for number in range(100):
            client("INSERT", f"user{number}", "field0", bytes(size))
    statistics = succeed("mdb_stat", tmp_path)
    assert f"Overflow pages: {100 * pages}\n" in statistics
    assert "Entries: 100\n" in statistics


def test_an_open_database_reserves_no_space_that_would_pass_for_data(client, tmp_path):
    """But for WiredTiger's log, which has a caveat."""
    client("INSERT", "k", "f", "v")
    log = sum(16 << 20 for _ in tmp_path.rglob("WiredTigerLog.*1"))
    assert sum(file.stat().st_blocks * 512 for file in tmp_path.rglob("*")) - log < 3 << 20


@pytest.mark.parametrize("engine", ENGINES)
def test_sigterm_with_clients_connected_keeps_the_data(engine, tmp_path):
    with kvnode(engine, tmp_path) as first, connect(first) as idle, connect(first) as stuck:
        idle("INSERT", "k", "f", bytes(1 << 20))
        stuck.send(encode("HGETALL", "k") * 100)
        assert first.stop() == 0
    with kvnode(engine, tmp_path, port=first.port) as second, connect(second) as client:
        assert client("HGETALL", "k") == [b"f", bytes(1 << 20)]


@pytest.mark.parametrize(
    ("engine", "settings"),
    [
        ("lmdb", "map_size=104857600 sync=true writemap=true readahead=true"),
        ("leveldb", "write_buffer=67108864 block_cache=default bloom_bits=10 compression=false sync=true"),
        ("rocksdb", "write_buffer=67108864 block_cache=default bloom_bits=10 compression=false sync=true"),
    ],
)
def test_start_up_lines(engine, settings, tmp_path):
    with kvnode(engine, tmp_path, "sync=true") as server:
        assert re.fullmatch(
            rf"kvnode: engine {engine} [\d.]+\nkvnode: settings {settings}.*\n(kvnode: option .*\n)*kvnode: ready\n",
            server.log,
        )


@pytest.mark.parametrize("engine", ["leveldb", "rocksdb"])
@pytest.mark.parametrize("compression", ["true", "false"])
def test_write_buffer_and_compression_reach_the_engine(engine, compression, tmp_path):
    settings = ["write_buffer=65536", "block_cache=65536", f"compression={compression}"]
    with kvnode(engine, tmp_path, *settings) as server, connect(server) as client:
        for number in range(500):
            client("INSERT", f"{number:03}", "f", bytes(4000))
    tables = sum(file.stat().st_size for file in tmp_path.iterdir() if file.suffix in (".ldb", ".sst"))
    assert tables > 0
    assert (tables < 1_000_000) == (compression == "true")


def test_leveldbs_file_size_reaches_the_engine(tmp_path):
    with kvnode("leveldb", tmp_path, "write_buffer=1000000", "file_size=1048576") as server, connect(server) as client:
        for number in range(4000):
            client("INSERT", f"{number * 997 % 4000:04}", "f", bytes(4000))
    compacted = re.findall(r"Generated table .* (\d+) bytes", (tmp_path / "LOG").read_text())
    assert max(map(int, compacted)) == pytest.approx(1 << 20, rel=0.05)


def test_leveldb_verifies_checksums_only_when_asked(tmp_path):
    with kvnode("leveldb", tmp_path) as server, connect(server) as client:
        client("INSERT", "k", "f", "sound")
    kvnode("leveldb", tmp_path).stop()  # opening turns the log into a table
    (table,) = tmp_path.glob("*.ldb")
    table.write_bytes(table.read_bytes().replace(b"sound", b"wrong"))
    with kvnode("leveldb", tmp_path) as server, connect(server) as client:
        assert client("HGETALL", "k") == [b"f", b"wrong"]
    verifying = kvnode("leveldb", tmp_path, "verify_checksums=true")
    with verifying, connect(verifying) as client, pytest.raises(ServerError, match="checksum mismatch"):
        client("HGETALL", "k")


def test_rocksdbs_sizes_reach_the_engine(tmp_path):
    with kvnode("rocksdb", tmp_path, "file_size=100000", "level_size=400000", "compaction_debt=9000000"):
        options = set(max(tmp_path.glob("OPTIONS-*")).read_text().split())
    assert options >= {
        "target_file_size_base=100000",
        "max_bytes_for_level_base=400000",
        "soft_pending_compaction_bytes_limit=9000000",
        "hard_pending_compaction_bytes_limit=36000000",
    }


@pytest.mark.parametrize(
    ("setting", "permissions", "random"), [("writemap=false", "r--s", False), ("readahead=false", "rw-s", True)]
)
def test_lmdb_flags_reach_the_map(setting, permissions, random, tmp_path):
    with kvnode("lmdb", tmp_path, setting) as server:
        maps = Path(f"/proc/{server.process.pid}/smaps").read_text()
    mapping = re.search(r" (\S{4}) [^\n]*/data\.mdb\n.*?VmFlags:([^\n]*)", maps, re.DOTALL)
    assert (mapping[1], "rr" in mapping[2].split()) == (permissions, random)


@pytest.mark.parametrize(
    ("engine", "arguments", "message"),
    [
        ("lmdb", ["--set", "write_buffer=1"], "valid settings: map_size sync writemap readahead"),
        ("lmdb", ["--set", "map_size=10G"], "whole number"),
        ("lmdb", ["--set", "sync=yes"], "true or false"),
        ("lmdb", ["--set", "sync"], "key=value"),
        ("lmdb", ["--port", "65536"], "from 1 to 65535"),
        ("lmdb", ["--bind", ""], "usage"),
        ("lmdb", ["--help"], "usage"),
        ("leveldb", ["--set", "write_buffer=1000"], "from 65536"),
    ],
)
def test_bad_arguments_change_nothing(engine, arguments, message, tmp_path):
    done = start_only(engine, tmp_path / "data", *arguments)
    assert done.returncode == 2
    assert message in done.stderr
    assert not (tmp_path / "data").exists()


def test_it_listens_only_where_told_and_a_busy_port_is_an_error(lmdb, tmp_path):
    socket.create_server(("127.0.0.2", lmdb.port)).close()
    done = start_only("lmdb", tmp_path / "second", port=lmdb.port)
    assert done.returncode == 1
    assert "Address already in use" in done.stderr


def test_a_database_that_cannot_open_is_an_error(tmp_path):
    with kvnode("leveldb", tmp_path):
        done = start_only("leveldb", tmp_path, port=free_port())
    assert done.returncode == 1
    assert "kvnode: engine error: IO error" in done.stderr


def test_a_prefix_is_used_and_its_headers_are_watched(tmp_path):
    prefix, out = tmp_path / "user's prefix", tmp_path / "out dir"
    shutil.copytree("/usr/include/leveldb", prefix / "include/hyperleveldb")
    for header in (prefix / "include/hyperleveldb").glob("*.h"):
        header.write_text(header.read_text().replace('"leveldb/', '"hyperleveldb/'))
    build = [out, "leveldb", f"PREFIX={prefix}", "CXXFLAGS=-O0"]
    assert "must hold lib/libNAME.so" in make(*build).stderr

    library = Path(succeed("g++", "-print-file-name=libleveldb.so").strip())
    soname = re.search(r"SONAME\s+(\S+)", succeed("objdump", "-p", library))[1]
    (prefix / "lib").mkdir()
    shutil.copy(library, prefix / "lib" / soname)
    (prefix / "lib/libhyperleveldb.so").symlink_to(soname)
    assert make(*build).returncode == 0
    assert sorted(file.name for file in out.iterdir()) == ["kvnode", "kvnode.sum"]
    with kvnode("leveldb", tmp_path / "data", binary=out / "kvnode") as server:
        assert "engine hyperleveldb" in server.log
        assert str(prefix / "lib") in Path(f"/proc/{server.process.pid}/maps").read_text()

    assert make(*build, "-q").returncode == 0
    header = prefix / "include/hyperleveldb/options.h"
    header.write_text(header.read_text() + "extern int upgraded;\n")
    os.utime(header, (0, 0))  # packages keep their own build time
    assert make(*build, "-q").returncode == 1


def test_sqlite_does_not_zero_what_it_frees_as_debians_build_would(tmp_path):
    with kvnode("sqlite", tmp_path) as server:
        assert "kvnode: option secure_delete=0\n" in server.log
