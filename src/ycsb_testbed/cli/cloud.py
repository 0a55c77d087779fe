"""`testbed cloud up` and `down`: their options, questions and output. cloud.py does the work."""

import getpass
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ycsb_testbed.cli import console
from ycsb_testbed.hosts import cloud
from ycsb_testbed.model.errors import Failure, Refusal

app = typer.Typer(help="Create and destroy nodes on AWS.", no_args_is_help=True)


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


Folder = Annotated[
    Path,
    typer.Option(
        "--dir", metavar="DIR", file_okay=False, help="Holds the state, SSH key and inventory."
    ),
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the plan and stop.")]
Zone = Annotated[
    str | None, typer.Option(metavar="NAME", help="Such as eu-west-1a. Required the first time.")
]
SshFrom = Annotated[
    list[str] | None,
    typer.Option(
        metavar="RANGE",
        help="IPv4 address or range that may use SSH. Required the first time.",
    ),
]
DataType = Annotated[str, typer.Option(metavar="TYPE", help="Instance type of the data node.")]
ClientType = Annotated[str, typer.Option(metavar="TYPE", help="Instance type of the client nodes.")]
Disk = Annotated[VolumeType, typer.Option(help="st1 and sc1 are spinning disks.")]
Iops = Annotated[int | None, typer.Option(min=100, metavar="N", help="For gp3; required for io2.")]
Throughput = Annotated[int | None, typer.Option(min=125, metavar="N", help="Throughput, for gp3.")]
FsType = Annotated[FileSystem, typer.Option(help="File system of the data volume.")]
Owner = Annotated[
    str | None,
    typer.Option(metavar="NAME", show_default="your login name", help="Sets the Owner tag."),
]
Hours = Annotated[
    int,
    typer.Option(min=1, max=8760, metavar="N", help="Sets the Expires tag, which stops nothing."),
]
Wait = Annotated[bool, typer.Option(help="Wait until the nodes answer SSH and have booted.")]
Force = Annotated[bool, typer.Option("--force", help="Do not look for uncollected results.")]


@app.command(epilog="Example: testbed cloud up --zone eu-west-1a --ssh-from 203.0.113.7/32")
def up(
    context: typer.Context,
    zone: Zone = None,
    ssh_from: SshFrom = None,
    data_type: DataType = "m6i.large",
    client_type: ClientType = "c6i.large",
    clients: Annotated[
        int, typer.Option(min=1, max=64, metavar="N", help="Number of client nodes.")
    ] = 1,
    os: Annotated[Image, typer.Option(help="Operating system of all nodes.")] = Image.debian,
    volume_type: Disk = VolumeType.gp3,
    volume_gib: Annotated[
        int, typer.Option(min=1, metavar="N", help="Size of the data volume.")
    ] = 200,
    volume_iops: Iops = None,
    volume_mibps: Throughput = None,
    fstype: FsType = FileSystem.xfs,
    owner: Owner = None,
    hours: Hours = 24,
    wait: Wait = True,
    folder: Folder = Path("cloud"),
    yes: Yes = False,
    dry_run: DryRun = False,
) -> None:
    """Create a data node and client nodes, and print the path of their inventory.

    Run it again to continue.
    """
    folder = folder.resolve()
    saved = cloud.saved_settings(folder)
    settings = cloud.Settings(
        zone=zone or "",
        os=os,
        data_type=data_type,
        client_type=client_type,
        clients=clients,
        volume_type=volume_type,
        volume_gib=volume_gib,
        volume_iops=volume_iops,
        volume_mibps=volume_mibps,
        fstype=fstype,
        ssh_from=sorted({cloud.ssh_range(text) for text in ssh_from or []}),
        owner=owner or (saved.owner if saved else getpass.getuser()),
        expires=f"{datetime.now(UTC) + timedelta(hours=hours):%Y-%m-%dT%H:%M:%SZ}",
    )
    if saved:
        settings = _continued(saved, settings, _typed_options(context))
    cloud.plan_creation(folder, settings)
    for warning in cloud.review_plan(folder, settings):
        console.warn(warning)
    if dry_run:
        return
    _confirm("Go ahead? AWS charges for the nodes until `testbed cloud down`.", yes)
    inventory = cloud.create(folder, settings)
    if wait:
        typer.echo("Waiting for the nodes to boot.", err=True)
        try:
            cloud.wait_for_boot(inventory)
        except KeyboardInterrupt:
            console.warn(cloud.what_exists(folder))
            raise
    typer.echo(inventory)


@app.command(epilog="Example: testbed cloud down --dry-run")
def down(
    folder: Folder = Path("cloud"),
    force: Force = False,
    yes: Yes = False,
    dry_run: DryRun = False,
) -> None:
    """Destroy all that `up` created, the data volume included."""
    folder = folder.resolve()
    if not (folder / cloud.SETTINGS).exists():
        remedy = "If `up` used another folder, name it with --dir."
        raise Refusal(f"{folder} records no nodes. {remedy}")
    if not force and (folder / cloud.INVENTORY).exists():
        _require_collected(folder / cloud.INVENTORY)
    cloud.plan_destruction(folder)
    if dry_run:
        return
    _confirm("Destroy the nodes and the data on them?", yes)
    cloud.destroy(folder)


def _typed_options(context: typer.Context) -> set[str]:
    sources = {name: context.get_parameter_source(name) for name in context.params}
    return {name for name, source in sources.items() if source and source.name != "DEFAULT"}


def _continued(saved: cloud.Settings, asked: cloud.Settings, typed: set[str]) -> cloud.Settings:
    """An option that is not typed keeps its earlier value."""
    changed = [
        f"--{name.replace('_', '-')}"
        for name in cloud.FIXED
        if name in typed and getattr(asked, name) != getattr(saved, name)
    ]
    if changed:
        raise Refusal(
            f"Cannot change {', '.join(changed)} while the nodes exist. "
            "Run `testbed cloud down` first, or give a second set of nodes its own --dir."
        )
    return replace(
        saved,
        ssh_from=asked.ssh_from or saved.ssh_from,
        owner=asked.owner,
        expires=asked.expires if "hours" in typed else saved.expires,
    )


def _require_collected(inventory: Path) -> None:
    from ycsb_testbed.running.status import uncollected

    try:
        phases = uncollected(inventory)
    except Failure as error:
        risk = "The nodes may hold uncollected results. --force destroys them anyway."
        raise Refusal(f"{error}\n{risk}") from error
    if phases:
        remedy = "Collect the results with `testbed resume`, or lose them with --force."
        raise Refusal("\n".join([*phases, remedy]))


def _confirm(question: str, yes: bool) -> None:
    if not yes:
        typer.echo(f"{question} [y/N] ", nl=False, err=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise Refusal("Nothing has changed at AWS. Answer yes, or pass --yes, to go ahead.")
