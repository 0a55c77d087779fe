"""Reads an Ansible inventory with Ansible's own parser, so that both see the same hosts."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ycsb_testbed import ASSETS
from ycsb_testbed.collect.protocol import Volume
from ycsb_testbed.hosts.inventory_mistakes import check_names, check_values
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest
from ycsb_testbed.model.quantities import split_names
from ycsb_testbed.planning.new_experiment import Defaults
from ycsb_testbed.planning.request import DEFAULT_INVENTORY, Options

ANSIBLE_CONFIG = ASSETS / "ansible" / "ansible.cfg"
_INVENTORY_WORKDIR = "inventory_workdir"
_OURS = re.compile(
    r"testbed_\w+|ansible_ssh_\w+|ansible_become_pass(word)?"
    r"|ansible_(connection|host|port|user|password|private_key_file|python_interpreter)"
)


@dataclass
class Host:
    name: str
    holds_data: bool
    is_client: bool
    variables: Mapping[str, Any]

    def text(self, *names: str, default: str = "") -> str:
        """The first of these variables that is set."""
        values = (self.variables.get(name) for name in names)
        return next((str(value) for value in values if value is not None), default)

    def table(self, name: str) -> dict[str, str]:
        values = self.variables.get(name) or {}
        if not isinstance(values, Mapping):
            raise Refusal(f"The inventory's {name} should map names to values.")
        return {str(key): str(value) for key, value in values.items()}

    def path(self, name: str, default: str) -> str:
        """A relative path starts from here on this machine, and from home on any other."""
        path = self.text(name, default=default)
        return os.path.abspath(os.path.expanduser(path)) if self.is_local else path

    @property
    def is_local(self) -> bool:
        return self.text("ansible_connection").rpartition(".")[2] == "local"

    @property
    def address(self) -> str:
        """For the benchmark. Empty stands for the address at which SSH reaches the host."""
        default = self.text("ansible_host", default="localhost") if self.is_local else ""
        given = self.text("testbed_address", default=default)
        return "127.0.0.1" if given == "localhost" else given

    @property
    def cache(self) -> str:
        return self.path("testbed_cache", "~/.cache/ycsb-testbed")

    @property
    def workdir(self) -> str:
        return self.path("testbed_workdir", "~/.local/share/ycsb-testbed")

    @property
    def volume(self) -> Volume | None:
        """The device that provisioning mounts on the inventory's workdir, even under --workdir."""
        if not (self.holds_data and (device := self.text("testbed_volume_device"))):
            return None
        mount = self.variables.get(_INVENTORY_WORKDIR, self.variables.get("testbed_workdir"))
        if not mount:
            remedy = "the inventory must set its testbed_workdir"
            raise Refusal(f"{self.name} has a testbed_volume_device, so {remedy}.")
        return {"device": device, "mount": os.path.normpath(str(mount))}

    @property
    def defaults(self) -> Defaults:
        chosen = self.variables.get("testbed_systems") or "lmdb,leveldb"
        return Defaults(
            systems=split_names(chosen) if isinstance(chosen, str) else list(map(str, chosen)),
            prefixes=self.table("testbed_prefixes"),
            settings=self.table("testbed_settings"),
            build_file=self.text("testbed_build_file"),
            study=self.text("testbed_study"),
        )


def own_variables(variables: Mapping[str, Any]) -> dict[str, Any]:
    """Looking a variable up renders it, so those that are not ours are left alone."""
    check_names(variables)
    return {name: variables[name] for name in variables if _OURS.fullmatch(name)}


def hosts_from(
    groups: Mapping[str, list[str]],
    variables: Mapping[str, Mapping[str, Any]],
) -> list[Host]:
    """Data nodes come first."""
    for group in ("data", "client"):
        if not groups.get(group):
            fault = "is empty" if group in groups else "is missing"
            remedy = "It needs [data] and [client], each with a host."
            raise Refusal(f"The inventory's group '{group}' {fault}. {remedy}")
    names = list(map(str, dict.fromkeys([*groups["data"], *groups["client"]])))
    for name in names:
        if not re.fullmatch(r"\w[\w.:@-]*", name):
            remedy = "Use letters, digits, . and -."
            raise Refusal(f"The inventory's host name '{name}' cannot name a folder. {remedy}")
        check_values(name, variables[name])
    data, clients = groups["data"], groups["client"]
    return [Host(name, name in data, name in clients, variables[name]) for name in names]


def read_inventory(path: Path, overrides: Mapping[str, Any] | None = None) -> list[Host]:
    if not path.exists():
        raise Refusal(f"There is no inventory {path}.")
    os.environ["ANSIBLE_CONFIG"] = str(ANSIBLE_CONFIG)
    # Ansible reads its configuration on import.
    from ansible.errors import AnsibleError
    from ansible.inventory.manager import InventoryManager
    from ansible.parsing.dataloader import DataLoader
    from ansible.plugins.loader import init_plugin_loader
    from ansible.utils.collection_loader import AnsibleCollectionConfig
    from ansible.vars.hostvars import HostVars
    from ansible.vars.manager import VariableManager

    if not AnsibleCollectionConfig.collection_finder:
        init_plugin_loader()
    loader = DataLoader()
    try:
        inventory = InventoryManager(loader, [str(path.absolute())])
        everything = HostVars(inventory, VariableManager(loader, inventory), loader)
        variables = {name: own_variables(everything[name]) for name in inventory.hosts}
    except AnsibleError as error:
        raise Refusal(f"Cannot read the inventory {path}: {error}") from error
    for own in variables.values():
        own |= {_INVENTORY_WORKDIR: own.get("testbed_workdir"), **(overrides or {})}
    return hosts_from(inventory.get_groups_dict(), variables)


def hosts_for(options: Options) -> list[Host]:
    return read_inventory(options.inventory_path, options.overrides())


def inventory_of(manifest: Manifest) -> Path:
    return Path(manifest.inventory or DEFAULT_INVENTORY)


def in_order_of(manifest: Manifest, hosts: list[Host]) -> list[Host]:
    """An experiment's hosts, with today's way of reaching them."""
    found = {host.name: host for host in hosts}
    planned = [host.name for host in manifest.hosts]
    if sorted(found) != sorted(planned):
        names = f"the inventory names {', '.join(found)}"
        raise Refusal(f"The experiment is on {', '.join(planned)}, but {names}.")
    return [found[name] for name in planned]
