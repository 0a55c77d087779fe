"""The main job over SSH."""

import json
import shutil
import subprocess

import pytest

from bed import believed, until
from lab import USER, sh


@pytest.mark.parametrize("user", [USER, pytest.param("root", marks=pytest.mark.thorough)])
def test_load_and_run_on_two_hosts(lab, remote, user):
    lab.inventory(remote.inventory, user=user)
    remote.run("load", "5k")
    remote.run("run", "5k", "--set", "warmup=500")
    load, run = remote.phases()
    assert believed(load) and believed(run), (load["reasons"], run["reasons"])
    assert load["mdb_stat"]["databases"]["Main DB"]["entries"] == run["operations"] == 5000
    assert run["idle_before_s"] > 0 and not run["latency_corrected"]
    assert (
        lab.address("data", "bench") in next(remote.results.glob("phases/*run/client-node/ycsb.properties")).read_text()
    )
    assert lab.on("data", f"stat -c %U /home/{user}/.local/share/ycsb-testbed/lmdb/db/data.mdb").strip() == user
    assert not lab.on("client", f"find /home/{user} -name data.mdb -o -name kvnode")
    assert not lab.on("data", f"find /home/{user}/.cache -name '*.jar' -o -path '*/jobs/*'")


def test_two_clients_split_the_work_and_merge_their_latency(lab, remote):
    lab.inventory(remote.inventory, clients=("client", "second"))
    remote.run("load", "5001", "-p", "fieldlength=100")
    remote.run("run", "4001", "-p", "target=2000")
    load, run = remote.phases()
    assert believed(load) and believed(run), (load["reasons"], run["reasons"])
    assert load["mdb_stat"]["databases"]["Main DB"]["entries"] == load["latency"]["INSERT"]["count"] == 5001
    assert run["operations"] == sum(figures["count"] for figures in run["intended_latency"].values()) == 4001
    assert run["latency_corrected"] and run["threads"] == 8 and run["throughput_ops_s"] < 2100

    log = next(remote.results.glob("phases/*run/second-node/READ.hdr"))
    lines = log.read_text().splitlines(keepends=True)
    lines.remove(max((line for line in lines if "HIST" in line), key=len))  # an interval that is not empty
    log.write_text("".join(lines))
    assert "histogram logs hold" in remote.phases()[1]["reasons"][0]


def test_yaml_inventory_with_ssh_config_and_a_jump_host(lab, remote):
    (remote.folder / "ssh_config").write_text(
        f"Host far\n HostName {lab.address('data')}\n ProxyJump near\nHost near\n HostName {lab.address('client')}\n"
        f"Host *\n User {USER}\n Port 2222\n IdentityFile {lab.folder}/key\n"
        f" UserKnownHostsFile {lab.folder}/known_hosts\n"
    )
    remote.inventory = remote.folder / "hosts.yml"
    remote.inventory.write_text(
        f"all:\n  vars:\n    ansible_ssh_common_args: -F {remote.folder}/ssh_config\n  children:\n"
        "    data:\n      hosts:\n"
        f"        data-node: {{ansible_host: far, testbed_address: {lab.address('data', 'bench')}}}\n"
        "    client:\n      hosts:\n        client-node: {ansible_host: near}\n"
    )
    block = f"prohibit {lab.address('data')}/32"
    remote.finish(remote.spawn("ip", "route", "add", *block.split()))
    try:
        remote.run("load", "1k", "--systems", "lmdb", "--set", "quiet_window_s=0.5")
    finally:
        remote.finish(remote.spawn("ip", "route", "del", *block.split()))
    assert believed(remote.phases()[0])


def test_host_keys_are_verified(lab, remote):
    known = remote.folder / "known_hosts"
    remote.inventory.write_text(remote.inventory.read_text().replace(str(lab.folder / "known_hosts"), str(known)))
    known.write_text("")
    assert "is not known" in remote.refused("load", "1k")
    known.write_text(f"[{lab.address('data')}]:2222 {(lab.folder / 'client/host_key.pub').read_text()}")
    findings = json.loads(remote.run("doctor", "--format", "json", status=1).stdout)["findings"]
    assert findings[0]["status"] == "fail" and "does not match" in findings[0]["found"]


