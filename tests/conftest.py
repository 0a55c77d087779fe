import ctypes
import functools
import gc
import os
import shutil

import pytest

import lab as lab_module
from bed import Bed, leftovers, local_inventory, needs_root, until

collect_ignore = ["guest"]  # only `make test-guest` runs those
_SLOW_FIXTURES = {"bed", "lab", "browser", "tofu", "stack", "replay"}  # the last two compile
_ON_THIS_HOST = ("test_agent.py", "test_remote.py", "test_volume.py")
# Their commands download nothing that `make test` has not fetched beforehand.
_OFFLINE = (
    *("test_contents.py", "test_controller.py", "test_databases.py", "test_field_lengths.py"),
    *("test_recipes.py", "test_refusals.py", "test_steps.py", "test_strangers.py"),
    *("test_embedded.py", "test_rounds.py", "test_safety.py", "test_why.py", "test_ycsb_release.py"),
)
_CLONE_NEWNET = 0x40000000
_has_namespaces = functools.cache(lambda: not lab_module.why_not())


gc.set_threshold(100_000)  # as the command does: at the default, looking for garbage slows every import


def _lane(item):
    """Three run side by side. A network namespace has one lock, and the machine has one set of loop devices."""
    if "bed" not in item.fixturenames:
        return "host" if item.path.name in _ON_THIS_HOST else "other"
    needs_more = needs_root.mark in item.own_markers or item.get_closest_marker("thorough")
    return "offline" if item.path.name in _OFFLINE and not needs_more and _has_namespaces() else "host"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_lane(item)))
        if _SLOW_FIXTURES.intersection(item.fixturenames) or needs_root.mark in item.own_markers:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """Shared, so that each thing is built once."""
    return tmp_path_factory.mktemp("node cache")


@pytest.fixture
def network(request):
    """A test of the offline lane has a namespace of its own, with only loopback in it."""
    if _lane(request.node) != "offline":
        yield
        return
    libc = ctypes.CDLL(None)
    outside = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
    assert libc.unshare(_CLONE_NEWNET) == 0
    lab_module.sh("ip", "link", "set", "lo", "up")
    yield
    assert libc.setns(outside, _CLONE_NEWNET) == 0
    os.close(outside)


@pytest.fixture
def bed(tmp_path, cache, network):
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
    from native import release_prefix  # the oldest Python reads this file too, and cannot import that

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
