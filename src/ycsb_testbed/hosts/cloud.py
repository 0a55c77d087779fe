"""Creates and destroys nodes on AWS with OpenTofu, and writes their inventory."""

import contextlib
import ipaddress
import json
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from os import environ
from pathlib import Path
from typing import Any

from ycsb_testbed import ASSETS
from ycsb_testbed.hosts.cloud_limits import (
    InstanceType,
    Volume,
    burst_warning,
    check_quota,
    check_volume,
)
from ycsb_testbed.model.errors import Failure, Refusal

MODULE = ASSETS / "inventory/cloud"
INVENTORY = "inventory.yml"
KEY = "id_ed25519"
KNOWN_HOSTS = "known_hosts"
PLAN = "next.tfplan"
PROPOSED = "next.tfvars.json"
# Exists from just before the first resource is created until the last is destroyed.
SETTINGS = "settings.tfvars.json"
# Marks a folder as one whose files `up` may overwrite.
MARKER = ".ycsb-testbed"
# Changing one of these could replace or restart a node that holds results.
FIXED = (
    "zone",
    "os",
    "data_type",
    "client_type",
    "clients",
    "volume_type",
    "volume_gib",
    "volume_iops",
    "volume_mibps",
    "fstype",
)
_QUOTA = "aws_servicequotas_service_quota"
_FREE = {
    "aws_vpc": "VPC",
    "aws_subnet": "subnet",
    "aws_internet_gateway": "gateway",
    "aws_security_group": "security group",
    "aws_key_pair": "key pair",
}


@dataclass
class Settings:
    """The variables of the OpenTofu module. The options of `up` are named after them."""

    zone: str
    os: str
    data_type: str
    client_type: str
    clients: int
    volume_type: str
    volume_gib: int
    volume_iops: int | None
    volume_mibps: int | None
    fstype: str
    ssh_from: list[str]
    owner: str
    expires: str
    public_key: str = ""
    account: str | None = None

    @property
    def volume(self) -> Volume:
        return Volume(self.volume_type, self.volume_gib, self.volume_iops, self.volume_mibps)

    def write(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)))


def saved_settings(folder: Path) -> Settings | None:
    path = folder / SETTINGS
    return Settings(**json.loads(path.read_text())) if path.exists() else None


def plan_creation(folder: Path, settings: Settings) -> None:
    """Fills in the settings' key, and has OpenTofu show and save its plan."""
    _check(settings)
    _prepare(folder, fresh=not (folder / SETTINGS).exists())
    settings.public_key = (folder / f"{KEY}.pub").read_text().strip()
    settings.write(folder / PROPOSED)
    _plan(folder, PROPOSED)


def review_plan(folder: Path, settings: Settings) -> list[str]:
    """Refuses nodes that the account may not run, and returns warnings, from what AWS said."""
    plan = _shown(folder, PLAN)
    known = _resources(plan["prior_state"])
    types: dict[str, InstanceType] = {
        each["index"]: each["values"] for each in known if each["type"] == "aws_ec2_instance_type"
    }
    warnings = [burst_warning(types["data"], types["client"], settings.volume)]
    changes = [each for each in plan["resource_changes"] if each["type"] == "aws_instance"]
    if any("create" in each["change"]["actions"] for each in changes):
        quota = next((each["values"]["value"] for each in known if each["type"] == _QUOTA), None)
        nodes = [types["data"], *[types["client"]] * settings.clients]
        warnings.append(check_quota(nodes, quota))
    return [warning for warning in warnings if warning]


def create(folder: Path, settings: Settings) -> Path:
    """Applies the saved plan, and returns the inventory."""
    settings.write(folder / SETTINGS)
    finished = _tofu(folder, "apply", PLAN)
    outputs = _outputs(folder)
    settings.account = outputs.get("account")
    settings.write(folder / SETTINGS)
    if not finished:
        raise Failure(
            f"OpenTofu stopped part-way, for the reason above.\n{what_exists(folder)}\n"
            f"To continue instead, run `{_command('up', folder)}`."
        )
    return write_inventory(folder, outputs["inventory"])


def what_exists(folder: Path) -> str:
    """As OpenTofu has recorded it, with the way to remove it."""
    made = [each for each in _resources(_shown(folder)) if each["mode"] == "managed"]
    nodes = [_node_words(each) for each in made if each["type"] == "aws_instance"]
    free = [
        f"{_FREE[each['type']]} {each['values']['id']}" for each in made if each["type"] in _FREE
    ]
    lines = ["These exist at AWS, and cost money:", *nodes] if nodes else ["No node exists."]
    if free:
        lines.append(f"These exist, and are free: {', '.join(free)}.")
    return "\n".join([*lines, f"Remove it all with `{_command('down', folder)}`."])


def _node_words(resource: Mapping[str, Any]) -> str:
    node = resource["values"]
    disks = [*(node.get("root_block_device") or []), *(node.get("ebs_block_device") or [])]
    gib = sum(disk.get("volume_size") or 0 for disk in disks)
    what = f"{node['instance_type']} {node['id']} in {node['availability_zone']}"
    return f"  {resource['index']}: {what}, with {gib} GiB of volumes"


def plan_destruction(folder: Path) -> None:
    _plan(folder, SETTINGS, "-destroy")


def destroy(folder: Path) -> None:
    # The nodes stop answering from here on, so a second attempt must not try to ask them.
    (folder / INVENTORY).unlink(missing_ok=True)
    if not _tofu(folder, "apply", PLAN):
        again = _command("down", folder)
        raise Failure(f"OpenTofu stopped part-way, and the rest costs money. Run `{again}` again.")
    for name in (SETTINGS, PROPOSED, PLAN, KNOWN_HOSTS, KEY, f"{KEY}.pub"):
        (folder / name).unlink(missing_ok=True)


