import pytest

from ycsb_testbed.collect import storage
from ycsb_testbed.collect.errors import Problem
from ycsb_testbed.collect.power import Power


def test_the_power_of_a_file_system_that_the_test_bed_did_not_make_is_never_cut(tmp_path):
    home = tmp_path / "lmdb.copy"
    storage.begin_load(home, "load", "results", records=1)
    (home / storage.DISK_IMAGE).touch()
    with pytest.raises(Problem, match="not a file system that the test-bed made"):
        Power(home)
