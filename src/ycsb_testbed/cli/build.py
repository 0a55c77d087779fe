"""`testbed build`, and its dry run."""

from pathlib import Path

from ycsb_testbed.cli import console
from ycsb_testbed.hosts.inventory import hosts_for
from ycsb_testbed.hosts.remote import holding, nodes_of
from ycsb_testbed.hosts.run_playbook import Ansible
from ycsb_testbed.planning.build import Forecast, variant_prefix
from ycsb_testbed.planning.build_file import read_build_file
from ycsb_testbed.planning.request import Options


def build(path: Path, options: Options) -> None:
    variants = read_build_file(path).variant_names
    ansible = Ansible(options.inventory_path, Path.cwd(), become_password=options.become_password)
    ansible.show_progress = lambda line: console.say(line, "dim")
    variables = {"testbed_build_file": str(path.absolute())}
    # A build would disturb a measurement.
    with nodes_of(hosts_for(options)) as nodes, holding(nodes, "build"):
        caches = {node.host.name: node.agent.absolute(path=node.host.cache) for node in nodes}
        if options.dry_run:
            previews = ansible.preview("build", variables)
            for host in caches:
                (preview,) = previews[host]
                _show_preview(host, preview["packages"], preview["forecasts"])
        else:
            ansible.play("build", variables)
    rows = []
    for host, cache in caches.items():
        rows += [(host, name, variant_prefix(cache, path, name)) for name in variants]
    console.show(console.table(["Host", "Variant", "Prefix"], rows))


def _show_preview(host: str, packages: list[str], forecasts: list[Forecast]) -> None:
    if packages:
        console.show(f"Would install on {host}: {' '.join(packages)}")
    rows = [(host, row["variant"], row["component"], row["would"], row["why"]) for row in forecasts]
    console.show(console.table(["Host", "Variant", "Component", "Would", "Why"], rows))
