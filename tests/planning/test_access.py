import pytest

from plans import planned
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.systems import describe, locate, shipped_names
from ycsb_testbed.planning import access


@pytest.fixture
def plan(tmp_path):
    def plan(system="lmdb", run="run: 1k", **properties):
        study = tmp_path / "study.yml"
        study.write_text(f"experiments: [{{name: e, phases: [load: 4k, {{{run}}}]}}]")
        return planned(study, miniature=False, systems=[system], properties=properties)

    return plan


def test_a_batch_reaches_the_load_alone_and_short_keys_both(plan):
    load, run = plan(writebatch=" 0100", keybytes="2").phases
    assert (load.properties["writebatch"], run.properties["keybytes"]) == ("100", "2")
    assert "writebatch" not in run.properties


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"writebatch": "0"}, "whole number from 1 to 1,000,000"),
        ({"keybytes": "four"}, "whole number from 1 to 64"),
        ({"writebatch": "20000"}, "the most is 60 MiB"),
        ({"keybytes": "1"}, "room for 64 keys, not 4,000"),
        ({"keybytes": "2", "run": "run: 4k, workload: workloadd"}, "room for 4,096 keys, not 4,200"),
        ({"run": "run: 1k, properties: {keybytes: 4}"}, "the load had keybytes=none"),
        ({"run": "run: 1k, properties: {writebatch: 4}"}, "for loads only"),
        ({"walk": "sideways"}, "forward or backward"),
        ({"walk": "Backward"}, "Use -P walk-backward"),
        ({"system": "redis", "writebatch": "2"}, "cannot write in batches"),
        ({"system": "mapdb", "writebatch": "2"}, "cannot write in batches"),
        ({"system": "postgresql", "run": "run: 4, workload: walk-forward"}, "cannot walk"),
        ({"system": "chronicle-map", "run": "run: 4, workload: walk-forward"}, "cannot walk"),
    ],
)
def test_what_cannot_be_done_is_refused_beforehand(plan, asked, said):
    with pytest.raises(Refusal, match=said):
        plan(**asked)


@pytest.mark.parametrize(("steps", "warnings"), [(3, 1), (4, 0)])
def test_a_walk_that_is_too_short_gets_a_warning(plan, steps, warnings):
    run = plan(run=f"run: {steps}, workload: walk-forward").phases[1]
    assert len(list(access.warnings(run))) == warnings


def test_every_ordered_store_in_ycsb_can_walk(plan):
    stores = [
        name for name in shipped_names() if (each := describe(locate(name))).placement.shares_ycsbs_jvm and each.scans
    ]
    assert len(stores) == 8
    for name in stores:
        assert plan(name, "run: 4, workload: walk-backward").phases[1].properties["walk"] == "backward"
