"""Creates and destroys nodes on AWS with OpenTofu, and writes their inventory."""

import contextlib
import getpass
import ipaddress
import json
import re
import shlex
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from os import environ
from pathlib import Path
from typing import Annotated, Any

import typer

from ycsb_testbed import ASSETS
from ycsb_testbed.errors import Failure, Refusal

app = typer.Typer(help="Create and destroy nodes on AWS.", no_args_is_help=True)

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


class Image(StrEnum):
    debian = "debian-12"
    ubuntu = "ubuntu-24.04"


class VolumeType(StrEnum):
    gp3 = "gp3"
    io2 = "io2"
    st1 = "st1"
    sc1 = "sc1"


class FileSystem(StrEnum):
    xfs = "xfs"
    ext4 = "ext4"


Folder = Annotated[Path, typer.Option("--dir", file_okay=False, help="Holds the state, SSH key and inventory.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the plan and stop.")]


@app.command()
def up(
    context: typer.Context,
    zone: Annotated[str | None, typer.Option(help="Such as eu-west-1a. Required the first time.")] = None,
    ssh_from: Annotated[
        list[str] | None,
        typer.Option(metavar="RANGE", help="IPv4 address or range that may use SSH. Required the first time."),
    ] = None,
    data_type: Annotated[str, typer.Option(help="Instance type of the data node.")] = "m6i.large",
    client_type: Annotated[str, typer.Option(help="Instance type of the client nodes.")] = "c6i.xlarge",
    clients: Annotated[int, typer.Option(min=1, max=64, help="Number of client nodes.")] = 1,
    os: Annotated[Image, typer.Option(help="Operating system of all nodes.")] = Image.debian,
    volume_type: Annotated[VolumeType, typer.Option(help="st1 and sc1 are spinning disks.")] = VolumeType.gp3,
    volume_gib: Annotated[int, typer.Option(min=1, help="Size of the data volume.")] = 200,
    volume_iops: Annotated[int | None, typer.Option(min=100, help="For gp3; required for io2.")] = None,
    volume_mibps: Annotated[int | None, typer.Option(min=125, help="Throughput, for gp3.")] = None,
    fstype: Annotated[FileSystem, typer.Option(help="File system of the data volume.")] = FileSystem.xfs,
    owner: Annotated[str | None, typer.Option(show_default="your login name", help="Sets the Owner tag.")] = None,
    hours: Annotated[int, typer.Option(min=1, max=8760, help="Sets the Expires tag, which stops nothing.")] = 24,
    wait: Annotated[bool, typer.Option(help="Wait until the nodes answer SSH and have booted.")] = True,
    folder: Folder = Path("cloud"),
    yes: Yes = False,
    dry_run: DryRun = False,
) -> None:
    """Create a data node and client nodes, and print the path of their inventory. Run it again to continue."""
    folder = folder.resolve()
    saved = _saved_settings(folder)
    # The options are named after the module's variables. One that is not typed keeps its earlier value.
    typed = {name for name in context.params if getattr(context.get_parameter_source(name), "name", "") != "DEFAULT"}
    settings = saved | {name: context.params[name] for name in FIXED if name in typed or not saved}
    settings["ssh_from"] = sorted({_ssh_range(text) for text in ssh_from or saved.get("ssh_from", [])})
    settings["owner"] = owner or saved.get("owner") or getpass.getuser()
    if "hours" in typed or not saved:
        settings["expires"] = f"{datetime.now(UTC) + timedelta(hours=hours):%Y-%m-%dT%H:%M:%SZ}"
    _check(settings, saved)

    _prepare(folder, fresh=not saved)
    settings["public_key"] = (folder / f"{KEY}.pub").read_text().strip()
    _plan(folder, settings)
    if dry_run:
        return
    _confirm("Go ahead? AWS charges for the nodes until `testbed cloud down`.", yes)
    (folder / SETTINGS).write_text(json.dumps(settings))
    finished = _tofu(folder, "apply", PLAN)
    outputs = _outputs(folder)
    (folder / SETTINGS).write_text(json.dumps(settings | {"account": outputs.get("account")}))
    if not finished:
        raise Failure(
            "OpenTofu stopped part-way, and what it created costs money. "
            f"Continue with `{_command('up', folder)}`, or remove it with `{_command('down', folder)}`."
        )
    inventory = write_inventory(folder, outputs["inventory"])
    if wait:
        wait_for_boot(inventory)
    typer.echo(inventory)


