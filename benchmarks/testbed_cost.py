"""What the test-bed costs: in throughput, in the agent's CPU, and in waiting, locally and over SSH."""

import argparse
import json
import re
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from kvnode_cost import ROOT, compare

from ycsb_testbed import sources
from ycsb_testbed.analysis.statistics import ratio_of
from ycsb_testbed.collect import procfs

sys.path.append(str(ROOT / "tests"))
from bed import Bed, local_inventory, state_of, until
from lab import Lab, why_not

RECORDS = 200_000
SMALL = ("-p", "fieldlength=100")


def row(what: str, ours: str, baseline: str, result: str, target: str, met: bool) -> None:
    print(f"| {what} | {ours} | {baseline} | {result} | {target} | {'met' if met else 'missed'} |", flush=True)


def throughput(bed: Bed, cache: Path, pairs: int) -> None:
    def under_testbed() -> float:
        bed.run("load", RECORDS, *SMALL)
        return float(bed.phases()[0]["goodput_ops_s"])

    def bare() -> float:
        programs = f"{sources.kvnode_build(str(cache), 'lmdb')}/kvnode", f"{sources.ycsb_build(str(cache), '')}/lib"
        output = bed.finish(bed.spawn(ROOT / "benchmarks/bare.sh", *programs, bed.folder / "bare", RECORDS)).stdout
        assert f"Return=OK, {RECORDS}" in output, output
        return float(re.findall(r"Throughput\(ops/sec\), (\S+)", output)[0])

    measured = compare(under_testbed, bare, pairs)
    ratio = ratio_of([ours / theirs for ours, theirs in measured], [1, 1])
    ours, theirs = (f"{statistics.median(side):,.0f} ops/s" for side in zip(*measured, strict=True))
    result = "{:.3f} (95%: {:.3f} to {:.3f})".format(ratio.value, *ratio.interval or ())
    row(f"Throughput against a bare script, {pairs} pairs", ours, theirs, result, "at least 0.98", ratio.value >= 0.98)


def agent(bed: Bed, cache: Path, seconds: int) -> None:
    controller = bed.start("load", 1000 * (seconds + 20), *SMALL, "-p", "target=1000")
    pid = until(lambda: (state := state_of(cache, "localhost"))["done"] and state["pids"]["agent"])
    readings = []
    for wait_s in (12, seconds):
        time.sleep(wait_s)
        readings.append((procfs.exact_cpu_s(pid), int(procfs.text(f"/proc/{pid}/statm").split()[1]) * procfs.PAGE))
    bed.finish(controller)
    (cpu_before, rss_before), (cpu_after, rss_after) = readings
    share, growth = (cpu_after - cpu_before) / seconds, rss_after / rss_before
    row(
        f"The agent's CPU over {seconds} s",
        f"{share * 1000:.1f} ms/s",
        "one core",
        f"{share:.2%}",
        "at most 0.3%",
        share <= 0.003,
    )
    sizes = (f"{size / 2**20:.1f} MiB" for size in (rss_after, rss_before))
    row("Its memory at the end, against the start", *sizes, f"{growth:.3f}", "flat", growth < 1.02)


def added_s(bed: Bed, *command: str) -> float:
    """The whole command, report included, less YCSB's runtime, settling, the quiet window and the warm-up."""
    began = time.monotonic()
    bed.run(*command)
    elapsed = time.monotonic() - began
    phases = [phase for phase in bed.phases() if phase["phase"] == command[0]][-2:]
    own = sum(phase[key] or 0 for phase in phases for key in ("runtime_s", "settle_s", "quiet_window_s", "warmup_s"))
    return float(elapsed - own) / len(phases)


def waiting(bed: Bed, where: str, pairs: int) -> None:
    playbook = bed.folder / "trivial.yml"
    playbook.write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": [{"ping": None}]}]))
    bed.environment["ANSIBLE_CONFIG"] = str(ROOT / "ansible.cfg")

    def trivial_s() -> float:
        began = time.monotonic()
        bed.finish(bed.spawn("ansible-playbook", "-i", bed.inventory, playbook))
        return time.monotonic() - began

    bed.run("load", "1k", "--systems", "lmdb,leveldb")
    for kind in ("load", "run"):
        measured = compare(partial(added_s, bed, kind, "1k", "--systems", "lmdb,leveldb"), trivial_s, pairs)
        ratio = statistics.median(ours / theirs for ours, theirs in measured)
        ours, theirs = (f"{statistics.median(side):.2f} s" for side in zip(*measured, strict=True))
        row(
            f"Time added per {kind}, {where}, against a trivial playbook",
            ours,
            theirs,
            f"{ratio:.2f}",
            "at most 2.5",
            ratio <= 2.5,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=12, help="for throughput; waiting gets a quarter as many")
    parser.add_argument("--seconds", type=int, default=100, help="for which the agent is watched")
    parser.add_argument("--only", choices=["throughput", "agent", "waiting"])
    options = parser.parse_args()
    print("| What | Test-bed | Baseline | Ratio | Target | Result |\n|---|--:|--:|--:|---|---|")
    with tempfile.TemporaryDirectory(prefix="testbed-cost-") as name:
        folder, cache = Path(name), Path(name, "cache")
        bed = Bed(folder, local_inventory(folder, cache))
        bed.run("load", "1k")
        if options.only in (None, "throughput"):
            throughput(bed, cache, options.pairs)
        if options.only in (None, "agent"):
            agent(bed, cache, options.seconds)
        if options.only not in (None, "waiting"):
            return
        waiting(bed, "locally", max(options.pairs // 4, 1))
        if reason := why_not():
            print(f"Not measured over SSH: {reason}.", file=sys.stderr)
            return
        (folder / "lab").mkdir()
        lab = Lab(folder / "lab")
        try:
            lab.build()
            waiting(
                Bed(folder, lab.inventory(folder / "hosts"), lab.controller), "over SSH", max(options.pairs // 4, 1)
            )
        finally:
            lab.close()


if __name__ == "__main__":
    main()
