"""What is left of the harness when an engine is embedded: one thread, values of 100 bytes.

The two sides of a comparison take turns, as in kvnode_cost.py.
"""

import argparse
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

from kvnode_cost import LOOPBACK, ROOT, compare, free_port, kvnode_command, print_row, run, serving

from ycsb_testbed.planning.embedded import BINDING, LIBRARY, jvm_options

sys.path.append(str(ROOT / "tests"))
from bed import Bed, local_inventory

RECORDS, VALUE_BYTES = 1_000_000, 100
KEY_BYTES, STORED_BYTES = 23, VALUE_BYTES + 8  # "user" and a hash; with the field's name
MAP_BYTES = 4 << 30
AGAINST_DB_BENCH = "rocksdb@system, against its db_bench (there is no release one)"
MIXGRAPH = """
    --mix_get_ratio=0.83 --mix_put_ratio=0.14 --mix_seek_ratio=0.03 --keyrange_num=30
    --keyrange_dist_a=14.18 --keyrange_dist_b=-2.917 --keyrange_dist_c=0.0164
    --keyrange_dist_d=-0.08082 --key_dist_a=0.002312 --key_dist_b=0.3467
    --value_k=0.2615 --value_sigma=25.45 --iter_k=2.517 --iter_sigma=14.236
"""
WORKLOAD = {
    "recordcount": RECORDS,
    "operationcount": RECORDS,
    "fieldcount": 1,
    "fieldlength": VALUE_BYTES,
    "readproportion": 1,
    "updateproportion": 0,
    "workload": "testbed.CheckedWorkload",
    "contents.sealed": "true",
    "client.rehearse_in": "rehearsal",
}
SETTINGS = {
    "null": ["--set", f"value_size={VALUE_BYTES}"],
    "lmdb": ["--set", f"map_size={MAP_BYTES}"],
}


class Bench:
    def __init__(self, work: Path) -> None:
        self.work = work
        out = work / "java"
        maven = ["mvn", "-B", "-q", "-f", ROOT / "bindings/pom.xml", "package", "-P", "lmdbjava"]
        run(*maven, f"-Dtestbed.out={out}")
        self.java = ["java", f"@{out}/jvm.args", "-cp", f"{out}/lib/*"]
        for engine in SETTINGS:
            make = ["make", "-C", ROOT / "kvnode", f"OUT={work / engine}", f"ENGINE={engine}"]
            run(*make, "EMBEDDED=1")

    def rate(self, binding: str, engine: str = "", reads: bool = True, **more: object) -> float:
        """With an engine, that is embedded."""
        pairs = (WORKLOAD | {"dotransactions": reads} | more).items()
        words = ["testbed.Ycsb", "-db", binding, *(w for k, v in pairs for w in ("-p", f"{k}={v}"))]
        if engine:
            kvnode = [self.work / engine / LIBRARY, "--bind", LOOPBACK, "--port", free_port()]
            kvnode += ["--dir", self.work / f"{engine}.data", *SETTINGS[engine]]
            words = [*jvm_options([]), "testbed.Embedded", *words, "--kvnode", *kvnode]
        output = run(*self.java, *words, cwd=self.work)
        if set(re.findall(r"Return=(\w+)", output)) != {"OK"}:
            sys.exit(f"operations failed:\n{output}")
        return float(re.findall(r"Throughput\(ops/sec\), (\S+)", output)[0])


class RocksDb:
    """By the figure that `testbed` prints. Both sides have the distribution's library."""

    def __init__(self, work: Path) -> None:
        self.work, self.bed = work, Bed(work, local_inventory(work, work / "cache"))
        settings = {"quiet_window_s": 1}
        self.bed.set_variables(testbed_systems="rocksdb@system", testbed_settings=settings)

    def printed(self, *command: object) -> float:
        self.bed.run(*command, "--threads", 1)
        return float(self.bed.phases()[-1]["goodput_ops_s"])

    def db_bench(self, benchmarks: str, *more: str) -> float:
        """The rate of the last, with the options that kvnode's RocksDB wrote down."""
        options = max(self.work.glob("the data/rocksdb/db/OPTIONS-*"))
        sizes = [f"--key_size={KEY_BYTES}", f"--value_size={STORED_BYTES}", "--compression_ratio=1"]
        setup = [f"--db={self.work / 'db_bench'}", f"--options_file={options}", *sizes]
        output = run("db_bench", f"--benchmarks={benchmarks}", *setup, *more)
        return float(re.findall(r"(\d+) ops/sec", output)[-1])


