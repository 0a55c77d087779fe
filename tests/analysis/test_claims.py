"""Claims that name their own systems, judged on altered copies of measured loads."""

import json

import pytest

from saved_results import LEVELDB_LOAD, LMDB_LOAD, Saved, command, facts
from ycsb_testbed.analysis.figures.statistics import interval_of_mean
from ycsb_testbed.analysis.render.charts import Plot
from ycsb_testbed.analysis.render.outline import outline
from ycsb_testbed.analysis.render.summary import as_markdown
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.planning.shape import flat_record_bytes
from ycsb_testbed.planning.study import read_study

STEADY = [1.0, 1.01, 0.99]


@pytest.fixture
def saved(tmp_path):
    return Saved(tmp_path / "results")


def judged(saved, *claims, sweep="{}", study=""):
    file = saved.folder.parent / "s.yml"
    listed = "".join(f"      c{number}: {{statement: s, {claim}}}\n" for number, claim in enumerate(claims))
    phases = "[load: 1k, run: 1k, run: 1k]"
    file.write_text(
        f"{study}\nexperiments:\n  - name: sweep\n    sweep: {sweep}\n    phases: {phases}\n    claims:\n{listed}"
    )
    saved.manifest.study = read_study(str(file)).model_dump(mode="json") | {"changed": []}
    return open_results(saved.save())


def verdicts(results):
    return [claim.verdict for claim in results.claims]


def loads(saved, lmdb_ms, leveldb_ms):
    runtimes = ([round(ms * noise) for noise in STEADY] for ms in (lmdb_ms, leveldb_ms))
    saved.keep(*saved.repeats(*runtimes, experiment="sweep"))
    return saved.manifest.phases


@pytest.fixture
def by_writers(saved):
    """LMDB's rate doubles with a second writer, and LevelDB's halves."""
    runtimes = {1: (4000, 2000), 2: (2000, 4000)}
    saved.sweep(
        "threadcount", {n: [[round(ms * noise) for noise in STEADY] for ms in both] for n, both in runtimes.items()}
    )
    return lambda *claims: judged(saved, *claims, sweep="{threadcount: [1, 2]}")


def test_a_claim_is_judged_at_its_own_point_of_a_sweep(by_writers):
    lead = "measure: speed, of: lmdb, against: leveldb, published: 2, at: {threadcount: %d}"
    gain = "measure: speed, of: %s, published: 2, at: {threadcount: 2}, against_at: {threadcount: 1}"
    results = by_writers(lead % 1, lead % 2, gain % "lmdb", gain % "LevelDB")
    assert verdicts(results) == ["contradicted", "agrees", "agrees", "contradicted"]
    assert [claim.measured for claim in results.claims] == pytest.approx([0.5, 2, 2, 0.5], rel=1e-3)
    assert results.claims[3].system_pair == ["leveldb", "leveldb"]


def test_a_claim_that_needs_more_cores_is_inconclusive_and_keeps_its_figure(saved, by_writers):
    has = saved.manifest.phases[0].setup["localhost"]["cores"]
    claim = "measure: speed, of: lmdb, against: leveldb, published: 2, at: {threadcount: 2}, least_cores: %d"
    enough, too_few = by_writers(claim % has, claim % (has + 1)).claims
    assert (enough.verdict, too_few.verdict, too_few.measured) == ("agrees", "inconclusive", enough.measured)
    assert facts(too_few.why)["too-few-cores"] == {"needed": has + 1, "cores": has}


@pytest.mark.parametrize(
    ("rocksdb_ms", "verdict", "rival"),
    [
        (8000, "agrees", "leveldb"),
        (3000, "agrees", "rocksdb"),
        (2000, "inconclusive", "rocksdb"),
        (1000, "contradicted", "rocksdb"),
    ],
)
def test_the_fastest_must_beat_every_rival(saved, rocksdb_ms, verdict, rival):
    model = loads(saved, 2000, 4000)[-1]
    saved.manifest.systems["rocksdb"] = saved.manifest.systems["leveldb"]
    for repeat, noise in enumerate(STEADY, 1):
        saved.clone(model.id, round(rocksdb_ms * noise), system="rocksdb", repeat=repeat)
    (claim,) = judged(
        saved, "measure: speed, of: lmdb, against: [leveldb, rocksdb], published: 1, at_least: true"
    ).claims
    assert (claim.verdict, claim.system_pair) == (verdict, ["lmdb", rival])


def test_a_rival_that_was_not_measured_cannot_be_beaten_but_does_not_hide_a_loss(saved):
    loads(saved, 2000, 4000)
    fastest = "measure: speed, of: %s, against: [%s, xodus], published: 1, at_least: true"
    results = judged(saved, fastest % ("lmdb", "leveldb"), fastest % ("leveldb", "lmdb"), fastest % ("mapdb", "lmdb"))
    assert verdicts(results) == ["inconclusive", "contradicted", "not-tested"]
    assert facts(results.claims[0].why)["untested-rivals"] == {"rivals": ["xodus"]}


@pytest.mark.parametrize(("length", "stored"), [(92, 100), (127, 135), (128, 137), (2017, 2026), (16_384, 16_394)])
def test_a_flat_array_holds_the_key_and_the_framed_field(length, stored):
    properties = {"fieldcount": "1", "fieldlength": str(length)}
    assert flat_record_bytes(properties | {"keybytes": "4"}) == 4 + stored
    assert flat_record_bytes(properties) is None


def sized(saved, scale=1):
    """LevelDB takes 10% more than a flat array. LMDB's size comes from its mdb_stat."""
    for phase in loads(saved, 2000, 2000):
        phase.properties["keybytes"], phase.scale = "4", scale
        times = 1.1 + (phase.repeat - 2) / 1000
        saved.set_record(phase.id, disk_bytes=round(times * phase.records * flat_record_bytes(phase.properties)))
    return saved


