"""`--profile`, with the real perf and async-profiler."""

import base64
import os
import re
import sys
from collections import Counter
from xml.etree import ElementTree

import pytest

from bed import believed
from ycsb_testbed.analysis.render import flames
from ycsb_testbed.analysis.render.report import write_report
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.analysis.wording.comparison import compare
from ycsb_testbed.collect.conditions.profile import why_perf_is_denied
from ycsb_testbed.collect.profilers import fold

needs_perf = pytest.mark.skipif(bool(why_perf_is_denied(in_kernel=False)), reason="perf is not allowed")
SMALL = ("-p", "fieldlength=100")
# Runs a command with perf_event_open denied, as a container's seccomp filter does.
WITHOUT_PERF = """
import ctypes, os, struct, sys
number = {"x86_64": 298, "aarch64": 241}[os.uname().machine]
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, number), (6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
prctl, long = ctypes.CDLL(None).prctl, ctypes.c_long
assert prctl(38, *map(long, (1, 0, 0, 0))) == 0
assert prctl(22, long(2), struct.pack("HP", len(steps), ctypes.addressof(code))) == 0
os.execv(sys.argv[1], sys.argv[1:])
"""


def stacks_of(bed, phase):
    (folded,) = bed.results.glob(f"phases/{phase['id']}/**/profile.folded")
    ElementTree.parse(folded.with_suffix(".svg"))
    lines = (line.rpartition(" ") for line in folded.read_text().splitlines())
    return Counter({stack: int(count) for stack, _, count in lines})


def share(stacks, word):
    return sum(count for stack, count in stacks.items() if word in stack) / stacks.total()


def pictures(bed):
    page = write_report(open_results(bed.results)).read_text()
    return [base64.b64decode(data).decode() for data in re.findall(r'src="data:image/svg\+xml;base64,([^"]+)', page)]


@needs_perf
def test_a_native_server_is_profiled_only_when_asked(bed, monkeypatch):
    bed.run("load", "30k", *SMALL, "--profile")
    bed.run("run", "10k")
    load, run = bed.phases()
    assert (load["profiled"], run["profiled"]) == (True, False)
    assert believed(load) and "perf" not in str(load["reasons"])
    assert "profiled" in load["group"] and "profiled" not in run["group"]
    stacks = stacks_of(bed, load)
    assert share(stacks, "mdb_") > 0.02
    if not why_perf_is_denied(in_kernel=True):
        assert stacks.total() / 99 == pytest.approx(load["server_cpu_s"], rel=0.4)
    assert len(list(bed.results.rglob("profile.*"))) == 2 and not list(bed.results.rglob("perf.data*"))
    (picture,) = pictures(bed)
    assert "kvnode" in picture and "<script" not in picture
    monkeypatch.setattr(flames, "_BYTES_IN_ALL", 100)
    assert not pictures(bed) and "to keep this page small" in (bed.results / "report.html").read_text()

    profiled, plain = open_results(bed.results), open_results(bed.results)
    plain.manifest.phases[0].settings.profile = False
    comparison = compare(plain, profiled, fail_if_slower=50)
    assert [each.what for each in comparison.pairs[0].workload_differences] == ["profile"]
    assert not comparison.passed


@needs_perf
@pytest.mark.thorough
def test_a_java_store_is_profiled_without_its_warm_up(bed):
    bed.run("load", "20k", *SMALL, "--systems", "mvstore", "--profile")
    bed.run("run", "50k", "--profile", "--set", "warmup=50k")
    load, run = (stacks_of(bed, phase) for phase in bed.phases())
    assert share(load, "MvStoreClient") and share(run, "org/h2/mvstore")
    assert not share(run, "WarmUpWorkload")
    assert len(pictures(bed)) == 2


@needs_perf
def test_a_profiler_that_fails_costs_only_the_graph(bed, tmp_path):
    (tmp_path / "perf").write_text("#!/bin/sh\necho wrong kernel >&2; exit 1\n")
    (tmp_path / "perf").chmod(0o755)
    bed.environment["PATH"] = f"{tmp_path}{os.pathsep}{bed.environment['PATH']}"
    bed.run("load", "2k", *SMALL, "--profile")
    (load,) = bed.phases()
    assert believed(load) and load["profiled"]
    assert "no flame graph: perf did not start: wrong kernel" in str(load["warnings"])
    assert not pictures(bed)


def test_where_perf_is_not_allowed_it_is_refused_with_the_remedy(bed):
    bed.wrapper = [sys.executable, "-c", WITHOUT_PERF]
    assert "sudo sysctl kernel.perf_event_paranoid=1" in bed.refused("load", "1k", "--profile")
    assert "--profile needs perf" in bed.refused("study", "symas-2013-08", "--miniature", "--profile", "--dry-run")
    bed.run("load", "1k", "--dry-run")


def test_perfs_samples_are_folded_from_the_root():
    sample = ["my thread \n", "\t 1f f(a;b) (/lib/x.so)\n", "\t 2e [unknown] (/a b/y.so (deleted))\n", "\n"]
    assert list(fold(sample * 2)) == ["my thread;[y.so];f(a:b)"] * 2