@app.command()
def down(
    folder: Folder = Path("cloud"),
    force: Annotated[bool, typer.Option("--force", help="Do not look for uncollected results.")] = False,
    yes: Yes = False,
    dry_run: DryRun = False,
) -> None:
    """Destroy all that `up` created, the data volume included."""
    folder = folder.resolve()
    settings = _saved_settings(folder)
    if not settings:
        raise Refusal(f"{folder} records no nodes. If `up` used another folder, name it with --dir.")
    if not force and (folder / INVENTORY).exists():
        _require_collected(folder / INVENTORY)
    _plan(folder, settings, "-destroy")
    if dry_run:
        return
    _confirm("Destroy the nodes and the data on them?", yes)
    # The nodes stop answering from here on, so a second attempt must not try to ask them.
    (folder / INVENTORY).unlink(missing_ok=True)
    if not _tofu(folder, "apply", PLAN):
        raise Failure(f"OpenTofu stopped part-way, and the rest costs money. Run `{_command('down', folder)}` again.")
    for name in (SETTINGS, PROPOSED, PLAN, KNOWN_HOSTS, KEY, f"{KEY}.pub"):
        (folder / name).unlink(missing_ok=True)


def write_inventory(folder: Path, groups: dict[str, Any]) -> Path:
    """Adds the folder's SSH settings to the module's output. The tag keeps Ansible from templating any value."""
    import yaml

    # ssh splits this option at spaces, after the shell-like splitting of the whole line.
    known_hosts = f'UserKnownHostsFile="{folder / KNOWN_HOSTS}"'
    options = ["-o", known_hosts, "-o", "StrictHostKeyChecking=accept-new", "-o", "IdentitiesOnly=yes"]
    ssh = {"ansible_ssh_private_key_file": str(folder / KEY), "ansible_ssh_common_args": shlex.join(options)}
    inventory = folder / INVENTORY
    inventory.write_text(
        "# `testbed cloud up` overwrites this file. Put your own settings in group_vars/ beside it.\n--- !unsafe\n"
        + yaml.safe_dump({"all": {"vars": ssh}} | groups, width=1000)
    )
    return inventory


