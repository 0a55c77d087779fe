"""`testbed cloud` against moto on loopback. Nothing here connects to an address that moto invents."""

import getpass
import http.server
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path

import boto3
import pytest
from botocore.config import Config
from typer.testing import CliRunner

from ycsb_testbed import ASSETS
from ycsb_testbed.cli import cloud as cloud_cli
from ycsb_testbed.hosts import cloud
from ycsb_testbed.hosts.cloud_limits import InstanceType, Volume, burst_warning, check_quota, check_volume
from ycsb_testbed.model.errors import Failure, Refusal

REQUIRED = ["--zone", "eu-west-1b", "--ssh-from", "203.0.113.7"]
OWNER = 'Zoë "${file("x")}" {{ 7 * 7 }}'
DEBIAN, CANONICAL = "136693071363", "099720109477"
IMAGES = {
    "ami-0000000000000deb1": (DEBIAN, "debian-12-amd64-20250316-2053", "x86_64"),
    "ami-0000000000000deb2": (DEBIAN, "debian-12-arm64-20250316-2053", "arm64"),
    "ami-0000000000000deb3": (DEBIAN, "debian-12-backports-amd64-20250316-2053", "x86_64"),
    "ami-00000000000000b01": (
        CANONICAL,
        "ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-amd64-server-20250305",
        "x86_64",
    ),
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def invoke(*arguments, answer=""):
    return CliRunner().invoke(cloud_cli.app, list(map(str, arguments)), input=answer, catch_exceptions=False)


def up(folder, *arguments, answer=""):
    return invoke("up", "--dir", folder, "--no-wait", *arguments, answer=answer)


def ansible(command, *arguments, **variables):
    return subprocess.run(
        [sys.executable, "-m", "ansible", command, *map(str, arguments)],
        env=os.environ | {"ANSIBLE_INVENTORY_UNPARSED_FAILED": "1"} | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


def read_inventory(path):
    listed = ansible("inventory", "--list", "-i", path)
    assert listed.returncode == 0, listed.stderr
    return json.loads(listed.stdout, object_hook=lambda value: value.get("__ansible_unsafe", value))


def instances(ec2):
    found = ec2.describe_instances(Filters=[{"Name": "instance-state-name", "Values": ["running", "stopped"]}])
    return {tags(node)["Name"]: node for group in found["Reservations"] for node in group["Instances"]}


def tags(resource):
    return {tag["Key"]: tag["Value"] for tag in resource["Tags"]}


def ours(ec2):
    """Everything tagged as the test-bed's, by kind."""
    tagged = [{"Name": "tag:Project", "Values": ["ycsb-testbed"]}]
    found = {
        "vpcs": ec2.describe_vpcs(Filters=tagged)["Vpcs"],
        "groups": ec2.describe_security_groups(Filters=tagged)["SecurityGroups"],
        "volumes": ec2.describe_volumes(Filters=[{"Name": "size", "Values": ["50"]}])["Volumes"],
        "keys": ec2.describe_key_pairs()["KeyPairs"],
        "nodes": instances(ec2),
    }
    return {kind: resources for kind, resources in found.items() if resources}


@pytest.fixture(autouse=True)
def no_real_aws(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("AWS_", "TF_")):
            monkeypatch.delenv(name)
    for name, value in {
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}",
        "AWS_MAX_ATTEMPTS": "1",
        "CHECKPOINT_DISABLE": "1",
    }.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def tofu(no_real_aws, monkeypatch):
    prefix = os.environ.get("TESTBED_TOFU_ENV")
    if not prefix:
        pytest.skip("needs OpenTofu: export TESTBED_TOFU_ENV=$(.ci/install-tofu)")
    monkeypatch.setenv("PATH", f"{prefix}/bin", prepend=os.pathsep)
    monkeypatch.setenv("TF_CLI_ARGS_init", f"-plugin-dir={prefix}/providers")


@pytest.fixture
def ec2(tofu, tmp_path):
    images = tmp_path / "images.json"
    common = dict.fromkeys(["description", "platform", "sriov", "image_location"], "") | {
        "state": "available",
        "public": True,
        "image_type": "machine",
        "hypervisor": "xen",
        "virtualization_type": "hvm",
        "root_device_type": "ebs",
        "root_device_name": "/dev/sda1",
    }
    images.write_text(
        json.dumps(
            [
                common | {"ami_id": image, "owner_id": owner, "name": name, "architecture": architecture}
                for image, (owner, name, architecture) in IMAGES.items()
            ]
        )
    )
    port = os.environ["AWS_ENDPOINT_URL"].rpartition(":")[2]
    command = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", port]
    log = (tmp_path / "moto.log").open("w")
    with log, subprocess.Popen(command, env=os.environ | {"MOTO_AMIS_PATH": images}, stdout=log, stderr=log) as moto:
        try:
            retries = Config(retries={"max_attempts": 10})
            client = boto3.client("ec2", region_name="eu-west-1", config=retries)
            client.describe_vpcs()
            yield client
        finally:
            moto.terminate()


class FakeQuotas(http.server.BaseHTTPRequestHandler):
    """Service Quotas for a new account. moto knows none of EC2's."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        quota = {"ServiceCode": "ec2", "QuotaCode": "L-1216C47A", "QuotaArn": "arn:quota", "Value": 5.0}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"Quota": quota, "Quotas": [quota]}).encode())


@pytest.fixture
def new_account(ec2, monkeypatch):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), FakeQuotas) as server:
        threading.Thread(target=server.serve_forever).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL_SERVICE_QUOTAS", f"http://127.0.0.1:{server.server_port}")
        yield
        server.shutdown()


def test_nodes_beyond_the_quota_are_refused_first(ec2, new_account, tmp_path):
    with pytest.raises(Refusal, match=r"need 6 vCPUs \(2 for m6i.large \+ 4 for c6i.xlarge\).* is 5\. "):
        up(tmp_path / "cloud", *REQUIRED, "--client-type", "c6i.xlarge", "--yes")
    assert ours(ec2) == {} and not (tmp_path / "cloud" / cloud.SETTINGS).exists()


def test_the_quota_counts_only_standard_types():
    def nodes(*types):
        return [{"instance_type": name, "default_vcpus": 4} for name in types]

    assert check_quota(nodes("m6i.xlarge", "im4gn.xlarge"), 8) is None
    assert check_quota(nodes("m6i.xlarge", "x2gd.xlarge", "inf2.xlarge"), None) is None
    with pytest.raises(Refusal, match="is 0"):
        check_quota(nodes("t3.xlarge"), 0)


def test_nodes_from_up_to_down(ec2, tmp_path, monkeypatch, capfd):
    folder = tmp_path / "my nodes, {{ 7 * 7 }}"
    options = ["--clients", 2, "--client-type", "c6g.large", "--volume-gib", 50, "--volume-iops", 4000]
    result = up(folder, *REQUIRED, *options, "--fstype", "ext4", "--owner", OWNER, "--hours", 3, answer="y\n")
    assert result.stdout == f"{folder / 'inventory.yml'}\n"
    assert "--data-type m6i.large: the disk falls from 125 to 77 MiB/s." in result.stderr
    assert "--data-type m6i.large: the network falls from 12.5 to 0.781 Gbit/s." in result.stderr
    assert "--client-type c6g.large: the network falls" in result.stderr
    assert "from 4,000 to 3,600 IOPS" in result.stderr
    assert re.search("need 6 vCPUs .* quota could not be read", result.stderr)
    plan = capfd.readouterr().err
    assert 'aws_instance.node["client2"] will be created' in plan
    assert re.search(r"iops += 4000", plan)  # moto does not keep this figure.
    subprocess.run(["tofu", "validate"], cwd=folder, check=True)

    made = ours(ec2)
    nodes, (group,), (volume,) = made["nodes"], made["groups"], made["volumes"]
    data = nodes["ycsb-testbed-data1"]
    for resource in (*nodes.values(), group, volume):
        assert tags(resource)["Owner"] == OWNER
        assert round((datetime.fromisoformat(tags(resource)["Expires"]) - datetime.now(UTC)) / timedelta(hours=1)) == 3
    for node in nodes.values():
        assert node["Placement"]["AvailabilityZone"] == "eu-west-1b"
        assert [joined["GroupId"] for joined in node["SecurityGroups"]] == [group["GroupId"]]
    assert {
        (rule["FromPort"], rule["ToPort"]): [source["CidrIp"] for source in rule["IpRanges"]]
        + [source["GroupId"] for source in rule["UserIdGroupPairs"]]
        for rule in group["IpPermissions"]
    } == {(22, 22): ["203.0.113.7/32"], (0, 65535): [group["GroupId"]]}
    assert (volume["Size"], volume["Encrypted"]) == (50, True)
    assert volume["Attachments"][0]["InstanceId"] == data["InstanceId"]

    inventory = read_inventory(folder / "inventory.yml")
    assert (inventory["data"]["hosts"], inventory["client"]["hosts"]) == (["data1"], ["client1", "client2"])
    hosts = inventory["_meta"]["hostvars"]
    for name, host in hosts.items():
        node = nodes[f"ycsb-testbed-{name}"]
        assert (host["ansible_host"], host["testbed_address"]) == (node["PublicIpAddress"], node["PrivateIpAddress"])
        assert (host["ansible_user"], host["ansible_ssh_private_key_file"]) == ("admin", str(folder / "id_ed25519"))
    assert hosts["data1"]["testbed_volume_device"].endswith(volume["VolumeId"].replace("-", ""))
    assert (hosts["data1"]["testbed_volume_fstype"], hosts["data1"]["testbed_workdir"]) == ("ext4", "/mnt/testbed")
    assert hosts["data1"]["testbed_labels"].items() >= {
        ("instance_type", "m6i.large"),
        ("zone", "eu-west-1b"),
        ("image", "ami-0000000000000deb1"),
        ("volume_type", "gp3"),
        ("volume_gib", "50"),
        ("volume_iops", str(volume["Iops"])),
    }
    assert hosts["client2"]["testbed_labels"]["image"] == "ami-0000000000000deb2"
    assert "testbed_volume_device" not in hosts["client1"]

    # A new address for SSH leaves the nodes and the other settings alone.
    up(folder, "--ssh-from", "198.51.100.0/24", "--dry-run")
    plan = capfd.readouterr().err
    assert "198.51.100.0/24" in plan
    assert "0 to add, 1 to change, 0 to destroy" in plan
    with pytest.raises(Refusal, match="Cannot change --clients, --volume-gib"):
        up(folder, "--clients", 1, "--volume-gib", 200, "--yes")

    monkeypatch.setattr("ycsb_testbed.running.status.uncollected", lambda inventory: [])
    invoke("down", "--dir", folder, answer="yes\n")
    assert ours(ec2) == {}
    assert not (folder / "inventory.yml").exists()
    assert not (folder / "id_ed25519").exists()


@pytest.mark.thorough
def test_down_after_a_half_finished_up(ec2, new_account, tmp_path, monkeypatch, capfd):
    folder = tmp_path / "cloud"
    folder.mkdir()
    (folder / cloud.MARKER).touch()
    # The plan accepts the client's subnet, and AWS rejects it once other resources exist.
    subnet = 'subnet_id = each.value == "data" ? aws_subnet.testbed.id : "subnet-00000000"'
    (folder / "broken_override.tf").write_text(f'resource "aws_instance" "node" {{ {subnet} }}\n')
    with pytest.raises(Failure, match=r"(?s)part-way.*testbed cloud down") as failure:
        up(folder, *REQUIRED, "--os", "ubuntu-24.04", "--yes")
    assert failure.value.exit_status == 1
    assert "ami-00000000000000b01" in capfd.readouterr().err
    (node,), (vpc,) = ours(ec2)["nodes"].values(), ours(ec2)["vpcs"]
    billed, _, free = str(failure.value).partition("are free")
    assert f"data1: m6i.large {node['InstanceId']} in eu-west-1b, with 230 GiB" in billed and "client1" not in billed
    assert f"VPC {vpc['VpcId']}" in free

    with monkeypatch.context() as other:
        sts = boto3.client("sts", region_name="eu-west-1")
        role = sts.assume_role(RoleArn="arn:aws:iam::111111111111:role/other", RoleSessionName="other")
        other.setenv("AWS_ACCESS_KEY_ID", role["Credentials"]["AccessKeyId"])
        with pytest.raises(Refusal, match="could not make a plan"):
            invoke("down", "--dir", folder, "--yes")
        assert "account ID not allowed" in capfd.readouterr().err

    invoke("down", "--dir", folder, "--yes")
    assert ours(ec2) == {}


def test_nothing_is_applied_without_a_yes(tmp_path, monkeypatch):
    (tmp_path / "tofu").write_text('#!/bin/sh\necho "$1" >> "$0.log"\n')
    (tmp_path / "tofu").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(cloud, "review_plan", lambda *_: [])  # the fake saves no plan
    folder = tmp_path / "cloud"
    for answer in ("", "\n", "no\n"):
        with pytest.raises(Refusal, match="--yes"):
            up(folder, *REQUIRED, answer=answer)
    assert not (folder / cloud.SETTINGS).exists()
    (folder / cloud.SETTINGS).write_text('{"zone": "eu-west-1b"}')
    with pytest.raises(Refusal, match="--yes"):
        invoke("down", "--dir", folder)
    invoke("down", "--dir", folder, "--yes", "--dry-run")
    assert set((tmp_path / "tofu.log").read_text().split()) == {"init", "plan"}


@pytest.mark.parametrize("reachable", [True, False])
def test_down_protects_results_unless_forced(tmp_path, monkeypatch, reachable):
    def uncollected(inventory):
        assert inventory == tmp_path / "inventory.yml"
        if not reachable:
            raise Failure("data1 does not answer.")
        return ["data1 holds the load of lmdb."]

    monkeypatch.setattr("ycsb_testbed.running.status.uncollected", uncollected)
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / cloud.SETTINGS).write_text('{"zone": "eu-west-1b"}')
    (tmp_path / "inventory.yml").touch()
    with pytest.raises(Refusal, match=r"(?s)data1 .*--force"):
        invoke("down", "--dir", tmp_path, "--yes")
    with pytest.raises(Refusal, match="Install OpenTofu"):
        invoke("down", "--dir", tmp_path, "--yes", "--force")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--zone", "eu-west-1b"], "Give --ssh-from"),
        (["--ssh-from", "203.0.113.7"], "Give --zone"),
        ([*REQUIRED, "--zone", "eu-west-1"], "Give --zone"),
        ([*REQUIRED, "--ssh-from", "0.0.0.0/0"], "everyone"),
        ([*REQUIRED, "--ssh-from", "203.0.113.7/8"], "host bits"),
        ([*REQUIRED, "--ssh-from", "home"], "IPv4"),
        ([*REQUIRED, "--volume-type", "io2"], "needs --volume-iops"),
        ([*REQUIRED, "--volume-type", "st1", "--volume-iops", "500"], "not st1"),
        ([*REQUIRED, "--volume-type", "sc1", "--volume-mibps", "200"], "not sc1"),
        ([*REQUIRED, "--volume-type", "st1", "--volume-gib", "100"], "125 or more"),
        ([*REQUIRED, "--volume-mibps", "751"], "0.25 MiB/s for each IOPS.*--volume-iops 3004 or"),
        ([*REQUIRED, "--volume-mibps", "2001", "--volume-iops", "9000"], "2000 or less"),
        ([*REQUIRED, "--volume-iops", "2999"], "3000 or more"),
        ([*REQUIRED, "--volume-iops", "4001", "--volume-gib", "8"], "--volume-gib 9 or more"),
        ([*REQUIRED, "--volume-type", "io2", "--volume-iops", "200001"], "--volume-gib 201 or"),
        ([*REQUIRED, "--volume-type", "sc1", "--volume-gib", "16385"], "16384 or less"),
        ([*REQUIRED, "--owner", "x" * 257], "256"),
    ],
)
def test_up_refuses_bad_options_before_writing(tmp_path, arguments, message):
    with pytest.raises(Refusal, match=message):
        up(tmp_path / "cloud", *arguments)
    assert not any(tmp_path.iterdir())


def test_volumes_at_the_limits_are_allowed():
    check_volume(Volume("gp3", 1, 3000, 750))
    check_volume(Volume("gp3", 160, 80_000, 2000))
    check_volume(Volume("io2", 4, 4000, None))
    with pytest.raises(Refusal, match="--volume-gib 4 or more"):
        check_volume(Volume("io2", 3, 100, None))


def test_only_a_speed_that_can_fall_is_warned_of():
    steady = InstanceType(
        instance_type="m6i.8xlarge",
        burstable_performance_supported=False,
        network_cards=[{"baseline_bandwidth": 12.5, "peak_bandwidth": 12.5}],
        ebs_performance_baseline_throughput=1250,
        ebs_performance_maximum_throughput=1250,
        ebs_performance_baseline_iops=40_000,
        ebs_performance_maximum_iops=40_000,
    )
    gp3, fast = Volume("gp3", 200, None, None), Volume("io2", 200, 100_000, None)
    assert burst_warning(steady, steady, fast) is None
    smaller = steady | {"ebs_performance_baseline_iops": 20_000}
    assert burst_warning(smaller, steady, gp3) is None
    assert "from 40,000 to 20,000 IOPS" in burst_warning(smaller, steady, fast)
    assert "from 250 to 40 MiB/s" in burst_warning(steady, steady, Volume("st1", 1024, None, None))
    credits = steady | {"burstable_performance_supported": True}
    assert "--client-type m6i.8xlarge: the CPU" in burst_warning(steady, credits, gp3)


def test_unsuitable_folders_are_left_alone(tmp_path):
    (tmp_path / "main.tf").write_text("mine")
    with pytest.raises(Refusal, match="holds other files"):
        up(tmp_path, *REQUIRED)
    with pytest.raises(Refusal, match="meaning in paths"):
        up(tmp_path / "100%h", *REQUIRED)
    with pytest.raises(Refusal, match="records no nodes"):
        invoke("down", "--dir", tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("main.tf", "mine")]


@pytest.mark.skipif(os.geteuid() != 0 or not Path("/usr/sbin/sshd").exists(), reason="needs root and sshd")
@pytest.mark.slow
def test_the_written_inventory_logs_in_and_records_the_host_key(tmp_path, monkeypatch):
    folder = tmp_path / "my nodes, {{ 7 * 7 }}"
    folder.mkdir()
    for key in (folder / cloud.KEY, tmp_path / "host"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    port = free_port()
    (tmp_path / "sshd_config").write_text(
        f'ListenAddress 127.0.0.1:{port}\nHostKey {tmp_path}/host\nAuthorizedKeysFile "{folder}/{cloud.KEY}.pub"\n'
        f"StrictModes no\nPidFile none\nSetEnv HOME={tmp_path}\nSubsystem sftp internal-sftp\n"
    )
    host = {"ansible_host": "127.0.0.1", "ansible_port": port, "ansible_user": getpass.getuser()}
    inventory = cloud.write_inventory(folder, {"data": {"hosts": {"data1": host}}})
    monkeypatch.setenv("ANSIBLE_SSH_ARGS", "-o ControlMaster=no")
    monkeypatch.setenv("ANSIBLE_PIPELINING", "1")
    Path("/run/sshd").mkdir(exist_ok=True)
    with subprocess.Popen(["/usr/sbin/sshd", "-D", "-e", "-f", tmp_path / "sshd_config"]) as sshd:
        try:
            cloud.wait_for_boot(inventory)
        finally:
            sshd.terminate()
    assert (tmp_path / "host.pub").read_text().split()[1] in (folder / "known_hosts").read_text()

    (folder / "group_vars").mkdir()
    (folder / "group_vars/all.yml").write_text("first_boot_timeout: 1\n")
    with pytest.raises(Failure, match=r"(?s)data1.*cost money.*--ssh-from"):
        cloud.wait_for_boot(inventory)


@pytest.mark.slow
def test_first_boot_waits_only_where_cloud_init_runs(tmp_path):
    hosts = {"absent": "sleep 60", "degraded": "exit 2", "stuck": "sleep 60"}
    plays = []
    for name, behaviour in hosts.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "cloud-init").write_text(f'#!/bin/sh\necho "$@" > "$0.called"\n{behaviour}\n')
        (tmp_path / name / "cloud-init").chmod(0o755)
        if name != "absent":
            (tmp_path / name / "status.json").touch()
        role = {"first_boot_timeout": 2, "first_boot_cloud_init_status": f"{tmp_path}/{name}/status.json"}
        path = {"PATH": f"{tmp_path}/{name}:/usr/bin:/bin"}
        plays.append({"hosts": name, "gather_facts": False, "environment": path, "vars": role, "roles": ["first_boot"]})
    (tmp_path / "play.json").write_text(json.dumps(plays))
    arguments = ["-i", ",".join(hosts), "-c", "local", "-e", f"ansible_python_interpreter={sys.executable}"]
    played = ansible("playbook", *arguments, tmp_path / "play.json", ANSIBLE_ROLES_PATH=ASSETS / "ansible/roles")
    assert [line.split()[0] for line in played.stdout.splitlines() if "failed=1" in line] == ["stuck"], played.stdout
    assert not (tmp_path / "absent/cloud-init.called").exists()
    assert (tmp_path / "degraded/cloud-init.called").read_text() == "status --wait\n"


def test_other_clouds_by_output_and_by_script(tofu, tmp_path):
    module = Path(shutil.copytree(cloud.MODULE / "other", tmp_path / "module"))
    script = module / "tofu_inventory.py"
    assert "Run `tofu apply`" in subprocess.run([script, "--list"], capture_output=True, text=True).stderr

    node = {"public_ip": "127.0.0.1", "private_ip": "127.0.0.2", "size": "{{ 7 * 7 }}"}
    variables = {"data_node": node | {"device": "/dev/disk/by-id/example"}, "client_nodes": [node, node]}
    (module / "terraform.tfvars.json").write_text(json.dumps(variables))
    subprocess.run(["tofu", "apply", "-auto-approve"], cwd=module, check=True)
    static = tmp_path / "inventory.json"
    static.write_bytes(subprocess.check_output(["tofu", "output", "-json", "inventory"], cwd=module))

    inventory = read_inventory(static)
    assert inventory["client"]["hosts"] == ["client1", "client2"]
    data = inventory["_meta"]["hostvars"]["data1"]
    assert (data["testbed_address"], data["ansible_user"]) == ("127.0.0.2", "debian")
    assert read_inventory(script)["_meta"]["hostvars"] == inventory["_meta"]["hostvars"]
    shown = ansible("adhoc", "data", "-i", script, "-c", "local", "-m", "debug", "-a", "var=testbed_labels")
    assert '"instance_type": "{{ 7 * 7 }}"' in shown.stdout
