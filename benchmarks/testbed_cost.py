"""The test-bed's cost in throughput, the agent's CPU, and waiting, locally and over SSH."""

import argparse
import json
import math
import re
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from kvnode_cost import ROOT, compare
from scipy import stats

from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.collect import procfs
from ycsb_testbed.planning import sources

sys.path.append(str(ROOT / "tests"))
from bed import Bed, local_inventory, state_of, until
from lab import Lab, why_not

SMALL = ("-p", "fieldlength=100")


def row(
    what: str, ours: str, baseline: str, result: str, target: str, met: bool, clear: bool = True
) -> None:
    verdict = ("met" if met else "missed") + ("" if clear else ", within the noise")
    print(f"| {what} | {ours} | {baseline} | {result} | {target} | {verdict} |", flush=True)


def throughput(bed: Bed, cache: Path, pairs: int, records: int) -> None:
    shares = []

    def under_testbed() -> float:
        bed.run("load", records, *SMALL)
        (measured,) = open_results(bed.results).measurements
        phase, host = measured.summary, measured.hosts[0]
        others_s = host.record["visible_cpu_s"] - phase.server_cpu_s - phase.client_cpu_s
        shares.append(others_s / phase.runtime_s / host.setup["cores"])
        return float(phase.goodput_ops_s)

    def bare() -> float:
        programs = (
            f"{sources.kvnode_build(str(cache), 'lmdb')}/kvnode",
            f"{sources.ycsb_build(str(cache), '')}/lib",
        )
        output = bed.finish(
            bed.spawn(ROOT / "benchmarks/bare.sh", *programs, bed.folder / "bare", records)
        ).stdout
        assert f"Return=OK, {records}" in output, output
        return float(re.findall(r"Throughput\(ops/sec\), (\S+)", output)[0])

    measured = compare(under_testbed, bare, pairs)
    # On the log scale, or noise alone would lift the mean of the ratios above 1.
    logs = stats.ttest_1samp([math.log(ours / theirs) for ours, theirs in measured], 0)
    low, high = map(math.exp, logs.confidence_interval())
    ratio = math.sqrt(low * high)
    row(
        f"Throughput of {records:,} inserts against a bare script, {pairs} pairs",
        *(f"{statistics.median(side):,.0f} ops/s" for side in zip(*measured, strict=True)),
        f"{ratio:.3f} (95%: {low:.3f} to {high:.3f})",
        "at least 0.98",
        ratio >= 0.98,
        clear=not low <= 0.98 <= high,
    )
    share = statistics.median(shares)
    row(
        "CPU of all but the server and YCSB meanwhile",
        "",
        "all cores",
        f"{share:.1%}",
        "at most 2%",
        share <= 0.02,
    )


def agent(bed: Bed, cache: Path, seconds: int) -> None:
    controller = bed.start("load", 1000 * (seconds + 20), *SMALL, "-p", "target=1000")
    pid = until(lambda: (state := state_of(cache, "localhost"))["done"] and state["pids"]["agent"])
    readings = []
    for wait_s in (12, seconds):
        time.sleep(wait_s)
        readings.append(
            (
                procfs.exact_cpu_s(pid),
                int(procfs.text(f"/proc/{pid}/statm").split()[1]) * procfs.PAGE,
            )
        )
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
    """The whole command, report included, less YCSB's runtime, settling, the quiet window and the
    warm-up.
    """
    began = time.monotonic()
    bed.run(*command)
    elapsed = time.monotonic() - began
    phases = [phase for phase in bed.phases() if phase["phase"] == command[0]][-2:]
    own = sum(
        phase[key] or 0
        for phase in phases
        for key in ("runtime_s", "settle_s", "quiet_window_s", "warmup_s")
    )
    return float(elapsed - own) / len(phases)


def waiting(bed: Bed, where: str, pairs: int) -> None:
    playbook = bed.folder / "trivial.yml"
    playbook.write_text(
        json.dumps([{"hosts": "all", "gather_facts": False, "tasks": [{"ping": None}]}])
    )
    bed.environment["ANSIBLE_CONFIG"] = str(ROOT / "ansible.cfg")

    def trivial_s() -> float:
        began = time.monotonic()
        bed.finish(bed.spawn("ansible-playbook", "-i", bed.inventory, playbook))
        return time.monotonic() - began

    bed.run("load", "1k", "--systems", "lmdb,leveldb")
    for kind in ("load", "run"):
        measured = compare(
            partial(added_s, bed, kind, "1k", "--systems", "lmdb,leveldb"), trivial_s, pairs
        )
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
    parser.add_argument(
        "--pairs", type=int, default=10, help="for throughput; waiting gets half as many"
    )
    parser.add_argument(
        "--records", type=int, default=1_000_000, help="in each load whose throughput is compared"
    )
    parser.add_argument("--seconds", type=int, default=100, help="for which the agent is watched")
    parser.add_argument("--only", choices=["throughput", "agent", "waiting"])
    options = parser.parse_args()
    print("| What | Test-bed | Baseline | Ratio | Target | Result |\n|---|--:|--:|--:|---|---|")
    with tempfile.TemporaryDirectory(prefix="testbed-cost-") as name:
        folder, cache = Path(name), Path(name, "cache")
        bed = Bed(folder, local_inventory(folder, cache))
        bed.run("load", "1k")
        if options.only in (None, "throughput"):
            throughput(bed, cache, options.pairs, options.records)
        if options.only in (None, "agent"):
            agent(bed, cache, options.seconds)
        if options.only not in (None, "waiting"):
            return
        waiting(bed, "locally", max(options.pairs // 2, 1))
        if reason := why_not():
            print(f"Not measured over SSH: {reason}.", file=sys.stderr)
            return
        (folder / "lab").mkdir()
        lab = Lab(folder / "lab")
        try:
            lab.build()
            waiting(
                Bed(folder, lab.inventory(folder / "hosts"), lab.controller),
                "over SSH",
                max(options.pairs // 2, 1),
            )
        finally:
            lab.close()


if __name__ == "__main__":
    main()
