"""Runs experiments at full size and in miniature, and prints the error of each prediction.

It needs root or sudo, and an idle machine for hours. Results are kept in --folder, and what is
there is not measured again: remove a case's `miniature` to try a change of the rules.
"""

import argparse
import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from ycsb_testbed.model.quantities import parse_count, parse_size

TESTBED = Path(sys.executable).with_name("testbed")
RATE, READS, WRITTEN = "goodput_ops_s", "disk_reads_per_op", "write_amplification"
SHOWN = (RATE, READS, WRITTEN, "server_cpu_s", "disk_bytes")
TARGETS = {RATE: 1.25, READS: 1.15, WRITTEN: 1.15}
ALL, TWO = "lmdb,leveldb,rocksdb", "lmdb,leveldb"  # RocksDB's miniature needs 80 MB
HARD_DISK, BATCHES = "--set disk_model=hdd", "-p writebatch=100"
HYPERDEX_LAYOUT = "--set layout=hyperdex --set leveldb.delete_acks=true"


@dataclass(frozen=True)
class Case:
    systems: str
    records: str
    value_bytes: int
    keys: str
    memory: str
    operations: str
    scale: int
    more: str = ""  # options

    @property
    def data_bytes(self) -> int:
        return parse_count(self.records) * (self.value_bytes + 30)

    @property
    def name(self) -> str:
        times = round(self.data_bytes / parse_size(self.memory))
        disk = "-hdd" * (HARD_DISK in self.more)
        return f"{self.records}-{self.value_bytes}b-{self.keys}-{times}x{disk}"

    @property
    def command(self) -> list[str]:
        return f"""load {self.records} --then-run {self.operations} --systems {self.systems}
            --memory {self.memory} -p fieldlength={self.value_bytes}
            -p requestdistribution={self.keys} --set own_disk=true --set read_ahead_kb=128
            --set lmdb.readahead=false --set quiet_window_s=3 {self.more}""".split()


CASES = [
    Case(ALL, "1250k", 4000, "zipfian", "1G", "400k", 10),
    Case(TWO, "600k", 4000, "zipfian", "480M", "20k", 10, HARD_DISK),
    Case(ALL, "20m", 100, "zipfian", "800M", "1m", 10, BATCHES),
    Case("lmdb,rocksdb", "8m", 1000, "zipfian", "1600M", "1m", 20, BATCHES),
    # Held out: no rule may be shaped by these.
    Case(TWO, "4m", 1000, "uniform", "480M", "300k", 10),
    Case(TWO, "2500k", 1000, "zipfian", "480M", "20k", 10, f"{HARD_DISK} {HYPERDEX_LAYOUT}"),
    Case(TWO, "6m", 4000, "uniform", "480M", "300k", 10, BATCHES),
    Case(TWO, "10m", 4000, "zipfian", "8G", "1m", 32),  # the study's 10m-4k
]


def measure(case: Case, results: Path, workdir: Path, *more: str) -> bool:
    """False if it was refused, as it is when the disk is too small."""
    report, where = results / "report.html", ["--workdir", str(workdir)]
    if not report.exists():
        shutil.rmtree(results, ignore_errors=True)
        command = [str(TESTBED), *case.command, *where, "--results", str(results), *more, "--yes"]
        subprocess.run(command, stdout=sys.stderr, check=False)  # an invalid phase is left out
        subprocess.run([TESTBED, "clean", *where, "--yes"], stdout=sys.stderr, check=True)
    return report.exists()


def cell(ratio: float | None, figure: str, within_range: bool) -> str:
    if ratio is None:
        return ""
    is_missed = max(ratio, 1 / ratio) > TARGETS.get(figure, float("inf"))
    return (f"**{ratio:.2f}**" if is_missed else f"{ratio:.2f}") + "!" * (not within_range)


def print_rows(case: Case, miniature: Path, full_size: Path) -> None:
    command = [TESTBED, "compare", miniature, full_size, "--format", "json"]
    checks = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    for phase in ("load", "run"):
        errors = {
            check["system"]: {error["figure"]: error for error in check["errors"]}
            for check in checks["predictions"]
            if check["phase"] == phase
        }
        rates = {system: own[RATE] for system, own in errors.items() if RATE in own}
        winners = {
            max(rates, key=lambda system: rates[system][side], default="")
            for side in ("predicted", "measured")
        }
        winner = "" if len(rates) < 2 else "same" if len(winners) == 1 else "**other**"
        for system, own in errors.items():
            found = [own.get(figure, {}) for figure in SHOWN]
            cells = [cell(e.get("ratio"), e.get("figure"), e.get("within_range")) for e in found]
            print(" | ".join(["", case.name, phase, system, *cells, winner, ""]).strip())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("results/prediction-error"))
    parser.add_argument("--only", action="append", choices=[case.name for case in CASES])
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    print(
        "Predicted over measured. Bold misses its target, and ! is outside the predicted range.\n"
    )
    print("| Case | Phase | System | Rate | Reads | Write amplification | CPU | Space | Winner |")
    print("|---|---|---|--:|--:|--:|--:|--:|---|")
    for case in (case for case in CASES if case.name in (options.only or [case.name])):
        folder = options.folder.absolute() / case.name
        small, whole = folder / "miniature", folder / "full-size"
        scale = ("--scale", str(case.scale))
        if measure(case, small, folder / "data", *scale) and measure(case, whole, folder / "data"):
            print_rows(case, small, whole)
        else:
            print(f"{case.name} is left out, for the reason above.", file=sys.stderr)


if __name__ == "__main__":
    main()
