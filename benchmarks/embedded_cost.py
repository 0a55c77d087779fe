"""What is left of the harness when an engine is embedded: one thread, values of 100 bytes.

The two sides of a comparison take turns, as in kvnode_cost.py.
"""

import argparse
import re
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from kvnode_cost import LOOPBACK, ROOT, compare, free_port, kvnode_command, print_row, run, serving

from ycsb_testbed.planning.embedded import BINDING, LIBRARY, jvm_options

RECORDS, VALUE_BYTES = 1_000_000, 100
KEY_BYTES, STORED_BYTES = 23, VALUE_BYTES + 8  # "user" and a hash; with the field's name
MAP_BYTES = 4 << 30
AGAINST_DB_BENCH = "rocksdb@system, against its db_bench (there is no release one)"
WORKLOAD = {
    "recordcount": RECORDS,
    "operationcount": RECORDS,
    "fieldcount": 1,
    "fieldlength": VALUE_BYTES,
    "readproportion": 1,
    "updateproportion": 0,
    "workload": "testbed.CheckedWorkload",
    "contents.sealed": "true",
}
SETTINGS = {
    "null": ["--set", f"value_size={VALUE_BYTES}"],
    "lmdb": ["--set", f"map_size={MAP_BYTES}"],
    # An options file does not describe the block cache, so both sides keep RocksDB's built-in one.
    "rocksdb": [],
}


class Bench:
    def __init__(self, work: Path) -> None:
        self.work = work
        out = work / "java"
        maven = ["mvn", "-B", "-q", "-f", ROOT / "bindings/pom.xml", "package", "-P", "lmdbjava"]
        run(*maven, f"-Dtestbed.out={out}")
        run("javac", "-cp", out / "lib/*", "-d", out, ROOT / "benchmarks/WarmRate.java")
        self.java = ["java", f"@{out}/jvm.args", "-cp", f"{out}/lib/*:{out}"]
        for engine in SETTINGS:
            make = ["make", "-C", ROOT / "kvnode", f"OUT={work / engine}", f"ENGINE={engine}"]
            run(*make, "EMBEDDED=1")

    def data(self, name: str, empty: bool = False) -> Path:
        if empty:
            shutil.rmtree(self.work / f"{name}.data", ignore_errors=True)
        return self.work / f"{name}.data"

    def ycsb(self, program: str, binding: str, engine: str = "", **more: object) -> str:
        """With an engine, that is embedded."""
        pairs = (WORKLOAD | more).items()
        words = [program, "-db", binding, *(w for k, v in pairs for w in ("-p", f"{k}={v}"))]
        if not engine:
            return run(*self.java, *words)
        kvnode = [self.work / engine / LIBRARY, "--bind", LOOPBACK, "--port", free_port()]
        kvnode += ["--dir", self.data(engine), *SETTINGS[engine]]
        return run(*self.java, *jvm_options([]), "testbed.Embedded", *words, "--kvnode", *kvnode)

    def load(self, binding: str, engine: str = "", **more: object) -> None:
        _check(self.ycsb("site.ycsb.Client", binding, engine, dotransactions="false", **more))

    def rate(self, binding: str, engine: str = "", reads: bool = True, **more: object) -> float:
        output = self.ycsb("testbed.WarmRate", binding, engine, dotransactions=reads, **more)
        _check(output)
        return float(re.findall(r"Warm rate: (\S+)", output)[0])

    def db_bench(self, benchmarks: str, *more: str) -> float:
        """The rate of the last, with the options that kvnode's RocksDB wrote down."""
        options = max(self.data("rocksdb").glob("OPTIONS-*"))
        sizes = [f"--key_size={KEY_BYTES}", f"--value_size={STORED_BYTES}"]
        setup = [f"--db={self.data('db_bench')}", f"--options_file={options}", *sizes]
        output = run(
            "db_bench", f"--benchmarks={benchmarks}", "--compression_ratio=1", *setup, *more
        )
        return float(re.findall(r"(\d+) ops/sec", output)[-1])


def _check(output: str) -> None:
    if set(re.findall(r"Return=(\w+)", output)) != {"OK"}:
        sys.exit(f"operations failed:\n{output}")


def against_db_bench(bench: Bench, pairs: int) -> None:
    """Both sides have the distribution's library: no release db_bench comes ready-built."""
    bench.load(BINDING, "rocksdb")
    bench.db_bench("filluniquerandom", f"--num={RECORDS}")
    reading = ["readrandom,readrandom", f"--num={RECORDS}", "--use_existing_db"]
    rates = compare(
        partial(bench.rate, BINDING, "rocksdb"), partial(bench.db_bench, *reading), pairs
    )
    print_row(f"Random reads a second, {AGAINST_DB_BENCH}", rates, 0.8, at_most=False)

    def inserts() -> float:
        bench.data("rocksdb", empty=True)
        return bench.rate(BINDING, "rocksdb", reads=False)

    # From so many keys that hardly any is drawn twice.
    writing = ["fillrandom,overwrite", f"--num={1000 * RECORDS}", f"--writes={RECORDS}"]
    rates = compare(inserts, partial(bench.db_bench, *writing), pairs)
    print_row(f"Random inserts a second, {AGAINST_DB_BENCH}", rates, 0.8, at_most=False)


def against_the_socket(bench: Bench, pairs: int) -> None:
    with serving(*kvnode_command(bench.work, "null"), *SETTINGS["null"]) as server:
        address = {"resp.host": LOOPBACK, "resp.port": server.port, "operationcount": RECORDS // 10}
        times_us = compare(
            lambda: 1e6 / bench.rate(BINDING, "null"),
            lambda: 1e6 / bench.rate("testbed.RespClient", "", True, **address),
            pairs,
        )
    print_row("µs per read, null engine, against its socket", times_us, 0.1, at_most=True)


def against_lmdbjava(bench: Bench, pairs: int) -> None:
    store = {"store.dir": bench.data("lmdbjava"), "store.map_size": MAP_BYTES}
    bench.load(BINDING, "lmdb")
    bench.load("testbed.LmdbJavaClient", "", **store)
    theirs = partial(bench.rate, "testbed.LmdbJavaClient", "", True, **store)
    rates = compare(partial(bench.rate, BINDING, "lmdb"), theirs, pairs)
    print_row("Random reads a second, LMDB, against LmdbJava", rates, 1, at_most=False)


def floor(bench: Bench) -> None:
    for name, reads in (("a read", True), ("an insert", False)):
        alone, null = (
            1e6 / bench.rate(binding, engine, reads, operationcount=3 * RECORDS)
            for binding, engine in (("testbed.WarmRate$Nothing", ""), (BINDING, "null"))
        )
        print(f"For {name}, YCSB alone takes {alone:.2f} µs, and with the null engine {null:.2f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=5)
    pairs = parser.parse_args().pairs
    print("| What | Embedded | Baseline | Median ratio (range) | Pairs | Target | Result |")
    print("|---|--:|--:|--:|--:|---|---|")
    with tempfile.TemporaryDirectory(prefix="embedded-cost-") as work:
        bench = Bench(Path(work))
        for comparison in (against_db_bench, against_the_socket, against_lmdbjava):
            comparison(bench, pairs)
        floor(bench)


if __name__ == "__main__":
    main()