def test_a_limit_that_cannot_be_enforced_is_refused(remote):
    assert "cannot be enforced" in remote.refused("load", "1k", "--memory", "64M")


def test_a_detached_plan_runs_unattended(lab, remote):
    remote.run("load", "16k", "-p", "target=2000", "-p", "fieldlength=100", "--detach")
    until(lambda: lab.state("client")["done"])
    with lab.ycsb_held() as ycsb:
        jobs = {(job["kind"], job["host"]): job["pid"] for job in remote.status()["jobs"]}
        assert lab.on("data", f"cat /proc/{jobs['server', 'data-node']}/comm") == "kvnode\n"
        assert jobs["client", "client-node"] == ycsb
        assert "Queued" in remote.run("run", "1k", "--detach").stderr
    until(lambda: (remote.results / "controller.log").read_text().count("Results:") == 2)
    assert [believed(phase) for phase in remote.phases()] == [True, True]


def test_stop_from_another_terminal(lab, remote):
    controller = remote.start("load", "100k", "-p", "target=2000", "-p", "fieldlength=100")
    until(lambda: lab.state("client")["done"])
    remote.run("stop")
    remote.finish(controller, 1)
    assert "stopped on request" in remote.phases()[0]["reasons"][0]
    assert remote.status()["jobs"] == remote.status()["phases"] == []


@pytest.fixture
def ssh_agent(lab, remote):
    """The socket of an agent that holds the lab's key, after more wrong keys than sshd allows."""
    socket = lab.folder / "agent"
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL) as agent:
        try:
            until(socket.exists)
            wrong_keys = [remote.folder / f"wrong{number}" for number in range(7)]
            for key in wrong_keys:
                sh("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
            sh("env", f"SSH_AUTH_SOCK={socket}", "ssh-add", *wrong_keys, lab.folder / "key")
            yield socket
        finally:
            agent.terminate()


def test_the_live_connection_logs_in_exactly_when_ssh_does(lab, remote, ssh_agent):
    config, locked = remote.folder / "ssh_config", remote.folder / f"locked-{USER}"
    shutil.copy(lab.folder / "key", locked)
    sh("ssh-keygen", "-p", "-N", "a passphrase", "-f", locked)
    shutil.copy(lab.folder / "key.pub", remote.folder / "public.pub")
    remote.inventory.write_text(f"[data]\nfar\n[client]\nfar\n[all:vars]\nansible_ssh_common_args=-F {config}\n")
    common = [
        f"HostName {lab.address('data')}",
        f"User {USER}",
        "Port 2222",
        f"UserKnownHostsFile {lab.folder}/known_hosts",
    ]

    def logs_in(*lines, **environment):
        config.write_text("\n".join([*common, *lines]))
        env = ["env", "-u", "SSH_AUTH_SOCK", *(f"{name}={value}" for name, value in environment.items())]
        by_ssh = remote.spawn(*env, "ssh", "-F", config, "-oBatchMode=yes", "far", "true").wait()
        status = remote.spawn(*env, remote.program, "status", "-i", remote.inventory)
        message = remote.finish(status, 1 if by_ssh else 0).stderr
        assert ("no key was accepted" in message) == bool(by_ssh)
        return not by_ssh

    public, wrong = f"IdentityFile {remote.folder}/public.pub", f"IdentityFile {remote.folder}/wrong0"
    assert logs_in(f"IdentityAgent {ssh_agent}", public, "IdentitiesOnly yes")
    assert logs_in("IdentityAgent $MINE", f"IdentityFile {remote.folder}/locked-%r", MINE=ssh_agent)
    assert logs_in("IdentityAgent SSH_AUTH_SOCK", public, SSH_AUTH_SOCK=ssh_agent)
    assert logs_in(f"IdentityAgent {remote.folder}/absent", f"IdentityFile {lab.folder}/key")
    assert not logs_in("IdentityAgent none", public, SSH_AUTH_SOCK=ssh_agent)
    sh("env", f"SSH_AUTH_SOCK={ssh_agent}", "ssh-add", "-d", *remote.folder.glob("wrong?"))
    assert logs_in(wrong, SSH_AUTH_SOCK=ssh_agent)
    assert not logs_in(wrong, "IdentitiesOnly yes", SSH_AUTH_SOCK=ssh_agent)
