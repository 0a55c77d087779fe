import random
import zlib
from base64 import b64decode, b64encode

import pytest

from ycsb_testbed.collect import ledger, ownership, storage
from ycsb_testbed.collect.ledger import Ledger


def without(end, numbers):
    bitmap = sum(1 << number for number in numbers).to_bytes(end // 8 + 1, "little")
    return Ledger(end, gone=b64encode(zlib.compress(bitmap)).decode())


def held(found):
    gone = int.from_bytes(zlib.decompress(b64decode(found.gone)), "little")
    return {number for number in range(found.end) if not gone >> number & 1}


@pytest.mark.parametrize("clients", [1, 2, 5])
def test_it_follows_clients_that_insert_unequally_and_delete(clients):
    rng, found, there = random.Random(clients), Ledger(100), set(range(100))
    for _ in range(20):
        changes = []
        for client in range(clients):
            first = found.end + client
            following = first + clients * rng.choice([0, 1, 30])
            there |= set(range(first, following, clients))
            deleted = rng.sample(sorted(there), rng.randrange(4))
            there -= set(deleted)
            changes.append(without(following + 200, deleted)._replace(end=following))
        found = found.after(changes)
        assert (held(found), found.records) == (there, len(there))


def test_it_is_the_test_beds_own_file(tmp_path):
    home, unsure = tmp_path / "lmdb", without(10, [3])._replace(unsure_inserts=7, unsure_deletes=True)
    storage.begin_load(home, "x/001", "results", 10)
    ledger.store(home, unsure)
    assert ledger.stored(home) == ledger.from_java(unsure.for_java()) == unsure
    assert ownership.others(home, storage.read_marker(home)) == []
    storage.begin_load(home, "y/001", "results", 10)
    assert ledger.stored(home) is None