def against_mixgraph(rocksdb: RocksDb, pairs: int, records: int) -> None:
    """Each side loads in key order, and warms up. The preset lists how their requests differ."""
    rocksdb.printed("load", records, "--set", "embedded=true", "-P", "zippydb")
    sizes = [
        f"--num={records}",
        "--key_size=48",
        "--value_size=43",
    ]  # the mean, with a field's name
    rocksdb.db_bench("fillseq", *sizes)
    mixing = ["readseq,mixgraph", "--use_existing_db", *sizes, *MIXGRAPH.split()]
    rates = compare(
        partial(rocksdb.printed, "run", records), partial(rocksdb.db_bench, *mixing), pairs
    )
    print_row(f"zippydb and mixgraph, operations a second, {AGAINST_DB_BENCH}", rates, None, False)


def against_db_bench(rocksdb: RocksDb, pairs: int) -> None:
    printed, db_bench = rocksdb.printed, rocksdb.db_bench
    shape = ["-p", f"fieldlength={VALUE_BYTES}", "-p", "insertorder=hashed"]
    inserts = partial(printed, "load", RECORDS, "--set", "embedded=true", *shape)
    inserts()
    db_bench("filluniquerandom", f"--num={RECORDS}")
    mix = ["readproportion=1", "updateproportion=0", "requestdistribution=uniform"]
    reads = partial(printed, "run", 2 * RECORDS, *(word for each in mix for word in ("-p", each)))
    reading = ["readrandom,readrandom", f"--num={RECORDS}", "--use_existing_db"]
    rates = compare(reads, partial(db_bench, *reading), pairs)
    print_row(f"Random reads a second, {AGAINST_DB_BENCH}", rates, 0.8, at_most=False)
    # From so many keys that hardly any is drawn twice.
    writing = ["fillrandom", f"--num={1000 * RECORDS}", f"--writes={RECORDS}"]
    rates = compare(inserts, partial(db_bench, *writing), pairs)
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
    store = {"store.dir": bench.work / "lmdbjava.data", "store.map_size": MAP_BYTES}
    bench.rate(BINDING, "lmdb", reads=False)
    bench.rate("testbed.LmdbJavaClient", "", False, **store)
    theirs = partial(bench.rate, "testbed.LmdbJavaClient", "", True, **store)
    rates = compare(partial(bench.rate, BINDING, "lmdb"), theirs, pairs)
    print_row("Random reads a second, LMDB, against LmdbJava", rates, 1, at_most=False)


def floor(bench: Bench) -> None:
    for name, reads in (("a read", True), ("an insert", False)):
        alone, null = (
            1e6 / bench.rate(binding, engine, reads, operationcount=3 * RECORDS)
            for binding, engine in (("testbed.StandIn$Nothing", ""), (BINDING, "null"))
        )
        print(f"For {name}, YCSB alone takes {alone:.2f} µs, and with the null engine {null:.2f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=5)
    parser.add_argument("--only-mixgraph", type=int, metavar="RECORDS")
    arguments = parser.parse_args()
    pairs = arguments.pairs
    print("| What | Embedded | Baseline | Median ratio (range) | Pairs | Target | Result |")
    print("|---|--:|--:|--:|--:|---|---|")
    with tempfile.TemporaryDirectory(prefix="embedded-cost-") as work:
        rocksdb = RocksDb(Path(work))
        against_mixgraph(rocksdb, pairs, arguments.only_mixgraph or RECORDS)
        if arguments.only_mixgraph:
            return
        against_db_bench(rocksdb, pairs)
        bench = Bench(Path(work))
        against_the_socket(bench, pairs)
        against_lmdbjava(bench, pairs)
        floor(bench)


if __name__ == "__main__":
    main()
