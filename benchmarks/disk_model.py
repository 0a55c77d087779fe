"""Calibrates the modelled hard disk with fio, and prints the table of docs/measurements.md.

Run it as root on a quiet machine: python benchmarks/disk_model.py [FOLDER ON AN SSD]
It exits with 1 if a figure is more than 15% off.
"""

import contextlib
import json
import math
import random
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

SOURCES = Path(__file__).parents[1] / "diskmodel"
IMAGE_BYTES, SECONDS, TOLERANCE = 1 << 30, 6, 0.15
# The targets are stated here afresh, and not read from the model.
CAPACITY_BYTES, SEQUENTIAL_MB_S = 500e9, 100
ACCESS_MS, ROTATION_MS, SHORTEST_SEEK_MS = 16, 60_000 / 7200, 1


class Case(NamedTuple):
    title: str
    pattern: str  # fio's
    depth: int
    target: float
    basis: str
    flushes: bool = False


def reordered_rate(choices: int) -> float:
    """Of a head that always takes the soonest reached of so many random requests."""
    seek_range_ms = (ACCESS_MS - ROTATION_MS / 2 - SHORTEST_SEEK_MS) * 15 / 8
    draw, requests, clock_ms, head = random.Random(0).random, 20_000, 0.0, 0.5

    def reached_ms(place: tuple[float, float]) -> float:
        track, angle = place
        on_track = clock_ms + SHORTEST_SEEK_MS + seek_range_ms * math.sqrt(abs(track - head))
        return on_track + (angle * ROTATION_MS - on_track) % ROTATION_MS

    waiting = [(draw(), draw()) for _ in range(choices)]
    for _ in range(requests):
        chosen = min(waiting, key=reached_ms)
        clock_ms, head = reached_ms(chosen), chosen[0]
        waiting[waiting.index(chosen)] = (draw(), draw())
    return requests / clock_ms * 1000


def cases() -> Iterator[Case]:
    one_at_a_time, cached = 1000 / ACCESS_MS, reordered_rate(32)
    yield Case("Random reads", "randread", 1, one_at_a_time, "16 ms")
    # The fourth has just been answered, and its successor has not yet arrived.
    yield Case("Random reads", "randread", 4, reordered_rate(3), "Computed: best of 3")
    yield Case("Random writes, each flushed", "randwrite", 1, one_at_a_time, "16 ms", flushes=True)
    for depth in (1, 4):
        yield Case("Random writes", "randwrite", depth, cached, "Computed: best of 32")
    for way in ("read", "write"):
        for depth in (1, 4):
            yield Case(f"Sequential {way}s", way, depth, SEQUENTIAL_MB_S, "Derived rate")


def run(*command: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True, timeout=120).strip()


@contextlib.contextmanager
def modelled_device(folder: Path) -> Iterator[str]:
    """Its image is spread over the whole disk."""
    image, served = folder / "disk.img", folder / "disk.model"
    # Written, since a file system answers for space that was only reserved without any I/O.
    zeros = ["if=/dev/zero", "bs=1M", f"count={IMAGE_BYTES >> 20}"]
    run("dd", *zeros, f"of={image}", "oflag=direct", "status=none")
    command = [SOURCES / "build/diskmodel", image, served, str(CAPACITY_BYTES / IMAGE_BYTES)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as model, contextlib.ExitStack() as undo:
        if not (model.stdout and model.stdout.readline()):
            sys.exit("The model did not start.")
        undo.callback(model.wait)
        undo.callback(run, "umount", "--lazy", served)
        device = run("losetup", "--find", "--show", "--direct-io=on", "--sector-size=4096", served)
        undo.callback(run, "losetup", "--detach", device)
        yield device


def measure(device: str, case: Case) -> float:
    is_random = case.pattern.startswith("rand")
    options = {
        "name": "calibration",
        "filename": device,
        "ioengine": "libaio" if case.depth > 1 else "psync",
        "direct": 1,
        "rw": case.pattern,
        "bs": "4k" if is_random else "128k",
        "iodepth": case.depth,
        "fsync": int(case.flushes),
        "ramp_time": 1,  # in which the write cache fills
        "runtime": SECONDS,
        "time_based": 1,
        "output-format": "json",
    }
    (job,) = json.loads(run("fio", *(f"--{key}={value}" for key, value in options.items())))["jobs"]
    done = job[case.pattern.removeprefix("rand")]
    return float(done["iops"] if is_random else done["bw_bytes"] / 1e6)


def main() -> int:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the device is taken down
    run("make", "-C", SOURCES)
    errors = []
    with (
        tempfile.TemporaryDirectory(dir=sys.argv[1] if sys.argv[1:] else ".") as folder,
        modelled_device(Path(folder).absolute()) as device,
    ):
        print("| Requests | Depth | Target | Basis | Measured | Off by |\n" + "|---" * 6 + "|")
        for case in cases():
            measured = measure(device, case)
            errors.append(measured / case.target - 1)
            unit = "IOPS" if case.pattern.startswith("rand") else "MB/s"
            target = f"{case.target:.1f} {unit} | {case.basis}"
            result = f"{measured:.1f} {unit} | {errors[-1]:+.1%}"
            print(f"| {case.title} | {case.depth} | {target} | {result} |", flush=True)
    return int(max(map(abs, errors)) > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