def test_space_as_an_overhead_and_as_a_ratio(saved):
    overhead = "measure: overhead, of: leveldb, published: "
    ratio = "measure: space, of: leveldb, against: lmdb, published: 1.2"
    bounds = ["0.11", "0.029", "0.125", "0.2, at_most: true", "0.05, at_most: true", "0.05, at_least: true"]
    results = judged(sized(saved), *(overhead + bound for bound in bounds), ratio)
    assert verdicts(results) == ["agrees", "contradicted", "inconclusive", "agrees", "contradicted", "agrees", "agrees"]
    lmdb, leveldb = (results.measurements[second_repeat].summary.disk_bytes for second_repeat in (1, 4))
    assert [results.claims[i].measured for i in (0, -1)] == pytest.approx([0.1, leveldb / lmdb], rel=1e-4)
    assert "| under 20.0% | 10.0% | 9.8% to 10.2% |" in as_markdown(results)
    row = json.loads(command("summary", saved.folder, "--format", "json").stdout)["claims"][3]
    assert (row["system_pair"], row["at_most"]) == (["leveldb"], True)


def test_an_overhead_needs_full_size_and_keys_of_one_length(saved):
    claim = "measure: overhead, of: leveldb, published: 0.1"
    (scaled,) = judged(sized(saved, scale=10), claim).claims
    assert scaled.verdict == "inconclusive" and "space-unscaled" in facts(scaled.why)
    del saved.manifest.phases[-1].properties["keybytes"]
    (unknown,) = judged(saved, claim).claims
    assert (unknown.verdict, unknown.measured) == ("inconclusive", None) and "overhead-unknown" in facts(unknown.why)


@pytest.mark.parametrize(
    ("scale", "on_hard_disk", "is_judged"), [(10, True, False), (10, False, True), (1, True, True)]
)
def test_an_lsms_load_in_miniature_on_a_hard_disk_decides_no_claim(saved, scale, on_hard_disk, is_judged):
    for phase in loads(saved, 2000, 4000):
        phase.scale, phase.on_hard_disk = scale, on_hard_disk
    claims = (f"measure: {measure}, published: {n}" for measure in ("speed", "cpu", "settle") for n in (2, 0.5))
    results = judged(saved, *claims, study="pairs: [[lmdb, leveldb]]")
    assert verdicts(results)[:2] == (["agrees", "contradicted"] if is_judged else ["inconclusive"] * 2)
    assert is_judged or verdicts(results) == ["inconclusive"] * 6
    assert ["flushes-unscaled" in facts(claim.why) for claim in results.claims] == [not is_judged] * 6
    assert results.claims[0].measured == pytest.approx(2, rel=1e-3)


def test_the_rate_kept_takes_a_long_load_and_is_charted(saved):
    loads(saved, 6000, 12_000)
    kept = "measure: rate-kept, published: 2, of: "
    results = judged(saved, kept + "leveldb", kept + "lmdb", kept + "leveldb, against: lmdb")
    own = [each.summary.steadiness.final_over_peak for each in results.measurements if each.phase.system == "leveldb"]
    assert results.claims[0].measured == pytest.approx(sum(own) / 3)
    assert verdicts(results) == ["contradicted", "inconclusive", "inconclusive"] and "too-short-for-growth" in facts(
        results.claims[1].why
    )
    assert sum(isinstance(block, Plot) and "claims" in block.title for _, block in outline(results).walk()) == 1


def runs(saved):
    """LMDB wins the first run, and LevelDB the second."""
    ids = [LMDB_LOAD, LEVELDB_LOAD]
    for run in saved.manifest.phases[2:4]:
        for turn in (1, 2):
            ms = 2000 if (run.system == "lmdb") == (turn == 1) else 4000
            fields = {"experiment": "sweep", "turn": turn}
            ids += [saved.clone(run.id, round(ms * noise), repeat=n, **fields) for n, noise in enumerate(STEADY, 1)]
    saved.keep(*ids)
    return saved


def test_runs_in_memory_count_only_for_a_study_that_was_in_memory(saved):
    claims = [f"measure: speed, phase: run, turn: {turn}, of: lmdb, against: leveldb, published: 2" for turn in (1, 2)]
    assert verdicts(judged(runs(saved), *claims, study="in_memory: true")) == ["agrees", "contradicted"]
    assert verdicts(judged(saved, *claims)) == ["inconclusive"] * 2


def test_runs_from_the_disk_do_not_count_for_a_study_that_was_in_memory(saved):
    results = judged(
        runs(saved), "measure: speed, phase: run, of: lmdb, against: leveldb, published: 2", study="in_memory: true"
    )
    summary = results.measurements[2].summary
    summary.disk_reads_per_op, summary.read_bytes_per_op = 1, 4096
    assert verdicts(results) == ["inconclusive"] and "read-the-disk" in facts(results.claims[0].why)


def test_claims_that_an_older_release_stored_are_still_judged(saved):
    loads(saved, 2000, 4000)
    judged(saved, "measure: speed, published: 2", study="pairs: [[lmdb, leveldb]]")
    del saved.manifest.study["in_memory"]
    saved.manifest.study["experiments"][0]["claims"] = {
        "old": {"statement": "s", "measure": "speed", "phase": "load", "published": 2, "at_least": False, "cores": 0}
    }
    assert verdicts(open_results(saved.save())) == ["agrees"]


def test_the_interval_of_a_mean_is_students():
    assert interval_of_mean([9, 10, 11]) == pytest.approx((10 - 4.3027 / 3**0.5, 10 + 4.3027 / 3**0.5), abs=1e-3)
    assert interval_of_mean([10]) is None
