"""What the report of a 76-hour phase costs, against merging its intervals one by one with
hdrhistogram.

The results folder is synthetic: its latencies and samples are made up, and encoded as YCSB and
the agent would. It has one short stall.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
from hdrh.histogram import HdrHistogram

from ycsb_testbed.model.manifest import phase_folder, read_manifest

TEMPLATE = Path(__file__).parent.parent / "tests" / "fixtures" / "results-v1"
SECONDS = 274_000
RATES = {"READ": 6400, "UPDATE": 1600}
PERCENTILES = {"p50_us": 50, "p95_us": 95, "p99_us": 99, "p999_us": 99.9}
DISTINCT_INTERVALS, TIMED_INTERVALS = 200, 1000
STALL_S = 3  # halfway through
# A process of its own, so that its time includes the imports and its memory is the report's alone.
CHILD = """
import json, resource, sys
from ycsb_testbed.analysis.render.report import write_report
from ycsb_testbed.analysis.results import open_results
results = open_results(sys.argv[1])
write_report(results)
print(json.dumps([results.phases[-1], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss]))
"""


def new_histogram() -> HdrHistogram:
    return HdrHistogram(1, 3_600_000_000, 3)


def write_log(path: Path, began: float, seconds: int, rate: int) -> HdrHistogram:
    """Returns what hdrhistogram makes of all the latencies in the log."""
    random, whole, encoded = np.random.default_rng(rate), new_histogram(), []
    chosen = random.integers(DISTINCT_INTERVALS, size=seconds)
    chosen[seconds // 2 :][:STALL_S] = DISTINCT_INTERVALS
    for uses in np.bincount(chosen)[:DISTINCT_INTERVALS].tolist():
        latencies = random.lognormal(5.5, 0.8, random.poisson(rate)).astype(int)
        # YCSB sizes each interval's histogram to its slowest operation, and hdrhistogram's
        # speed depends on that.
        interval = HdrHistogram(1, 2 ** int(latencies.max()).bit_length() - 1, 3)
        for latency, count in Counter(latencies.tolist()).items():
            interval.record_value(latency, count)
            if uses:
                whole.record_value(latency, count * uses)
        encoded.append(interval.encode().decode())
    encoded.append(new_histogram().encode().decode())
    with path.open("w") as log:
        log.write(f"#[StartTime: {began:.3f} (seconds since epoch), synthetic]\n")
        for second, index in enumerate(chosen):
            log.write(f"{second}.000,1.000,0.000,{encoded[index]}\n")
    return whole


def write_samples(folder: Path, seconds: int) -> float:
    """Stretches the template's record and samples. Returns when YCSB began."""
    record = json.loads((folder / "record.json").read_text())
    start = record["marks"]["start"]
    growth = dict.fromkeys(start, 0.0) | {"time": 1, "server_cpu_s": 0.02, "disk_reads": 200}
    for who in ("server", "disk"):
        growth[f"{who}_read_bytes"] = growth[f"{who}_write_bytes"] = 819_200

    def sample(second: int) -> dict[str, float]:
        return {key: round(start[key] + step * second, 3) for key, step in growth.items()}

    with (folder / "samples.csv").open("w") as samples:
        samples.write(",".join(start) + "\n")
        for first in range(0, seconds, 10_000):
            times = np.arange(first, min(first + 10_000, seconds))[:, None]
            rows = np.array(list(start.values())) + times * list(growth.values())
            np.savetxt(samples, rows, "%.14g", ",")
    record["marks"] |= {"end": sample(seconds), "settled": sample(seconds + 5)}
    record["settle"]["quiet"], record["ycsb_began"] = sample(seconds), start["time"]
    (folder / "record.json").write_text(json.dumps(record))
    return float(start["time"])


def write_summary(path: Path, wholes: dict[str, HdrHistogram], seconds: int) -> int:
    """As YCSB prints it. Returns the number of operations."""
    total = sum(whole.get_total_count() for whole in wholes.values())
    blocks = {"OVERALL": {"RunTime(ms)": seconds * 1000, "Throughput(ops/sec)": total / seconds}}
    for name, whole in wholes.items():
        blocks[name] = {
            "Operations": whole.get_total_count(),
            "AverageLatency(us)": whole.get_mean_value(),
            "MinLatency(us)": whole.get_min_value(),
            "MaxLatency(us)": whole.get_max_value(),
            "95thPercentileLatency(us)": whole.get_value_at_percentile(95),
            "99thPercentileLatency(us)": whole.get_value_at_percentile(99),
            "Return=OK": whole.get_total_count(),
        }
    with path.open("w") as output:
        for name, figures in blocks.items():
            output.writelines(f"[{name}], {key}, {value}\n" for key, value in figures.items())
    return total


