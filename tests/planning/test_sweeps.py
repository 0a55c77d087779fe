"""Which points of a sweep share a load."""

import pytest

from plans import planned

RUN = "{run: 1k}"


def phases(tmp_path, sweep, *runs):
    study = tmp_path / "study.yml"
    study.write_text(f"experiments: [{{name: a, sweep: {sweep}, phases: [{{load: 1k}}, {', '.join(runs)}]}}]")
    return planned(study, miniature=False, systems=["lmdb"]).phases


@pytest.mark.parametrize(
    ("sweep", "runs", "expected"),
    [
        ("{target: [100, 200]}", [RUN], "load copy copy"),
        ("{threadcount: [1, 2]}", [RUN], "load copy copy"),
        ("{mix: [read=95 update=5, read=50 update=50]}", [RUN], "load copy copy"),
        ("{fieldlength: [100, 200]}", [RUN], "load run load run"),
        ("{fieldlength: [100, 200], target: [100, 200]}", [RUN], "load copy copy load copy copy"),
        ("{target: [100, 200]}", ["{run: 1k, restore: false}"], "load run load run"),
        ("{target: [100, 200]}", [RUN, RUN], "load run run load run run"),
    ],
)
def test_a_load_is_shared_only_by_runs_that_start_alike(tmp_path, sweep, runs, expected):
    assert " ".join("copy" if each.restores else each.kind for each in phases(tmp_path, sweep, *runs)) == expected


def test_a_swept_target_throttles_only_the_runs(tmp_path):
    planned_phases = phases(tmp_path, "{target: [100, 200]}", RUN)
    assert [phase.properties.get("target", "0") for phase in planned_phases] == ["0", "100", "200"]
    assert [phase.discard for phase in planned_phases] == [False, False, True]
