"""The sentences of answers, cautions and the gate. The other tests go by their codes."""

import pytest

from ycsb_testbed.analysis.facts import fact
from ycsb_testbed.analysis.wording.say import say

MISS = fact("miss", rate=2500, target=4000, repeated=True, count=1, of=2)
NUMBERS = {
    **{"first": "A", "second": "B", "system": "A", "systems": ["A", "B"], "at": "4 writers", "operation": "READ"},
    **{"ratio": 2, "interval": (1.96, 2.05), "unclear": False, "of_first": 200, "of_second": 100, "us": 22},
    **{"with_client": False, "rate": 2500, "target": 4000, "repeated": True, "count": 1, "of": 2, "share": 0.2},
    **{"exceeds": True, "times": 4.95, "bytes": 2048, "label": "READ p95", "name": "cpu", "miss": MISS},
}
BACKLOG = (
    " After a miss, intended latency measures a backlog, which grows for as long as the system is behind. "
    "To compare latencies, lower the target."
)
TARGETS = ", so that throughput is the target's and not a top speed."
CROSSING = fact("between", before="1 byte", after="2 bytes")
ENDS = {"low": "1", "high": "2", "low_at": "x", "high_at": "y"}

# fmt: off
SENTENCES = [
    ("faster", {}, "A was 2.00 times as fast as B (95% interval 1.96 to 2.05): 200 against 100 ops/s."),
    ("faster", {"interval": None}, "A was 2.00 times as fast as B: 200 against 100 ops/s."),
    ("speed-level", {}, "A and B were about as fast as each other: 200 against 100 ops/s."),
    ("speed-unclear", {}, "There is no clear difference in speed between A and B: 200 against 100 ops/s, "
        "a ratio of 2.00 (95% interval 1.96 to 2.05)."),
    ("until-settled", {}, "Counted until the servers had settled, A took 3.3 min and B 100.0 s."),
    ("until-settled", {"unclear": True}, "Counted until the servers had settled, A took 3.3 min and B 100.0 s, "
        "which is no clear difference (95% interval 1.96 to 2.05)."),
    ("more-cpu", {"interval": None}, "A took 2.00 times the CPU per operation of B: 200 µs against 100 µs with "
        "settling."),
    ("cpu-unclear", {"with_client": True}, "There is no clear difference in CPU per operation (the client's included) "
        "between A and B: 200 µs against 100 µs with settling (95% interval 1.96 to 2.05)."),
    ("cpu-not-compared", {}, "CPU time is not compared with A: only the in-process figure includes the client."),
    ("not-alike", {}, "Their settings were not alike: see the cautions."),
    ("alone", {"ends": (2000, 3000), "has_rivals": True}, "A did 2,500 ops/s (its repeats did 2,000 to 3,000). "
        "No other system has a valid phase like it."),
    ("latencies", {"mean": "1 ms", "p99": "2 ms"}, "READ took 1 ms on average, and 2 ms at p99."),
    ("own-cpu", {}, "The server took 22 µs of CPU per operation, with settling."),
    ("waits", {"due": "2 s", "sent": "816 µs", "late": True}, "READ p99 on A was 2 s from when due (a backlog: it "
        "missed the target), and 816 µs from when sent."),
    ("no-result", {}, "No phase is valid, so there is no result."),
    ("no-interval", {}, "With one run of A and B there is no interval, so a small difference may be noise."),
    ("no-interval", {"systems": []}, "With one run there is no interval, so a small difference may be noise."),
    ("means", {"repeats": 3}, "Figures are means of 3 repeats."),
    ("all-in-memory", {}, "The data fitted in memory and the disk was hardly read, so this says nothing of larger "
        "data."),
    ("reads-unknown", {"exceeds": False}, "The data of A fitted in memory, and its disk reads are unknown."),
    ("went-to-disk", {"reads": 1.5}, "The data of A was 4.95 times its memory, and reads went to the disk: 1.50 disk "
        "reads per operation."),
    ("went-to-disk", {"reads": None, "exceeds": False}, "The data of A fitted in memory, yet reads went to the disk: "
        "2 KiB per operation."),
    ("hardly-read", {}, "The data of A was 4.95 times its memory, yet it hardly read the disk (2 KiB per operation): "
        "this run does not show that regime."),
    # Sweeps
    ("lead", {"family": "LSM", "factors": (1.5, 2)}, "At 4 writers, A, the LSM, was 1.50 to 2.00 times as fast as B."),
    ("lead", {"family": "", "factors": (2, 2.001)}, "At 4 writers, A was 2.00 times as fast as B."),
    ("no-lead", {}, "At 4 writers there is no clear difference between A and B."),
    ("crossovers", {"are_writes": True, "found": [CROSSING] * 2}, "Writes cross over between 1 byte and 2 bytes, and "
        "again between 1 byte and 2 bytes."),
    ("crossovers", {"are_writes": False, "found": []}, "Their rates show no crossover in this range."),
    ("leads-are-clear", {}, "A lead counts only where its 95% interval, widened to allow for all the points and "
        "systems, excludes 1."),
    ("pair-not-alike", {}, "The settings of A and B were not alike: see the cautions."),
    ("thread-gain", {"fewest": "1", "unclear": True}, "With 4 writers, A did 2.00 times its rate with 1 (95% interval "
        "1.96 to 2.05), which is no clear difference."),
    ("rate-kept", {}, "As the database grew with 4 writers, A kept 20% of its peak rate."),
    ("rate-range", ENDS, "A did from 1 ops/s at x to 2 ops/s at y."),
    ("overhead-range", ENDS, "The space overhead of A ran from 1 at x to 2 at y."),
    ("held", {}, "A held 4,000 ops/s."),
    ("held-latencies", {"ends": [fact("latency-at", us=22, target=4000)]}, "Its READ p99 was 22 µs at 4,000/s."),
    ("held-none", {}, "A held none of the target rates."),
    # Cautions
    ("read-ahead-differs", {"users": "A uses it."}, "The disk was read, and read-ahead differs. A uses it."),
    ("one-load", {}, "Repeats here share one load, so their spread and intervals leave out how much loads differ."),
    ("kept-target", {"all_did": True}, f"A and B kept up with the target of 4,000 ops/s in all{TARGETS} "
        "Compare the latencies."),
    ("kept-target", {"all_did": False}, f"A and B kept up with the target of 4,000 ops/s in all{TARGETS}"),
    ("kept-target-at", {"points": ["x", "y"]}, f"A kept up with the target rate at x and y{TARGETS}"),
    ("missed-target", {"misses": [fact("missed", system="A", miss=MISS)]}, "A missed the target rate: it did 2,500 "
        f"of 4,000 ops/s in 1 of 2 repeats.{BACKLOG}"),
    ("missed-target-at", {"points": [fact("miss-at", at="x", miss=MISS)]}, "A missed the target rate at x (2,500 of "
        f"4,000 ops/s in 1 of 2 repeats).{BACKLOG}"),
    ("doubted", {"verdict": "invalid", "included": False, "reason": "It died.", "repeated": False}, "A is invalid, "
        "and left out. It died."),
    ("doubted", {"verdict": "suspect", "included": True, "reason": "It lagged."}, "A is suspect in 1 of 2 repeats, "
        "and included. It lagged."),
    ("rate-not-held", {"from_ops_s": 9000, "to_ops_s": 900}, "A did not hold its rate in 1 of 2 repeats: it fell from "
        "9,000 to 900 ops/s, so its mean depends on how long the phase lasts."),
    ("doubt-at", {"doubt": "A lagged."}, "At 4 writers: A lagged."),
    ("more-doubts", {"count": 3}, "3 more cautions are in the sections of the sweep's points."),
    ("unequal-work", {}, "A phase ended before its count, so totals are of unequal work. Compare rates and costs per "
        "operation."),
    ("warned", {"text": "It rained."}, "A and B: It rained."),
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
