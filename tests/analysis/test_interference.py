"""A verdict agrees with the evidence beside it, and the tests forgive only what a busy machine causes."""

import json

import numpy as np
import pandas as pd
import pytest

from bed import believed
from saved_results import LMDB_LOAD, Saved, facts, findings, numbers
from ycsb_testbed.analysis.read.spans import Span
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.analysis.wording.records import as_json

SECONDS = 40
CALM = np.zeros(SECONDS)


def during(start, end, amount):
    return np.where((start <= np.arange(SECONDS)) & (np.arange(SECONDS) < end), amount, 0.0)


@pytest.fixture
def saved(tmp_path):
    saved = Saved(tmp_path / "results")
    saved.keep(LMDB_LOAD)
    saved.set_runtime(LMDB_LOAD, SECONDS * 1000)
    return saved


def judged(saved, others=CALM, worker=CALM, counted=CALM, lost=CALM, throttled=CALM, pauses=None):
    """Each array has a share of the host for each second. No other process is on record by name.

    `worker` is what a worker of the server took, and `counted` is when the agent came to see that.
    """
    measured = open_results(saved.save()).measurements[0]
    (files,) = measured.hosts
    cores, ours = files.setup["host_cores"], np.minimum(0.7, 1 - others - worker)
    shares = {"server_cpu_s": ours + counted, "host_busy_s": ours + others + worker, "throttled_s": throttled / cores}
    shares["host_user_s"] = shares["host_busy_s"]
    samples = pd.DataFrame(0.0, range(SECONDS + 1), files.samples.columns)
    samples = samples.assign(**{name: np.r_[0, each.cumsum()] * cores for name, each in shares.items()})
    samples["time"] = measured.began + np.arange(SECONDS + 1)
    files.samples, files.machine = samples, samples[["time", "throttled_s"]].assign(threads_running=1.0)
    measured.throughput = pd.Series(500 * (1 - lost), np.arange(1.0, SECONDS + 1))
    measured.jvm_pauses = pauses
    return measured.summary


def forgiven(summary):
    return believed(as_json(summary))


def test_an_undisturbed_phase_is_valid(saved):
    assert (judged(saved).verdict, judged(saved).reasons) == ("valid", [])


@pytest.mark.parametrize("share", [0.05, 0.16, 0.59])
def test_the_verdict_is_no_kinder_than_the_bottleneck(saved, share):
    summary = judged(saved, others=CALM + share)
    is_told = [pytest.approx(share, abs=0.005)] in numbers(summary.bottleneck.evidence, "others-took", "share")
    assert (is_told, summary.verdict) == ((True, "suspect") if share > 0.1 else (False, "valid"))
    assert forgiven(summary)


def test_heat_is_a_doubt_and_no_other_process_causes_it(saved):
    summary = judged(saved, throttled=CALM + 0.3)
    assert "throttled" in facts(summary.bottleneck.evidence)
    assert summary.verdict == "suspect" and not forgiven(summary)


def test_the_verdict_is_no_kinder_than_an_episode(saved):
    summary = judged(saved, others=during(20, 25, 0.75), lost=during(20, 25, 0.8))
    assert [(each.cause, each.interference) for each in summary.episodes] == [("cpu-taken", True)]
    assert (
        summary.verdict == "suspect"
        and {"kind": "fall", "start_s": 20}.items() <= findings(summary)["disturbed-episode"].items()
    )
    assert forgiven(summary)


def test_a_stall_in_the_clients_garbage_collector_is_a_doubt(saved):
    summary = judged(saved, lost=during(20, 22, 1), pauses=[Span(20, 22)])
    assert ([each.cause for each in summary.episodes], summary.verdict) == (["client-paused"], "suspect")
    assert forgiven(summary)


def test_a_worker_that_is_found_late_is_no_other_process(saved):
    summary = judged(saved, worker=during(20, 28, 0.9), counted=during(28, 29, 8 * 0.9), lost=during(20, 28, 0.9))
    assert summary.episodes and not any(each.interference for each in summary.episodes)
    assert summary.verdict == "valid"


def grow(counter, amount):
    def change(record):
        for mark in ("end", "settled"):
            record["marks"][mark][counter] += amount

    return change


def neighbour(record):
    job = {"name": "Web Content", "pid": 7, "from": 0, "to": 1, "disk_bytes": 1 << 30, "cpu_s": 9, "heavy_cpu_s": 9}
    record["neighbours"] = [job]


def idle_server(record):
    for mark in record["marks"].values():
        mark["server_cpu_s"] = 0


@pytest.mark.parametrize(
    ("change", "code", "is_forgiven"),
    [
        (neighbour, "other-process", True),
        (grow("host_steal_s", 0.8), "cpu-steal", True),
        (grow("swapped_bytes", 1 << 30), "swapping", True),
        (grow("disk_write_bytes", 1 << 33), "unseen-disk-use", True),
        (lambda record: record.update(visible_cpu_s=-9), "unseen-cpu-use", True),
        (grow("server_cpu_s", -99), "cpu-went-down", False),
        (idle_server, "cpu-too-low", False),
        (grow("server_cpu_s", 999), "cpu-too-high", False),
        (grow("clock_step_s", 3), "clock-step", False),
        (lambda record: record["settle"].update(quiet=None, last_flush_s=None), "not-settled", False),
    ],
)
def test_what_the_tests_forgive(tmp_path, change, code, is_forgiven):
    saved = Saved(tmp_path / "results")
    change(record := json.loads(saved.file(LMDB_LOAD, "record.json").read_text()))
    saved.set_record(LMDB_LOAD, **record)
    phase = open_results(saved.folder).phases[0]
    assert phase["verdict"] == "suspect" and code in findings(phase)
    assert believed(phase) == is_forgiven


@pytest.mark.parametrize(
    "word", ["x took y", "CPU steal", "swapped", "unseen user", "YCSB itself", "stood still", "Stalled", "Collapse"]
)
def test_a_word_within_another_reason_forgives_nothing(word):
    reason = f"An earlier run on this database, 003-{word}-run, is invalid, so this one did not begin as planned."
    finding = {"code": "earlier-run-invalid", "severity": "suspect", "message": reason, "numbers": {}}
    assert not believed({"verdict": "suspect", "reasons": [reason], "findings": [finding]})