def write_inventory(folder: Path, groups: Mapping[str, object]) -> Path:
    """Adds the folder's SSH settings to the module's output."""
    import yaml

    # ssh splits this option at spaces, after the shell-like splitting of the whole line.
    known_hosts = f'UserKnownHostsFile="{folder / KNOWN_HOSTS}"'
    options = [known_hosts, "StrictHostKeyChecking=accept-new", "IdentitiesOnly=yes"]
    ssh = {
        "ansible_ssh_private_key_file": str(folder / KEY),
        "ansible_ssh_common_args": " ".join(f"-o {shlex.quote(option)}" for option in options),
    }
    inventory = folder / INVENTORY
    inventory.write_text(
        "# `testbed cloud up` overwrites this file. "
        "Put your own settings in group_vars/ beside it.\n"
        "--- !unsafe\n"  # keeps Ansible from templating any value
        + yaml.safe_dump({"all": {"vars": ssh}, **groups}, width=1000)
    )
    return inventory


def wait_for_boot(inventory: Path) -> None:
    role = ["--module-name", "include_role", "--args", "name=first_boot"]
    waited = subprocess.run(
        [sys.executable, "-m", "ansible", "adhoc", "all", "--inventory", inventory, *role],
        env=environ | {"ANSIBLE_ROLES_PATH": str(ASSETS / "ansible/roles")},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if waited.returncode:
        again = _command("up", inventory.parent)
        raise Failure(
            f"{waited.stdout}{waited.stderr}"
            "The nodes exist and cost money, but not all of them answer. "
            f"If your address is outside --ssh-from, run `{again} --ssh-from ADDRESS`. "
            f"To remove them, run `{_command('down', inventory.parent)} --force`."
        )


def _command(name: str, folder: Path) -> str:
    return f"testbed cloud {name} --dir {shlex.quote(str(folder))}"


def ssh_range(text: str) -> str:
    try:
        network = ipaddress.IPv4Network(text)
    except ValueError as error:
        rule = "--ssh-from takes an IPv4 address or range, such as 203.0.113.0/24"
        raise Refusal(f"{rule}: {error}.") from error
    if network.prefixlen == 0:
        remedy = "Give your own address or range."
        raise Refusal(f"--ssh-from {text} would open SSH to everyone. {remedy}")
    return str(network)


def _check(settings: Settings) -> None:
    """Refuses what AWS would reject only after half of the resources exist."""
    if not re.fullmatch(r"[a-z]+(-[a-z]+)+-\d+[a-z]", settings.zone):
        raise Refusal("Give --zone, an availability zone such as eu-west-1a.")
    if not settings.ssh_from:
        meaning = "the public address or range you connect from"
        raise Refusal(f"Give --ssh-from, {meaning}, such as 203.0.113.7.")
    if len(settings.owner) > 256:
        raise Refusal("--owner is longer than the 256 characters that a tag holds.")
    check_volume(settings.volume)


def _prepare(folder: Path, fresh: bool) -> None:
    remedy = "Choose another --dir."
    if re.search(r'[%$"\\]', str(folder)):
        cause = f'ssh gives %, $, " and \\ a meaning in paths, and {folder} has one.'
        raise Refusal(f"{cause} {remedy}")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (folder / MARKER).exists() and any(folder.iterdir()):
            raise Refusal(f"{folder} holds other files. Name a new or empty folder with --dir.")
        (folder / MARKER).touch()
    except OSError as error:
        raise Refusal(f"Cannot write to {folder}: {error.strerror}. {remedy}") from error
    # Nodes keep the module that made them, so that an upgrade cannot replace or strand them.
    if fresh:
        for source in MODULE.glob("*.tf"):
            shutil.copyfile(source, folder / source.name)
    if not (folder / KEY).exists():
        if not fresh:
            down = _command("down", folder)
            raise Refusal(f"The nodes' only key, {folder / KEY}, is gone. Run `{down} --force`.")
        keygen = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "testbed"]
        subprocess.run([*keygen, "-f", folder / KEY], check=True)


def _plan(folder: Path, variables_file: str, *options: str) -> None:
    arguments = [f"-var-file={variables_file}", f"-out={PLAN}", *options]
    if not (_tofu(folder, "init") and _tofu(folder, "plan", *arguments)):
        cause = "OpenTofu could not make a plan, for the reason above."
        raise Refusal(f"{cause} Nothing has changed at AWS.")


def _tofu(folder: Path, command: str, *arguments: str) -> bool:
    """Runs OpenTofu with its output on stderr, and says whether it succeeded."""
    if not shutil.which("tofu"):
        raise Refusal("`tofu` is not on the PATH. Install OpenTofu 1.6 or newer.")
    colour = [] if sys.stderr.isatty() else ["-no-color"]
    line = ["tofu", command, "-input=false", *colour, *arguments]
    env = environ | {"TF_IN_AUTOMATION": "1"}
    with subprocess.Popen(line, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=2) as tofu:
        while tofu.returncode is None:
            # Ctrl-C reaches OpenTofu too. It needs time to record what it has created, which
            # subprocess.run denies it.
            with contextlib.suppress(KeyboardInterrupt):
                tofu.wait()
    return tofu.returncode == 0


def _outputs(folder: Path) -> dict[str, Any]:
    outputs = json.loads(subprocess.check_output(["tofu", "output", "-json"], cwd=folder))
    return {name: output["value"] for name, output in outputs.items()}


def _shown(folder: Path, *plan: str) -> Any:
    """The state, or a saved plan."""
    return json.loads(subprocess.check_output(["tofu", "show", "-json", *plan], cwd=folder))


def _resources(state: Mapping[str, Any]) -> list[Any]:
    return list(state.get("values", {}).get("root_module", {}).get("resources", []))
