"""What kvnode stores with layout=hyperdex."""

import struct
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from native import ENGINES, ServerError, connect, kvnode, succeed

pytestmark = pytest.mark.slow


@contextmanager
def opened(folder, *settings, engine="lmdb"):
    with kvnode(engine, folder, "layout=hyperdex", *settings) as server, connect(server) as client:
        yield client
    assert server.stop() == 0, server.log


def stored(folder, start):
    """LMDB's entries whose keys start so."""
    lines = [bytes.fromhex(line) for line in succeed("mdb_dump", folder).splitlines() if line.startswith(" ")]
    return {key: value for key, value in zip(lines[::2], lines[1::2], strict=True) if key.startswith(start)}


def acks(folder):
    """By region, the sequence numbers in the order of their keys."""
    found = {}
    for key, value in stored(folder, b"a").items():
        region, inverted, again = struct.unpack(">xQQQ", key)
        assert (again, value) == (region, b"")
        found.setdefault(region, []).append(2**64 - 1 - inverted)
    return found


def packed(*parts):
    return b"".join(bytes([len(part)]) + part for part in parts)


@pytest.mark.parametrize("engine", ENGINES)
def test_records_come_back_after_a_restart(engine, tmp_path):
    with opened(tmp_path, "delete_acks=true", engine=engine) as client:
        assert client("HGETALL", "k") == []
        client("INSERT", "k", "a", 1, "b", "")
        client("BATCH", packed(b"l", packed(b"b", b"4", b"a", b"3"), b"m", packed(b"a", b"5", b"b", b"6")))
    with opened(tmp_path, "delete_acks=true", engine=engine) as client:
        assert [client("UPDATE", "k", "a", 11), client("DEL", "m"), client("UPDATE", "m", "a", 1)] == [1, 1, 0]
        assert client("HGETALL", "k") == [b"a", b"11", b"b", b""]
        assert client("HGETALL", "l") == [b"a", b"3", b"b", b"4"]


def test_keys_values_and_transactions_have_hyperdexs_sizes(tmp_path):
    with opened(tmp_path) as client:
        for number in range(400):
            client("INSERT", f"user{number}", "field0", "x" * 4000)
    records = stored(tmp_path, b"o")
    assert {key[9:] for key in records} == {b"user%d" % number for number in range(400)}
    assert {value[8:] for value in records.values()} == {struct.pack(">HI", 1, 4000) + b"x" * 4000}
    # Loaded databases depend on the hash.
    assert Counter(int.from_bytes(key[1:9]) for key in records) == {0: 106, 1: 99, 2: 93, 3: 102}
    stat = succeed("mdb_stat", "-e", tmp_path)
    assert all(line in stat for line in ("Overflow pages: 400\n", "Entries: 801\n", "transaction ID: 401\n"))


def test_each_write_leaves_an_ack_whose_numbers_go_on_across_restarts(tmp_path):
    for _ in range(2):
        with opened(tmp_path) as client:
            client("INSERT", "k", "f", 1)
            client("UPDATE", "k", "f", 2)
            client("HGETALL", "k")
            client("BATCH", packed(b"k", packed(b"f", b"3")))
            client("DEL", "k")
    assert list(acks(tmp_path).values()) == [[8, 7, 6, 5, 4, 3, 2, 1]]


def test_delete_acks_keeps_the_last_thousand_across_restarts(tmp_path):
    for _ in range(2):
        with opened(tmp_path, "delete_acks=true") as client:
            for _ in range(600):
                client("INSERT", "k", "f", 1)
            client("BATCH", packed(b"k", packed(b"f", b"3")) * 50)
    assert list(acks(tmp_path).values()) == [list(range(1300, 300, -1))]


def test_writers_at_once_share_no_sequence_number(tmp_path):
    def write(name):
        with connect(server) as client:
            for number in range(200):
                client("INSERT", f"{name}{number}", "f", 1)

    with kvnode("lmdb", tmp_path, "layout=hyperdex") as server, ThreadPoolExecutor(8) as pool:
        list(pool.map(write, "abcdefgh"))
    assert sum(map(len, acks(tmp_path).values())) == 1600


def test_an_insert_reads_first(tmp_path):
    with opened(tmp_path, engine="leveldb") as client:
        for key in "kl":
            client("INSERT", key, "f", key * 10_000)
    with opened(tmp_path, engine="leveldb"):
        (table,) = tmp_path.glob("*.ldb")  # made from the log
    data = table.read_bytes()
    last = max(b"k", b"l", key=lambda key: data.index(key * 1000))  # its block is not read at the start
    table.write_bytes(data.replace(last * 1000, b"?" * 1000))
    with (
        opened(tmp_path, "verify_checksums=true", engine="leveldb") as client,
        pytest.raises(ServerError, match="checksum"),
    ):
        client("INSERT", last, "f", 1)


def test_what_it_cannot_hold_is_refused_and_leaves_nothing(tmp_path):
    with opened(tmp_path) as client:
        client("INSERT", "k" * 502, "a", 1, "b", 2)
        for words, message in [
            (("INSERT", "k" * 503, "a", 1, "b", 2), "1 to 502 bytes"),
            (("INSERT", "l", "a", 1), "fields of the first"),
            (("INSERT", "l", "a", 1, "c", 2), "fields of the first"),
            (("UPDATE", "k" * 502, "c", 1), "fields of the first"),
            (("RANGE", "k", 1), "cannot scan"),
            (("WALK", "backward", 1), "cannot scan"),
        ]:
            with pytest.raises(ServerError, match=message):
                client(*words)
    assert len(stored(tmp_path, b"")) == 3
