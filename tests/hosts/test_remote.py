"""The live connection to an agent."""

import os

import pytest

from bed import until
from ycsb_testbed.collect import host_lock
from ycsb_testbed.collect.facts import sha256
from ycsb_testbed.hosts.inventory import Host
from ycsb_testbed.hosts.remote import nodes_of
from ycsb_testbed.hosts.transfer import fetch_file
from ycsb_testbed.model.errors import Failure


def test_a_lock_lasts_as_long_as_its_owner():
    with nodes_of([Host("here", True, True, {"ansible_connection": "local"})] * 2) as (first, second):
        first.agent.claim(experiment="first")
        with pytest.raises(Failure, match="experiment first is using this host"):
            second.agent.claim(experiment="second")
        os.kill(dict(host_lock.holders())["first"], 9)
        until(lambda: not host_lock.holders())
        second.agent.claim(experiment="second")
        assert [name for name, _ in host_lock.holders()] == ["second"]


def test_a_transfer_goes_on_from_where_it_was_and_is_checked(tmp_path):
    source, target = tmp_path / "source", tmp_path / "target"
    source.write_bytes(b"0123456789")
    with nodes_of([Host("here", True, True, {"ansible_connection": "local"})]) as (node,):
        target.write_bytes(b"01x")
        checksum = sha256(source)
        fetch_file(node, str(source), target, 10, checksum)
        assert target.read_bytes() == b"0123456789"
        target.write_bytes(b"01234")
        source.write_bytes(b"xxxxx56789")  # so only a transfer that resumes can add up
        fetch_file(node, str(source), target, 10, checksum)
        target.unlink()
        with pytest.raises(Failure, match="checksum"):
            fetch_file(node, str(source), target, 10, checksum)
