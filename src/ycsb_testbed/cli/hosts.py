"""The commands that look at the hosts, or put them in order."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ycsb_testbed.cli import console
from ycsb_testbed.cli.offline import Format
from ycsb_testbed.cli.options import argument, with_options
from ycsb_testbed.planning.request import Options

app = typer.Typer()


@app.command(epilog="Example: testbed status -i inventory/two-laptops")
@with_options("inventory", "results")
def status(options: Options, output: Format = "table") -> int:
    """Show what is running on the hosts."""
    from ycsb_testbed.cli.progress import show_status
    from ycsb_testbed.running.status import inventory_in_use, status

    found = status(inventory_in_use(options), options.results)
    if output == "json":
        print(json.dumps(found, indent=1))
    else:
        show_status(found)
    for problem in found["unreachable"]:
        console.say(problem, "red")
    return int(bool(found["unreachable"]))


@app.command(epilog="Example: testbed stop -i inventory/two-laptops")
@with_options("inventory", "results", "dry_run")
def stop(options: Options) -> None:
    """End the running experiment, and keep what it measured."""
    from ycsb_testbed.cli.progress import show_status
    from ycsb_testbed.running.status import inventory_in_use, status
    from ycsb_testbed.running.stop import stop

    if options.dry_run:
        show_status(status(inventory_in_use(options)))
    else:
        console.say(stop(options))


@app.command(epilog="Example: testbed clean --results results/big --dry-run")
@with_options("inventory", "results", "workdir", "systems", "dry_run", "yes")
def clean(options: Options) -> None:
    """Remove databases from the nodes. It takes those of --results, or all. Results stay."""
    from ycsb_testbed.cli.terminal import Terminal
    from ycsb_testbed.running.clean import clean

    clean(options, Terminal())


@app.command(epilog="Example: testbed build stack.yml --dry-run")
@with_options("inventory", "ask_become_pass", "dry_run")
def build(options: Options, file: Annotated[Path, argument("FILE")]) -> None:
    """Build the pinned stack that FILE describes on the hosts."""
    from ycsb_testbed.cli.build import build

    build(file, options)


@app.command(epilog="Example: testbed doctor --systems rocksdb --set disk_model=hdd")
@with_options("inventory", "workdir", "systems", "prefix", "settings", "profile")
def doctor(options: Options, output: Format = "table") -> int:
    """Check that each host is fit to measure on."""
    from ycsb_testbed.hosts.doctor import Finding, examine
    from ycsb_testbed.hosts.inventory import hosts_for
    from ycsb_testbed.hosts.remote import nodes_of
    from ycsb_testbed.model.settings import general_settings
    from ycsb_testbed.planning.variants import choose_systems

    with nodes_of(hosts_for(options)) as nodes:
        defaults = nodes[0].host.defaults
        prefixes = defaults.prefixes | options.prefixes
        systems = choose_systems(options.systems or defaults.systems, prefixes, defaults.build_file)
        settings = general_settings(defaults.settings | options.settings)
        findings = [finding for node in nodes for finding in examine(node, systems, settings)]
    if output == "json":
        print(json.dumps({"findings": [finding._asdict() for finding in findings]}, indent=1))
    else:
        console.show(console.table([name.capitalize() for name in Finding._fields], findings))
    return int(any(finding.status == "fail" for finding in findings))
