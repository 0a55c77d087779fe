import shutil

import pytest

import lab as lab_module
from bed import Bed, leftovers, local_inventory, needs_root, until
from native import release_prefix

_SLOW_FIXTURES = {"bed", "lab", "browser", "tofu"}
_ON_THIS_HOST = ("test_agent.py", "test_remote.py", "test_volume.py")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Two lanes run side by side. The machine has one lock and one set of loop devices, so their users share a lane."""
    for item in items:
        on_this_host = "bed" in item.fixturenames or item.path.name in _ON_THIS_HOST
        item.add_marker(pytest.mark.xdist_group("host" if on_this_host else "other"))
        if _SLOW_FIXTURES.intersection(item.fixturenames) or needs_root.mark in item.own_markers:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """Shared, so that each thing is built once."""
    return tmp_path_factory.mktemp("node cache")


@pytest.fixture
def bed(tmp_path, cache):
    folder = tmp_path / "my bench"
    folder.mkdir()
    bed = Bed(folder, local_inventory(folder, cache))
    yield bed
    bed.close()
    try:
        until(lambda: not leftovers(cache, folder), 10)
    except AssertionError:
        strays = leftovers(cache, folder)
        bed.run("stop")
        pytest.fail(f"left running: {strays}")
    finally:
        for large in (folder / "the data", cache / "jobs"):
            shutil.rmtree(large, ignore_errors=True)


@pytest.fixture(scope="session")
def lab(tmp_path_factory, cache):
    if reason := lab_module.why_not():
        pytest.skip(reason)
    folder = tmp_path_factory.mktemp("fetch")
    Bed(folder, local_inventory(folder, cache)).playbook("provision")  # fills Maven's repository for the nodes
    release_prefix("leveldb")  # the lab's controller has no way out either
    lab = lab_module.Lab(tmp_path_factory.mktemp("lab"))
    try:
        lab.build()
        yield lab
    finally:
        lab.close()


@pytest.fixture
def remote(lab, tmp_path):
    """A test-bed whose controller, data node and client node are three hosts."""
    bed = Bed(tmp_path, lab.inventory(tmp_path / "hosts"), lab.controller)
    yield bed
    bed.close()
    try:
        until(lambda: not lab.leftovers(), 15)
    except AssertionError:
        strays = lab.leftovers()
        for node in lab_module.NODES:
            lab.boot(node)
        pytest.fail(f"left running: {strays}")
    finally:
        for node in lab_module.NODES:
            lab.on(node, "rm -rf /home/*/.cache/ycsb-testbed/jobs")
