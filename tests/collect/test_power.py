import pytest

from ycsb_testbed.collect import storage
from ycsb_testbed.collect.errors import Problem
from ycsb_testbed.collect.free_space import FreeSpace
from ycsb_testbed.collect.kinds.crash import forget_late_answers
from ycsb_testbed.collect.kinds.power import Power


def test_the_power_of_a_file_system_that_the_test_bed_did_not_make_is_never_cut(tmp_path):
    home = tmp_path / "lmdb.copy"
    storage.begin_load(home, "load", "results", records=1)
    (home / storage.DISK_IMAGE).touch()
    with pytest.raises(Problem, match="not a file system that the test-bed made"):
        Power(home)


def test_a_disk_without_power_is_not_taken_for_a_full_one(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "free_bytes", lambda _: 0)  # a fake of what ext4 says then, in one cut of a few
    space = FreeSpace(tmp_path)
    with space.without_power():
        assert not space.is_used_up()
    assert space.is_used_up()
    with pytest.raises(Problem), space.without_power():
        raise Problem("stopped before the power was back")
    assert not space.is_used_up()


@pytest.mark.parametrize(("size", "acknowledged"), [(9, ""), (10, "a"), (26, "a"), (35, "a"), (36, "ab"), (52, "ab")])
def test_late_answers_are_forgotten_and_their_writes_stay_in_flight(tmp_path, size, acknowledged):
    lines = [f"{state}\t{key}\t;\n" for key in "ab" for state in ("sent", "acknowledged")]
    (journal := tmp_path / "journal").write_text("".join(lines))
    forget_late_answers(journal, size)
    kept = [line for line in lines if line.startswith("sent") or line.split()[1] in acknowledged]
    assert journal.read_text() == "".join(kept)
