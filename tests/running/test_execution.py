"""The order of a plan, and resuming it. A fake stands for Ansible and the hosts, so nothing is measured."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from plans import planned
from ycsb_testbed.hosts.remote import Unreachable
from ycsb_testbed.model.errors import Failure
from ycsb_testbed.model.manifest import LoadState, read_manifest
from ycsb_testbed.running import carry_out
from ycsb_testbed.running.admit import Admitted

STUDY = "repeats: 2\nexperiments: [{name: e, phases: [{load: 1k}, {run: 1k}]}]"


class FakePlaybook:
    """Collects the started phase, unless it has a fault to raise for it first."""

    def __init__(self, results):
        self.results, self.faults, self.attempts, self.is_closed = results, {}, [], False

    def start(self):
        pass

    def carry_out(self, cancel):
        manifest = read_manifest(self.results)
        for phase in manifest.in_state("started"):
            self.attempts.append(phase.id)
            if faults := self.faults.get(phase.id):
                raise faults.pop(0)
            phase.state = "collected"
        manifest.save(self.results)

    def close(self):
        self.is_closed = True


@pytest.fixture
def plan(tmp_path, monkeypatch):
    (tmp_path / "s.yml").write_text(STUDY)
    manifest = planned(tmp_path / "s.yml", miniature=False, systems=["lmdb"])
    manifest.save(tmp_path)
    playbook, user, loads = FakePlaybook(tmp_path), Mock(), {}
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setattr(carry_out, "PhasesPlaybook", lambda *_: playbook)
    monkeypatch.setattr(carry_out, "to_provide", lambda *_: {})
    monkeypatch.setattr(carry_out, "_RETRY_S", 0)
    node = Mock(**{"agent.status.return_value": {"jobs": []}})

    def run():
        admitted = Admitted(tmp_path, manifest, [node], [], None)
        sound = LoadState("", may_be_whole=True)
        return carry_out.Execution(admitted, user, lambda *args: loads.get(args[2].load, sound), None, None, None).run(
            Mock()
        )

    def phases():
        return read_manifest(tmp_path).phases

    ids = [phase.id for phase in manifest.phases]
    return SimpleNamespace(run=run, playbook=playbook, user=user, loads=loads, ids=ids, phases=phases)


def test_each_phase_is_carried_out_once_and_in_order(plan):
    assert plan.run() and plan.run()
    assert plan.playbook.attempts == plan.ids and len(plan.ids) == 4 and plan.playbook.is_closed


def test_a_lost_connection_is_tried_again_with_one_warning(plan):
    first, second, *rest = plan.ids
    plan.playbook.faults[second] = [Unreachable("lost")] * 2
    assert plan.run()
    assert plan.playbook.attempts == [first, second, second, second, *rest]
    assert plan.user.warn.call_count == 1


def test_resuming_rejoins_the_phase_at_which_it_failed(plan):
    first, second, *rest = plan.ids
    plan.playbook.faults[second] = [Failure("the results disk is full")]
    with pytest.raises(Failure):
        plan.run()
    assert [phase.state for phase in plan.phases()] == ["collected", "started", "planned", "planned"]
    assert plan.playbook.is_closed and plan.run()
    assert plan.playbook.attempts == [first, second, second, *rest]


def test_a_run_skips_a_broken_load_and_checks_a_doubtful_one(plan):
    plan.loads[plan.ids[0]] = LoadState("inserts failed", may_be_whole=False)
    plan.loads[plan.ids[2]] = LoadState("stopped while settling", may_be_whole=True)
    assert plan.run()
    assert [phase.state for phase in plan.phases()] == ["collected", "skipped", "collected", "collected"]
    assert [phase.checks_load for phase in plan.phases()] == [False, False, False, True]
