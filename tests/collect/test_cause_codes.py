"""Why a phase was cut short: the code, and the host on which the cause arose."""

import socket
import subprocess
import threading

import pytest

from bed import until
from ycsb_testbed.collect import procfs
from ycsb_testbed.collect.alarm import Alarm
from ycsb_testbed.collect.calls import Agent
from ycsb_testbed.collect.errors import Cause, Problem, was_stopped
from ycsb_testbed.collect.jobs import Job
from ycsb_testbed.collect.link import Link
from ycsb_testbed.collect.storage import write_json


@pytest.fixture
def links():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        settings = {"control_port": probe.getsockname()[1], "ready_timeout_s": 30, "link_timeout_s": 30}
    spec = {"id": "x", "secret": "s", "hosts": ["hub", "a", "b"], "hub_address": "127.0.0.1", "settings": settings}
    links = {host: Link({**spec, "host": host}, Alarm()) for host in spec["hosts"]}
    joining = [threading.Thread(target=link.join) for link in links.values()]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, joining))
    return links


def recorded(link):
    record = {}
    until(lambda: link.alarm.cause, 10).write_into(record, link.host)
    return record["cause"], record["cause_code"], record["cause_host"]


@pytest.mark.parametrize("sentence", ["the server exited", "b: a sentence that begins like a host's"])
def test_every_host_records_the_code_and_where_the_cause_arose(links, sentence):
    links["a"].alarm.ring(Cause(sentence, "system-failed"))
    assert recorded(links["a"]) == (sentence, "system-failed", "a")
    assert recorded(links["hub"]) == recorded(links["b"]) == (f"a: {sentence}", "system-failed", "a")
    with pytest.raises(Problem) as raised:
        links["b"].barrier()
    assert raised.value.code == "system-failed"


def test_a_lost_peer_is_the_cause_on_the_host_that_noticed(links):
    links["a"]._peers["hub"].connection.shutdown(socket.SHUT_RDWR)
    assert recorded(links["b"])[1:] == recorded(links["hub"])[1:] == ("peer-lost", "hub")


def test_the_alarm_of_an_earlier_release_is_heard(links):
    links["a"]._broadcast(alarm="a: the server exited")
    assert recorded(links["b"]) == ("a: the server exited", "other", "a")


@pytest.mark.parametrize(
    ("record", "stopped"),
    [
        ({"cause": "reworded", "cause_code": "stopped"}, True),
        ({"cause": "the server logged: stopped on request", "cause_code": "system-failed"}, False),
        ({"cause": None, "cause_code": None}, False),
        ({"cause": "data: stopped on request"}, True),
        ({"cause": "the agent was killed"}, False),
        ({"cause": None}, False),
    ],
)
def test_only_a_record_without_a_code_is_told_by_its_sentence(record, stopped):
    assert was_stopped(record) == stopped


def test_a_dead_agent_gets_a_record_with_its_code(tmp_path):
    job = Job(tmp_path)
    job.out.mkdir()
    write_json(tmp_path / "spec.json", {"host": "data"})
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as agent:
        write_json(tmp_path / "agent.json", procfs.identity(agent.pid))
    job.finish_if_dead()
    assert (job.record()["cause_code"], job.record()["cause_host"]) == ("agent-died", "data")


def test_a_busy_port_is_told_from_an_address_that_is_not_ours():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert Agent().port_problem(address="127.0.0.1", port=taken.getsockname()[1])["is_busy"]
    assert not Agent().port_problem(address="192.0.2.1", port=1234)["is_busy"]
