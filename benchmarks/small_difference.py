"""How often `run --until 2%` finds a planted slowdown of LMDB, and how often it tells twins apart.

Each try loads three variants afresh. All have slow_down.cc preloaded, and it pauses only `slow`.
"""

import argparse
import itertools
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from kvnode_cost import ROOT
from scipy import stats

from ycsb_testbed.analysis.compare.groups import Group, values
from ycsb_testbed.analysis.compare.ratios import BaselineRatio, ratios_to_baseline
from ycsb_testbed.analysis.figures.catalog import THROUGHPUT
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.model.quantities import format_duration

sys.path.append(str(ROOT / "tests"))
from bed import Bed, local_inventory

LOAD = ("load", "50k", "-p", "fieldlength=100", "--set", "warm_client=false")
READS = ("-p", "readproportion=1", "-p", "updateproportion=0", "--set", "warm_client=true")
FOUND_SHARE, TOLD_APART_SHARE = 0.9, 0.05


def variants(folder: Path, labels: list[str], slowdown: float) -> str:
    """For --systems. They have one description, and so the same build of kvnode."""
    library = folder / "slow_down.so"
    source = ROOT / "benchmarks/slow_down.cc"
    subprocess.run(["g++", "-O2", "-shared", "-fPIC", source, "-o", library], check=True)
    pause_us = f"{{{{ {round(slowdown * 100_000)} if 'data/slow' in home else 0 }}}}"
    environment = {"LD_PRELOAD": str(library), "PAUSE_US": pause_us}
    description = {"like": "lmdb", "title": "LMDB", "environment": environment}
    (folder / "wrapped.yml").write_text(json.dumps(description))
    return ",".join(f"{label}=wrapped.yml" for label in labels)


def repeats_needed(spread: float, slowdown: float) -> int:
    """For an unpaired t-test to find it often enough. `spread` is a run's relative deviation."""

    def is_enough(repeats: int) -> bool:
        t = stats.t(2 * repeats - 2)
        margin = (t.ppf(0.975) + t.ppf(FOUND_SHARE)) * spread * math.sqrt(2 / repeats)
        return bool(margin <= -math.log1p(-slowdown))

    return next(filter(is_enough, itertools.count(2)))


def spread_of(group: Group) -> float:
    logs = [list(map(math.log, values(side, THROUGHPUT))) for side in group.usable.values()]
    return math.sqrt(statistics.fmean(map(statistics.variance, logs)))


def in_words(found: BaselineRatio) -> str:
    interval = "{:.3f} to {:.3f}".format(*found.interval) if found.interval else "no interval"
    return f"{found.system} {found.ratio:.3f} ({interval})"


def timed_s(bed: Bed, *command: str) -> float:
    began = time.monotonic()
    bed.run(*command)
    return time.monotonic() - began


def row(what: str, count: int, tries: int, target: str, met: bool) -> None:
    print(f"| {what} | {count} of {tries} | {target} | {'met' if met else 'missed'} |")


def measure(bed: Bed, options: argparse.Namespace) -> None:
    labels = ["base", *([options.only] if options.only else ["twin", "slow"])]
    systems, tries = variants(bed.folder, labels, options.slowdown / 100), options.tries
    run = ("run", "--duration", options.duration, *READS)
    intervals: dict[str, list[list[float]]] = {"twin": [], "slow": []}
    times_s, runs, spreads = [], 0, []
    for number in range(1, tries + 1):
        bed.run(*LOAD, "--systems", systems, "--threads", options.threads)
        times_s.append(timed_s(bed, *run, "--until", "2%", "--budget", options.budget))
        group = open_results(bed.results).groups[-1]
        ratios = ratios_to_baseline(group, [THROUGHPUT])
        for found in ratios:
            intervals[found.system].append(found.interval or [0, math.inf])
        runs += len(group.measurements)
        spreads.append(spread_of(group))
        took = f"{ratios[0].rounds} rounds in {format_duration(times_s[-1])}"
        print(f"Try {number}, {took}: {', '.join(map(in_words, ratios))}", flush=True)

    print("\n| What | Tries | Target | Result |\n|---|--:|---|---|")
    if "slow" in labels:
        count = sum(high < 1 for _, high in intervals["slow"])
        what = f"A slowdown of {options.slowdown:g}% is found within {options.budget}"
        row(what, count, tries, "9 of 10", count >= FOUND_SHARE * tries)
    if "twin" in labels:
        count = sum(not low <= 1 <= high for low, high in intervals["twin"])
        met = count <= TOLD_APART_SHARE * tries
        row("Twins are told apart", count, tries, "at most 1 of 20", met)

    plain_s = timed_s(bed, *run, "--repeats", "2", "--systems", ",".join(labels[:2])) / 4
    spread = statistics.median(spreads)
    repeats = repeats_needed(spread, options.slowdown / 100)
    print(
        f"\nA run of {options.duration} took {sum(times_s) / runs:.1f} s in rounds, and "
        f"{plain_s:.1f} s as a plain repeat. The median try, of {len(labels)} systems, took "
        f"{format_duration(statistics.median(times_s))}. Runs varied by {spread:.1%}, so to find "
        f"the slowdown in 9 tries of 10, two systems would need {repeats} plain repeats, or "
        f"{format_duration(2 * repeats * plain_s)}. That is calculated, not measured."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tries", type=int, default=10)
    parser.add_argument("--budget", default="10m", help="of each try")
    parser.add_argument("--duration", default="3s", help="of each run")
    parser.add_argument("--threads", default="4")
    parser.add_argument("--slowdown", type=float, default=3, help="in per cent")
    parser.add_argument("--only", choices=["slow", "twin"], help="two systems get more rounds")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="testbed-difference-") as name:
        folder = Path(name)
        bed = Bed(folder, local_inventory(folder, folder / "cache"))
        bed.set_variables(testbed_settings={})  # the defaults, which the tests shorten
        bed.patience_s = None
        measure(bed, options)


if __name__ == "__main__":
    main()
