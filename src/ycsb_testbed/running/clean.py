"""`testbed clean`: removes databases from the nodes."""

from pathlib import Path

from ycsb_testbed.hosts.inventory import hosts_for, in_order_of, inventory_of, read_inventory
from ycsb_testbed.hosts.remote import Node, holding, nodes_of
from ycsb_testbed.hosts.run_playbook import Ansible
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, read_manifest
from ycsb_testbed.model.systems import label_among
from ycsb_testbed.planning.request import Options
from ycsb_testbed.running import controller_state
from ycsb_testbed.running.databases import Database, announce, databases_on, refuse_other_workdir
from ycsb_testbed.running.user import User


def _databases(nodes: list[Node], manifest: Manifest | None, set_aside: bool) -> list[Database]:
    found = []
    for index, node in enumerate(nodes):
        workdir = manifest.hosts[index].workdir if manifest else node.host.workdir
        found += databases_on(node.host.name, node.agent, workdir, set_aside)
    return found


def clean(options: Options, user: User) -> None:
    for flag in options.blank:
        remedy = "Give a value, or leave it out."
        raise Refusal(f"{flag} names nothing, and without it more would be removed. {remedy}")
    manifest = read_manifest(options.results) if options.results else None
    if not manifest:
        inventory, hosts = options.inventory_path, hosts_for(options)
    elif manifest.hosts:
        inventory = (options.inventory or inventory_of(manifest)).absolute()
        hosts = in_order_of(manifest, read_inventory(inventory))
    else:
        raise Refusal(f"{options.results} was imported from logs, so it has no databases.")

    with nodes_of(hosts) as nodes, holding(nodes, "clean"):
        if manifest:
            refuse_other_workdir(manifest, options, nodes)
        experiment = manifest.id if manifest else None
        found = _databases(nodes, manifest, set_aside=False)
        labels = {each.system for each in found}.union(manifest.systems if manifest else ())
        systems = [label_among(word, labels) for word in options.systems] or None
        doomed = [each for each in found if each.belongs_to(systems, experiment)]
        for kept in _databases(nodes, manifest, set_aside=True):
            if kept.belongs_to(systems, experiment):
                user.say(f"{kept} stays: it was moved or copied there. Remove it yourself.")
        announce("remove", doomed, options, user)
        if not options.dry_run:
            results = str(options.results.resolve()) if options.results else None
            variables = {"testbed_remove": systems or "all", "testbed_results": results}
            Ansible(inventory, Path.cwd()).play("teardown", variables | options.overrides())

    for database in [] if options.dry_run else doomed:
        what = "the database in " * bool(database.others) + database.path
        user.say(f"Removed {what} on {database.host}.")
        if not systems:
            controller_state.drop_secrets(database.experiment)
    if not doomed:
        whose = options.results or "the test-bed's"
        user.say(f"There is no database of {whose} to remove.")