def synthesise(results: Path, seconds: int) -> tuple[Path, dict[str, HdrHistogram]]:
    shutil.copytree(TEMPLATE, results)
    manifest = read_manifest(results)
    manifest.id, manifest.commands = "synthetic", ["python benchmarks/report_cost.py"]
    manifest.systems = {"lmdb": manifest.systems["lmdb"]}
    manifest.systems["lmdb"].description.title = "Synthetic data"
    manifest.phases = [phase for phase in manifest.phases if phase.system == "lmdb"]
    folder = phase_folder(results, manifest.phases[-1]) / "localhost"
    began = write_samples(folder, seconds)
    wholes = {
        name: write_log(folder / f"{name}.hdr", began, seconds, rate)
        for name, rate in RATES.items()
    }
    manifest.phases[-1].operations = write_summary(folder / "ycsb.out", wholes, seconds)
    manifest.save(results)
    return folder, wholes


def one_by_one_s(folder: Path) -> float:
    """For each interval. All of them would take a quarter of an hour, and each costs the same."""
    merged, lines = new_histogram(), []
    for name in RATES:
        with (folder / f"{name}.hdr").open() as log:
            lines += islice(log, 1, 1 + TIMED_INTERVALS // len(RATES))
    began = time.perf_counter()
    for line in lines:
        merged.decode_and_add(line.rstrip().rpartition(",")[2])
    return (time.perf_counter() - began) / len(lines)


def measure(seconds: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory(prefix="synthetic-results-") as scratch:
        results = Path(scratch, "synthetic")
        folder, wholes = synthesise(results, seconds)
        interval_s, began = one_by_one_s(folder), time.perf_counter()
        answer = subprocess.check_output([sys.executable, "-c", CHILD, results])
        summary, peak_kib = json.loads(answer)
        report_s = time.perf_counter() - began
        if summary["verdict"] == "invalid":
            why = summary["reasons"]
            sys.exit(f"The synthetic phase is invalid, so its report is not a whole one: {why}")
        log_bytes = sum((folder / f"{name}.hdr").stat().st_size for name in RATES)
        return {
            "report_s": report_s,
            "interval_s": interval_s,
            "merge_s": interval_s * seconds * len(RATES),
            "line_bytes": log_bytes / seconds / len(RATES),
            "peak_mb": peak_kib * 1024 / 1e6,
            "page_mb": (results / "report.html").stat().st_size / 1e6,
            "same": all(
                summary["latency"][name][key] == whole.get_value_at_percentile(rank)
                for name, whole in wholes.items()
                for key, rank in PERCENTILES.items()
            ),
        }


def row(what: str, measured: str, target: str, met: float) -> None:
    print(f"| {what} | {measured} | {target} | {'met' if met else 'missed'} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seconds", type=int, default=SECONDS, help="length of the phase (default: %(default)s)"
    )
    parser.add_argument(
        "--ten-times", action="store_true", help="also ten times that: 5 GB of temporary files"
    )
    options = parser.parse_args()
    one = measure(options.seconds)
    hours = options.seconds / 3600
    print(f"| Report of a synthetic {hours:.3g}-hour phase | Measured | Target | |")
    print("|---|---|---|---|")
    faster = one["merge_s"] / one["report_s"]
    row(
        f"Speed over merging one by one ({one['line_bytes']:,.0f} bytes an interval)",
        f"{faster:.0f} times: {one['report_s']:.1f} s against {one['merge_s']:,.0f} s, "
        f"extrapolated from {TIMED_INTERVALS:,} intervals "
        f"at {1000 * one['interval_s']:.1f} ms each",
        "50 times",
        faster >= 50,
    )
    agreement = "the same" if one["same"] else "different"
    row("Percentiles against hdrhistogram's", agreement, "the same", one["same"])
    row("Time", f"{one['report_s']:.1f} s", "under 30 s", one["report_s"] < 30)
    row("Peak memory", f"{one['peak_mb']:,.0f} MB", "under 1 GB", one["peak_mb"] < 1000)
    row("Page", f"{one['page_mb']:.2f} MB", "under 5 MB", one["page_mb"] < 5)
    if options.ten_times:
        ten = measure(10 * options.seconds)
        growth = ten["report_s"] / one["report_s"]
        row(
            "Time at ten times the length",
            f"{growth:.1f} times ({ten['report_s']:.0f} s)",
            "10 times at most",
            growth <= 10,
        )
        peak = f"{ten['peak_mb']:,.0f} MB"
        row("Peak memory at ten times the length", peak, "under 2 GB", ten["peak_mb"] < 2000)


if __name__ == "__main__":
    main()
