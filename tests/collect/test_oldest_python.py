"""A whole load and run, with the agent on the oldest Python that nodes may have."""

import os
import subprocess

import pytest

from bed import believed, needs_root

PYTHON = os.environ.get("TESTBED_OLDEST_PYTHON")


@needs_root
@pytest.mark.skipif(not PYTHON, reason="TESTBED_OLDEST_PYTHON names no Python 3.9")
def test_the_agent_on_python_3_9(bed, tmp_path):
    assert subprocess.check_output([PYTHON, "--version"], text=True).startswith("Python 3.9.")
    bed.set_variables(ansible_python_interpreter=PYTHON)
    bed.run("doctor")
    for _ in ("first", "over the first, after a trial"):
        bed.run("load", "2k", "--memory", "64M", "--set", "own_disk=true", "--set", "read_ahead_kb=16")
    bed.run("run", "2k", "--set", "warmup=100", "--set", "read_iops=100000")
    assert [believed(phase) for phase in bed.phases()] == [True, True]
    bed.run("clean")
