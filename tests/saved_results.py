"""Results folders for the offline commands, made by altering copies of one that was really measured."""

import io
import json
import re
import shutil
import subprocess
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import pytest

from ycsb_testbed import cli
from ycsb_testbed.analysis.facts import Fact
from ycsb_testbed.model.manifest import read_manifest

V1 = Path(__file__).parent / "fixtures" / "results-v1"
LMDB_LOAD, LEVELDB_LOAD, LMDB_RUN, LEVELDB_RUN = "001-lmdb-load", "002-leveldb-load", "003-lmdb-run", "004-leveldb-run"


def command(*words, cwd="."):
    """Runs `testbed` in this process: a new one would spend most of its time importing pandas."""
    out, err, argv = io.StringIO(), io.StringIO(), ["testbed", *map(str, words)]
    with (
        pytest.raises(SystemExit) as ended,
        chdir(cwd),
        redirect_stdout(out),
        redirect_stderr(err),
        mock.patch("sys.argv", argv),
    ):
        cli.main()
    return subprocess.CompletedProcess(argv, ended.value.code, out.getvalue(), err.getvalue())


def findings(phase, notes=False):
    """By code, the numbers of the findings behind a phase's reasons, or behind its warnings."""
    found = phase["findings"] if isinstance(phase, dict) else map(vars, phase.findings)
    return {each["code"]: each["numbers"] for each in found if (each["severity"] == "note") == notes}


def each_fact(value):
    """Of a fact or a list of them, with those within them."""
    if isinstance(value, Fact):
        yield value
        value = list(value.numbers.values())
    for part in value if isinstance(value, list) else []:
        yield from each_fact(part)


def facts(value):
    """By code, their numbers."""
    return {each.code: each.numbers for each in each_fact(value)}


def numbers(value, code, *names):
    """These numbers of each fact that has this code."""
    return [[each.numbers[name] for name in names] for each in each_fact(value) if each.code == code]


class Saved:
    def __init__(self, folder):
        self.folder = shutil.copytree(V1, folder)
        self.manifest = read_manifest(folder)

    def save(self):
        self.manifest.save(self.folder)
        return self.folder

    def file(self, phase_id, name):
        return self.folder / "phases" / phase_id / "localhost" / name

    def set_runtime(self, phase_id, ms):
        path = self.file(phase_id, "ycsb.out")
        text = re.sub(r"(RunTime\(ms\), )\d+", rf"\g<1>{ms}", path.read_text())
        path.write_text(re.sub(r"(Throughput\(ops/sec\), )\S+", rf"\g<1>{20_000_000 / ms}", text))

    def set_record(self, phase_id, **fields):
        path = self.file(phase_id, "record.json")
        path.write_text(json.dumps(json.loads(path.read_text()) | fields))

    def limit_time(self, *run_ids):
        for run in map(self.manifest.phase, run_ids):
            run.operations, run.properties["maxexecutiontime"] = 10**7, "2"
            self.set_runtime(run.id, 2001)

    def invalidate(self, phase_id):
        self.set_record(phase_id, cause="the server died")

    def keep(self, *phase_ids):
        self.manifest.phases = list(map(self.manifest.phase, phase_ids))

    def clone(self, phase_id, runtime_ms, **fields):
        phase = self.manifest.phase(phase_id).model_copy(update=fields, deep=True)
        phase.id = f"{len(self.manifest.phases) + 1:03}-{phase.system}-{phase.kind}"
        phase.load = phase.id if phase.kind == "load" else phase.load
        shutil.copytree(self.folder / "phases" / phase_id, self.folder / "phases" / phase.id)
        self.manifest.phases.append(phase)
        self.set_runtime(phase.id, runtime_ms)
        return phase.id

    def repeats(self, lmdb_ms, leveldb_ms, **fields):
        """Adds loads with these runtimes, and returns their ids."""
        sides = {LMDB_LOAD: lmdb_ms, LEVELDB_LOAD: leveldb_ms}
        return [self.clone(load, ms, repeat=n, **fields) for load in sides for n, ms in enumerate(sides[load], 1)]

    def rounds(self, lmdb_ms, leveldb_ms):
        """Leaves the loads, and rounds of runs with these runtimes. Returns their ids, by the run that they copy."""
        ids = {LMDB_RUN: [], LEVELDB_RUN: []}
        for number, runtimes in enumerate(zip(lmdb_ms, leveldb_ms, strict=True), 1):
            for run, ms in zip(ids, runtimes, strict=True):
                ids[run].append(self.clone(run, ms, repeat=number, round=number, restores=True))
        self.manifest.phases = [phase for phase in self.manifest.phases if phase.id not in ids]
        return ids

    def with_seven(self):
        """Adds five slower twins of LevelDB, whose runs are suspect."""
        for n in range(5):
            self.manifest.systems[f"twin{n}"] = twin = self.manifest.systems["leveldb"].model_copy(deep=True)
            twin.description = twin.description.model_copy(update={"title": f"Twin {n} (kvnode)"})
            load = self.clone(LEVELDB_LOAD, 2000 + 500 * n, system=f"twin{n}")
            self.set_record(self.clone(LEVELDB_RUN, 1500 + 500 * n, system=f"twin{n}", load=load), restless=True)
        self.manifest.phase(LMDB_LOAD).engine["sync"] = True
        return self.save()

    def sweep(self, key, runtimes):
        """Leaves only loads, with LMDB's and LevelDB's runtimes for each value."""
        points = [self.repeats(*ms, experiment="sweep", sweep={key: str(value)}) for value, ms in runtimes.items()]
        self.keep(*(phase_id for point in points for phase_id in point))
