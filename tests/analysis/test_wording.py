"""The sentences of answers, cautions and the gate. The other tests go by their codes."""

import pytest

from ycsb_testbed.analysis.facts import fact
from ycsb_testbed.analysis.wording.say import say

MISS = fact("miss", rate=2500, target=4000, repeated=True, count=1, of=2)
NUMBERS = {
    **{"first": "A", "second": "B", "system": "A", "systems": ["A", "B"], "at": "4 writers", "operation": "READ"},
    **{"ratio": 2, "interval": (1.96, 2.05), "unclear": False, "us": 22},
    **{"rate": 2500, "target": 4000, "repeated": True, "count": 1, "of": 2, "share": 0.2},
    **{"label": "READ p95", "name": "cpu", "miss": MISS},
}
BACKLOG = (
    " After a miss, intended latency measures a backlog, which grows for as long as the system is behind. "
    "To compare latencies, lower the target."
)
TARGETS = ", so that throughput is the target's and not a top speed."
CROSSING = fact("between", before="1 byte", after="2 bytes")

# fmt: off
SENTENCES = [
    ("not-alike", {}, "Their settings were not alike: see the cautions."),
    ("all-in-memory", {}, "The data fitted in memory and the disk was hardly read, so this says nothing of larger "
        "data."),
    ("hardly-read", {}, "A and B hardly read the disk, although the data exceeds memory: this run does not show that "
        "regime."),
    # Sweeps
    ("lead", {"family": "LSM", "factors": (1.5, 2)}, "At 4 writers, A, the LSM, was 1.50 to 2.00 times as fast as B."),
    ("lead", {"family": "", "factors": (2, 2.001)}, "At 4 writers, A was 2.00 times as fast as B."),
    ("no-lead", {}, "At 4 writers there is no clear difference between A and B."),
    ("crossovers", {"are_writes": True, "found": [CROSSING] * 2}, "Writes cross over between 1 byte and 2 bytes, and "
        "again between 1 byte and 2 bytes."),
    ("crossovers", {"are_writes": False, "found": []}, "Their rates show no crossover in this range."),
    ("pair-not-alike", {}, "The settings of A and B were not alike: see the cautions."),
    ("thread-gain", {"fewest": "1", "unclear": True}, "With 4 writers, A did 2.00 times its rate with 1 (95% interval "
        "1.96 to 2.05), which is no clear difference."),
    ("rate-kept", {}, "As the database grew with 4 writers, A kept 20% of its peak rate."),
    ("held", {}, "A held 4,000 ops/s."),
    ("held-latencies", {"ends": [fact("latency-at", us=22, target=4000)]}, "Its READ p99 was 22 µs at 4,000/s."),
    ("held-none", {}, "A held none of the target rates."),
    # Cautions
    ("read-ahead-differs", {"users": "A uses it."}, "The disk was read, and read-ahead differs. A uses it."),
    ("one-load", {}, "Repeats here share one load, so their spread and intervals leave out how much loads differ."),
    ("kept-target", {"all_did": True}, f"A and B kept up with the target of 4,000 ops/s in all{TARGETS} "
        "Compare the latencies."),
    ("kept-target", {"all_did": False}, f"A and B kept up with the target of 4,000 ops/s in all{TARGETS}"),
    ("missed-target", {"misses": [fact("missed", system="A", miss=MISS)]}, "A missed the target rate: it did 2,500 "
        f"of 4,000 ops/s in 1 of 2 repeats.{BACKLOG}"),
    ("missed-a-target", {}, f"A and B missed a target rate.{BACKLOG}"),
    ("unequal-work", {}, "A phase ended before its count, so totals are of unequal work. Compare rates and costs per "
        "operation."),
    ("short-phase", {"length_s": 0.9, "is_warm": True}, "A phase lasted only 0.9 s, so its rate is rough."),
    # Where a difference lies, and the gate
    ("had-more", {"costs": [fact("cost", name="bytes read", slow="9 B", fast=None)]}, "For each operation, A had more "
        "bytes read (9 B against none)."),
    ("of-a-pair", {"title": "Run", "why": fact("rate-lower", is_speed=True, share=0.2)}, "Run: B is 20.0% slower."),
    ("figure-higher", {}, "B's READ p95 is 20.0% higher."),
    ("went-from", {"a": "1 µs", "b": "3 µs"}, "READ p95 went from 1 µs in A to 3 µs in B."),
    ("figure-lacking", {}, "one side has no valid cpu."),
    ("workloads-differ", {"keys": ["threads", "mix"]}, "the workloads differ in threads, mix."),
    ("nothing-in-common", {}, "The folders have no valid phases in common, so nothing was compared."),
    ("limit-unused", {"name": "READ.p99"}, "READ.p99: no phase of A has that operation."),
    ("limit-unused", {"operation": None}, "cpu: no phase of A has that figure."),
    ("doubted-phase", {"side": "B", "id": "001", "verdict": "invalid", "reasons": ["It died."]}, "In B, 001 is "
        "invalid: It died."),
    ("promise-broken", {"title": "Kill", "promise": "flushes", "id": "005"}, "Kill: B broke its promise (flushes), "
        "first in 005."),
    ("missing-from-b", {"title": "Run"}, "Run: missing from B."),
    ("unfinished", {"side": "B"}, "The plan of B is unfinished."),
]
# fmt: on


@pytest.mark.parametrize(("code", "own", "sentence"), SENTENCES, ids=[code for code, _, _ in SENTENCES])
def test_sentence(code, own, sentence):
    assert say(fact(code, **NUMBERS | own)) == sentence