def wait_for_boot(inventory: Path) -> None:
    typer.echo("Waiting for the nodes to boot.", err=True)
    role = ["--module-name", "include_role", "--args", "name=first_boot"]
    waited = subprocess.run(
        [sys.executable, "-m", "ansible", "adhoc", "all", "--inventory", inventory, *role],
        env=environ | {"ANSIBLE_ROLES_PATH": str(ASSETS / "ansible/roles")},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if waited.returncode:
        raise Failure(
            f"{waited.stdout}{waited.stderr}The nodes exist and cost money, but not all of them answer. "
            f"If your address is outside --ssh-from, run `{_command('up', inventory.parent)} --ssh-from ADDRESS`."
        )


def _command(name: str, folder: Path) -> str:
    return f"testbed cloud {name} --dir {shlex.quote(str(folder))}"


def _saved_settings(folder: Path) -> dict[str, Any]:
    path = folder / SETTINGS
    return json.loads(path.read_text()) if path.exists() else {}


def _ssh_range(text: str) -> str:
    try:
        network = ipaddress.IPv4Network(text)
    except ValueError as error:
        raise Refusal(f"--ssh-from takes an IPv4 address or range, such as 203.0.113.0/24: {error}.") from error
    if network.prefixlen == 0:
        raise Refusal(f"--ssh-from {text} would open SSH to everyone. Give your own address or range.")
    return str(network)


def _check(settings: dict[str, Any], saved: dict[str, Any]) -> None:
    """Refuses what AWS would reject only after half of the resources exist."""
    if changed := [f"--{name.replace('_', '-')}" for name in FIXED if saved and settings[name] != saved[name]]:
        raise Refusal(
            f"Cannot change {', '.join(changed)} while the nodes exist. "
            "Run `testbed cloud down` first, or give a second set of nodes its own --dir."
        )
    if not re.fullmatch(r"[a-z]+(-[a-z]+)+-\d+[a-z]", settings["zone"] or ""):
        raise Refusal("Give --zone, an availability zone such as eu-west-1a.")
    if not settings["ssh_from"]:
        raise Refusal("Give --ssh-from, the public address or range you connect from, such as 203.0.113.7.")
    if len(settings["owner"]) > 256:
        raise Refusal("--owner is longer than the 256 characters that a tag holds.")
    kind = settings["volume_type"]
    if kind == "io2" and not settings["volume_iops"]:
        raise Refusal("An io2 volume needs --volume-iops.")
    if kind not in ("gp3", "io2") and settings["volume_iops"]:
        raise Refusal(f"--volume-iops is for gp3 and io2 volumes, not {kind}.")
    if kind != "gp3" and settings["volume_mibps"]:
        raise Refusal(f"--volume-mibps is for gp3 volumes, not {kind}.")
    if kind in ("st1", "sc1") and settings["volume_gib"] < 125:
        raise Refusal(f"An {kind} volume needs --volume-gib 125 or more.")


def _prepare(folder: Path, fresh: bool) -> None:
    if re.search(r'[%$"\\]', str(folder)):
        raise Refusal(f'ssh gives %, $, " and \\ a meaning in paths, and {folder} has one. Choose another --dir.')
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (folder / MARKER).exists() and any(folder.iterdir()):
            raise Refusal(f"{folder} holds other files. Name a new or empty folder with --dir.")
        (folder / MARKER).touch()
    except OSError as error:
        raise Refusal(f"Cannot write to {folder}: {error.strerror}. Choose another --dir.") from error
    # Nodes keep the module that made them, so that an upgrade of the test-bed cannot replace or strand them.
    if fresh:
        for source in MODULE.glob("*.tf"):
            shutil.copyfile(source, folder / source.name)
    if not (folder / KEY).exists():
        if not fresh:
            raise Refusal(f"The nodes' only key, {folder / KEY}, is gone. Run `{_command('down', folder)} --force`.")
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "testbed", "-f", folder / KEY], check=True)


def _require_collected(inventory: Path) -> None:
    from ycsb_testbed.control import uncollected

    try:
        phases = uncollected(inventory)
    except Failure as error:
        raise Refusal(f"{error}\nThe nodes may hold uncollected results. --force destroys them anyway.") from error
    if phases:
        raise Refusal("\n".join([*phases, "Collect the results with `testbed resume`, or lose them with --force."]))


def _plan(folder: Path, settings: dict[str, Any], *options: str) -> None:
    (folder / PROPOSED).write_text(json.dumps(settings))
    if not (_tofu(folder, "init") and _tofu(folder, "plan", f"-var-file={PROPOSED}", f"-out={PLAN}", *options)):
        raise Refusal("OpenTofu could not make a plan, for the reason above. Nothing has changed at AWS.")


def _confirm(question: str, yes: bool) -> None:
    if not yes:
        typer.echo(f"{question} [y/N] ", nl=False, err=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise Refusal("Nothing has changed at AWS. Answer yes, or pass --yes, to go ahead.")


def _tofu(folder: Path, command: str, *arguments: str) -> bool:
    """Runs OpenTofu with its output on stderr, and says whether it succeeded."""
    if not shutil.which("tofu"):
        raise Refusal("`tofu` is not on the PATH. Install OpenTofu 1.6 or newer.")
    colour = [] if sys.stderr.isatty() else ["-no-color"]
    line = ["tofu", command, "-input=false", *colour, *arguments]
    env = environ | {"TF_IN_AUTOMATION": "1"}
    with subprocess.Popen(line, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=2) as process:
        while process.returncode is None:
            # Ctrl-C reaches OpenTofu too. It needs time to record what it has created, which subprocess.run denies it.
            with contextlib.suppress(KeyboardInterrupt):
                process.wait()
    return process.returncode == 0


def _outputs(folder: Path) -> dict[str, Any]:
    outputs = json.loads(subprocess.check_output(["tofu", "output", "-json"], cwd=folder))
    return {name: output["value"] for name, output in outputs.items()}
