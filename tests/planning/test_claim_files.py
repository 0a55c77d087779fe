"""How a study file states claims and leaves systems out, and the two studies of embedded engines."""

import pytest

from plans import planned, rough_duration_s
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.planning.experiment_plan import count_phases
from ycsb_testbed.planning.shape import flat_record_bytes
from ycsb_testbed.planning.study import read_study

LEAD = "measure: speed, of: lmdb, against: leveldb"
AT = "at: {fieldlength: 10}"


def study_file(tmp_path, text):
    (tmp_path / "s.yml").write_text(text)
    return tmp_path / "s.yml"


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        (LEAD, r"name the point of the sweep, as in `at: \{fieldlength: 10\}`"),
        (f"{LEAD}, at: {{fieldlength: 30}}", "the sweep has no 30, but 10 and 20"),
        (f"{LEAD}, {AT}, against_at: {{fieldlenght: 20}}", "Did you mean fieldlength"),
        (f"measure: speed, of: lmbd, against: leveldb, {AT}", "Did you mean lmdb"),
        (f"measure: speed, of: lmdb, {AT}", "is a ratio"),
        (f"measure: speed, against: lmdb, {AT}", "need `of`"),
        (f"measure: speed, of: lmdb, against: LMDB, {AT}", "sets lmdb against itself"),
        (f"measure: speed, of: lmdb, {AT}, against_at: {{fieldlength: 10}}", "sets lmdb against itself"),
        (f"measure: speed, of: lmdb, against: 'leveldb, rocksdb', {AT}", "add `at_least: true`"),
        (f"{LEAD}, {AT}, at_most: true", "swap its sides"),
        (f"measure: overhead, published: 1, {AT}", "`of` one system"),
        (f"measure: overhead, of: lmdb, {AT}", "needs `published`"),
        (f"measure: steadiness, of: lmdb, {AT}", "about the study's `pairs`"),
        (f"{LEAD}, {AT}, phase: run, turn: 2", "counts the phases after the load"),
    ],
)
def test_a_claim_that_could_be_misjudged_is_refused(tmp_path, claim, words):
    text = "experiments:\n  - name: a\n    sweep: {fieldlength: [10, 20]}\n    phases: [load: 1k, run: 1k]\n"
    with pytest.raises(Refusal, match=f"s.yml, line 6: .*{words}"):
        read_study(str(study_file(tmp_path, f"{text}    claims:\n      c: {{statement: s, {claim}}}\n")))


LEAVING_OUT = """
experiments:
  - name: a
    phases: [load: 1k, {run: 1k, without: LevelDB}, run: 2k]
  - name: b
    phases: [{load: 1k, without: [leveldb]}, run: 1k]
"""


def test_a_system_is_left_out_of_a_run_or_of_a_whole_experiment(tmp_path):
    file = study_file(tmp_path, LEAVING_OUT)
    manifest = planned(file, miniature=False, systems=["lmdb", "other=leveldb"])
    own = [(p.experiment, p.kind, p.turn, p.discard) for p in manifest.phases if p.system == "other"]
    assert own == [("a", "load", 1, False), ("a", "run", 2, True)]
    assert sum(count_phases(manifest, each) for each in read_study(str(file)).experiments) == len(manifest.phases) == 7
    assert {phase.experiment for phase in planned(file, miniature=False, systems=["leveldb"]).phases} == {"a"}
    with pytest.raises(Refusal, match="b leaves out all of the chosen systems"):
        planned(file, ["b"], miniature=False, systems=["leveldb"])
    with pytest.raises(Refusal, match=r"line 4.*Did you mean leveldb"):
        read_study(str(study_file(tmp_path, LEAVING_OUT.replace("LevelDB", "levedb"))))


@pytest.mark.parametrize(("name", "more"), [("lmdbjava-2016", []), ("hyperleveldb-2013", ["hyperleveldb"])])
def test_every_shipped_claim_has_the_phases_that_it_needs(name, more):
    study = read_study(name)
    manifest = planned(name, systems=[*study.systems, *more])
    for experiment in study.experiments:
        own = [phase for phase in manifest.phases if phase.experiment == experiment.name]
        assert rough_duration_s(manifest, own) < 20 * 60
        assert all(manifest.description_of(phase).placement.shares_ycsbs_jvm for phase in own)
        for claim in experiment.claims.values():
            found = {p.system for p in own if (p.kind, p.turn, p.sweep) == (claim.phase, claim.turn, claim.at)}
            assert found >= {claim.of, *claim.against}, claim.statement


def test_the_stores_are_given_values_of_the_published_sizes():
    def sizes(name, key_bytes):
        return {flat_record_bytes(phase.properties) - key_bytes for phase in planned(name).phases}

    assert sizes("lmdbjava-2016", 4) == {100, 2026, 2027, 4080, 8176, 16_368}
    assert sizes("hyperleveldb-2013", 16) == {100, 128}
