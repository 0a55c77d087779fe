"""The pure timing model, on an imagined clock. Times are in milliseconds."""

import random
import subprocess
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import pytest

from bed import REPOSITORY

DISK, PAGE, SEGMENT, ROTATION = 500 * 10**9, 4096, 512 << 10, 60_000 / 7200


class Timed(NamedTuple):
    sent: float
    answered: float

    @property
    def took(self):
        return self.answered - self.sent


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    program, source = tmp_path_factory.mktemp("replay") / "replay", Path(__file__).with_name("replay.cc")
    flags = ["-std=c++17", "-Wall", "-Wextra", "-Werror", "-I", REPOSITORY / "diskmodel"]
    subprocess.run(["g++", *flags, source, "-o", program], check=True)

    def replay(*clients, spread=1):
        """Each client's requests, timed."""
        lines = [f"{client} {' '.join(map(str, one))}" for client, own in enumerate(clients) for one in own]
        output = subprocess.check_output([program, str(spread)], input="\n".join(lines), text=True, timeout=20)
        timed = (Timed(*map(float, line.split())) for line in output.splitlines())
        answers = [[next(timed) for _ in own] for own in clients]
        assert all(0 <= one.sent <= one.answered for own in answers for one in own)
        return answers

    return replay


def scattered(kind, count, over=DISK, seed=0):
    draw = random.Random(seed).randrange
    return [(kind, draw(over // PAGE) * PAGE, PAGE) for _ in range(count)]


def in_order(kind, count, size):
    return [(kind, number * size, size) for number in range(count)]


FLUSH = ("flush", 0, 0)


def rate(*clients):
    """Requests a second, while all the clients were at work."""
    end = min(own[-1].answered for own in clients)
    return [1000 * sum(one.answered <= end for one in own) / end for own in clients]


def test_a_random_read_takes_16_ms_on_average(replay):
    (reads,) = replay(scattered("read", 5000))
    took = [read.took for read in reads]
    assert mean(took) == pytest.approx(16, rel=0.02)
    assert 1 < min(took) < 4 and 26 < max(took) < 21.4 + ROTATION


def test_a_seek_grows_with_its_distance_and_the_rotation_adds_up_to_one_turn(replay):
    seeks = []
    for distance in (DISK // 10_000, DISK // 4, DISK, 3 * DISK):
        near = scattered("read", 1000, over=4 << 20)
        (reads,) = replay([(kind, at + number % 2 * distance, size) for number, (kind, at, size) in enumerate(near)])
        took = [read.took for read in reads[1:]]
        assert max(took) - min(took) == pytest.approx(ROTATION, abs=0.2)
        seeks.append(min(took))
    assert seeks == pytest.approx([1.2, 11.2, 21.3, 21.3], abs=0.15)


@pytest.mark.parametrize("share", [1, 0.2])
def test_a_scaled_data_set_seeks_as_the_original_does(replay, share):
    def access(over, spread):
        return mean(read.took for read in replay(scattered("read", 3000, over), spread=spread)[0])

    original = int(DISK * share)
    assert access(original // 250, spread=250) == pytest.approx(access(original, spread=1), rel=0.02)
    assert access(original // 250, spread=1) < 6.5


@pytest.mark.parametrize("kind", ["read", "write"])
@pytest.mark.parametrize("size", [32 << 10, SEGMENT])
@pytest.mark.parametrize("spread", [1, 250])
def test_a_stream_moves_100_mb_a_second_at_any_scale(replay, kind, size, spread):
    total = 256 << 20
    (stream,) = replay([*in_order(kind, total // size, size), FLUSH], spread=spread)
    assert total / stream[-1].answered / 1000 == pytest.approx(100, rel=0.02)


def test_a_deeper_queue_is_reordered_and_starves_nobody(replay):
    rates = []
    for depth in (1, 4, 32):
        clients = replay(*(scattered("read", 3200 // depth, seed=seed) for seed in range(depth)))
        rates.append(sum(rate(*clients)))
    assert rates[0] * 1.15 < rates[1] < rates[0] * 1.5 and rates[0] * 2 < rates[2] < rates[0] * 3
    near = [scattered("read", 500, over=10**8, seed=seed) for seed in range(3)]
    *_, (far,) = replay(*near, [("read", DISK, PAGE)])
    assert 100 < far.took < 65 * (1.3 + ROTATION) + 30


def test_the_cache_takes_writes_at_once_until_it_is_full(replay):
    (writes,) = replay(scattered("write", 2000))
    assert max(write.took for write in writes[:32]) < 0.1
    assert 5 < mean(write.took for write in writes[100:]) < 8


def test_a_flush_waits_for_the_platter_and_holds_later_reads_back(replay):
    (flushed,) = replay([request for write in scattered("write", 2000) for request in (write, FLUSH)])
    assert flushed[-1].answered / 2000 == pytest.approx(16, rel=0.03)
    (*_, flush), reads = replay([*scattered("write", 30), FLUSH], scattered("read", 5, seed=1))
    assert flush.took > 30 * 4
    assert reads[0].answered < flush.answered < reads[1].answered
    assert replay([FLUSH])[0][0].took == 0


@pytest.mark.parametrize("writes", [scattered("write", 3000, seed=9), in_order("write", 3000, SEGMENT)])
def test_reads_and_writes_compete_for_the_head(replay, writes):
    readers = [scattered("read", 300, seed=seed) for seed in range(4)]
    reads_alone, (writes_alone,) = sum(rate(*replay(*readers))), rate(*replay(writes))
    *read_rates, write_rate = rate(*replay(*readers, writes))
    assert 0.3 < sum(read_rates) / reads_alone < 0.6
    assert 0.1 < write_rate / writes_alone < 0.6
