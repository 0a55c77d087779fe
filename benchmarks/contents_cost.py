"""What sealed values and a run's journal cost, as a share of the CPU that an operation takes.

A rate varies by far more than 1% from run to run. So the added time is measured by itself, in
one JVM that takes turns with and without, and is then set against real phases.
"""

import sys
import tempfile
from pathlib import Path

from kvnode_cost import ROOT

from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.planning import sources

sys.path.append(str(ROOT / "tests"))
from bed import Bed, local_inventory

SHAPES = {"symas-80-20": "100k", "workloada": "300k"}
SYSTEMS = "lmdb,lmdbjava"  # the fastest server, and the fastest store inside YCSB


def added_us(bed: Bed, cache: Path, properties: dict[str, str], is_load: bool) -> float:
    asked = properties | {"contents.sealed": "true"}
    if is_load:
        asked |= {"insertproportion": "1", "readproportion": "0", "updateproportion": "0"}
    else:
        asked |= {"contents.journal": str(bed.folder / "journal"), "contents.sample": "1000"}
    jars = f"{sources.ycsb_build(str(cache), '')}/lib/*"
    words = [f"{key}={value}" for key, value in asked.items()]
    done = bed.finish(bed.spawn("java", "-cp", jars, ROOT / "benchmarks/SealCost.java", *words))
    return float(done.stdout) / 1000


def main() -> None:
    print("| Phase | CPU for an operation | Added | Share | At most 1% |\n|---|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory(prefix="contents-cost-") as name:
        folder, cache = Path(name), Path(name, "cache")
        bed = Bed(folder, local_inventory(folder, cache))
        for workload, records in SHAPES.items():
            bed.run("load", records, "-P", workload, "--systems", SYSTEMS)
            bed.run("run", "--duration", "10s")
            for measured in open_results(bed.results).measurements:
                phase, summary = measured.phase, measured.summary
                client_s = 0 if summary.cpu_includes_client else summary.client_cpu_s
                whole_us = (summary.server_cpu_s + client_s) / summary.operations * 1e6
                added = added_us(bed, cache, phase.properties, phase.creates_database)
                what = f"{phase.system}, {phase.kind} of {workload}"
                verdict = "met" if added <= 0.01 * whole_us else "missed"
                cells = [f"{whole_us:.1f} µs", f"{added:.2f} µs", f"{added / whole_us:.1%}"]
                print(f"| {what} | {' | '.join(cells)} | {verdict} |", flush=True)


if __name__ == "__main__":
    main()
