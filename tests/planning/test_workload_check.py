"""`check-workload` says of a file what `load` says."""

import pytest

from bed import REPOSITORY
from plans import load_planner
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.planning.workload_check import check_workload

SHIPPED = sorted(path for path in (REPOSITORY / "workloads").iterdir() if not path.suffix)


@pytest.fixture
def saved(tmp_path):
    def save(lines, counts="recordcount=1000\noperationcount=1000\n"):
        (tmp_path / "w").write_text(counts + lines.replace(" ", "\n"))
        return tmp_path / "w"

    return save


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.name)
def test_a_shipped_workload_is_sound_and_found_by_its_name(path):
    assert check_workload(path)["message"] is None
    assert check_workload(path.relative_to(path.parent)) == check_workload(path)


def test_the_test_beds_own_keys_are_known(saved):
    assert check_workload(saved("keybytes=4 writebatch=100 compressibility=2"))["message"] is None


@pytest.mark.parametrize(
    "lines",
    [
        "keybytes=four",
        "keybytes=1",
        "writebatch=0",
        "writebatch=1000000",
        "walk=sideways",
        "compressibility=0.5",
        "compressibility=2 dataintegrity=true",
        "insertstart=10 insertcount=10",
        "workload=site.ycsb.workloads.TimeSeriesWorkload",
        "target=1",
    ],
)
def test_what_a_load_refuses_is_rejected(saved, lines):
    with pytest.raises(Refusal) as refusal:
        load_planner(files=[saved(lines)])
    result = check_workload(saved(lines))
    assert result["outcome"] == "reject"
    assert str(refusal.value).removeprefix("lmdb: ") in result["message"]


@pytest.mark.parametrize(
    "lines", ["db=a.B", "measurementtype=raw", "resp.host=a", "keybyte=4", "fieldlengthhistogram=h", "table=a table=b"]
)
def test_what_a_load_warns_of_is_a_warning(saved, lines):
    (warning,) = load_planner(files=[saved(lines)]).warnings
    result = check_workload(saved(lines))
    assert (result["outcome"], result["message"]) == ("warn", warning)


def test_what_only_a_run_refuses_is_rejected(saved):
    assert "A walk is made of scans" in check_workload(saved("walk=forward"))["message"]


@pytest.mark.parametrize("lines", ["fieldlength=10", "threadcount=64", "keybytes=1"])
def test_the_counts_may_be_left_to_the_commands(saved, lines):
    result = check_workload(saved(lines, counts=""))
    assert (result["message"], "recordcount" in result["properties"]) == (None, False)
