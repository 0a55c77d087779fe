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
WARM = ("--set", "warm_client=true")  # the default, which the tests' inventory turns off


def row(
    what: str, ours: str, baseline: str, result: str, target: str, met: bool, clear: bool = True
) -> None:
    verdict = ("met" if met else "missed") + ("" if clear else ", within the noise")
    print(f"| {what} | {ours} | {baseline} | {result} | {target} | {verdict} |", flush=True)


def rates_row(what: str, measured: list[tuple[float, float]], least: float) -> None:
    # On the log scale, or noise alone would lift the mean of the ratios above 1.
    logs = stats.ttest_1samp([math.log(ours / theirs) for ours, theirs in measured], 0)
    low, high = map(math.exp, logs.confidence_interval())
    ratio = math.sqrt(low * high)
    row(
        f"{what}, {len(measured)} pairs",
        *(f"{statistics.median(side):,.0f} ops/s" for side in zip(*measured, strict=True)),
        f"{ratio:.3f} (95%: {low:.3f} to {high:.3f})",
        f"at least {least}",
        ratio >= least,
        clear=not low <= least <= high,
    )


def short_run(bed: Bed, pairs: int) -> None:
    def rate(duration: str) -> float:
        reads = ("-p", "readproportion=1", "-p", "updateproportion=0")
        bed.run("run", "--duration", duration, *reads, "--set", "warmup=auto")
        return float(bed.phases()[-1]["goodput_ops_s"])

    bed.run("load", "100k", *SMALL, *WARM)
    measured = compare(partial(rate, "2s"), partial(rate, "30s"), pairs)
    rates_row("Cached reads of LMDB for 2 s against 30 s", measured, 0.95)


def throughput(bed: Bed, cache: Path, pairs: int, records: int) -> None:
    shares = []

    def under_testbed() -> float:
        bed.run("load", records, *SMALL, *WARM)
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
    rates_row(f"Throughput of {records:,} inserts against a bare script", measured, 0.98)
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


def added_s(bed: Bed, count: int, *command: str) -> float:
    """For each of its `count` phases: the whole command, with its read-back and report.

    Less YCSB's runtime, settling and the quiet window. There is no rehearsal or warm-up.
    """
    began = time.monotonic()
    bed.run(*command, "--systems", "lmdb,leveldb")
    elapsed = time.monotonic() - began
    phases = bed.phases()[-count:]
    own = sum(
        phase[key] or 0 for phase in phases for key in ("runtime_s", "settle_s", "quiet_window_s")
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
    for count, kind, *more in ((2, "load"), (2, "run"), (10, "run", "--repeats", "5")):
        measured = compare(partial(added_s, bed, count, kind, "1k", *more), trivial_s, pairs)
        ratio = statistics.median(ours / theirs for ours, theirs in measured)
        ours, theirs = (f"{statistics.median(side):.2f} s" for side in zip(*measured, strict=True))
        row(
            f"Time added per {kind}, of {count}, {where}, against a trivial playbook",
            ours,
            theirs,
            f"{ratio:.2f}",
            "at most 1.2",
            ratio <= 1.2,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--pairs", type=int, default=10, help="for throughput; the others get half as many"
    )
    parser.add_argument(
        "--records", type=int, default=1_000_000, help="in each load whose throughput is compared"
    )
    parser.add_argument("--seconds", type=int, default=100, help="for which the agent is watched")
    parser.add_argument("--only", choices=["short", "throughput", "agent", "waiting"])
    options = parser.parse_args()
    print("| What | Test-bed | Baseline | Ratio | Target | Result |\n|---|--:|--:|--:|---|---|")
    with tempfile.TemporaryDirectory(prefix="testbed-cost-") as name:
        folder, cache = Path(name), Path(name, "cache")
        bed = Bed(folder, local_inventory(folder, cache))
        bed.run("load", "1k")
        if options.only in (None, "short"):
            short_run(bed, max(options.pairs // 2, 2))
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
