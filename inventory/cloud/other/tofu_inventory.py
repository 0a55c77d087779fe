#!/usr/bin/env python3
"""A dynamic inventory: the `inventory` output of the OpenTofu module in this script's folder, read
on each use.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any


def literal(value: Any) -> Any:
    """Marks text so that Ansible does not run it as a template."""
    if isinstance(value, dict):
        return {key: literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [literal(item) for item in value]
    return {"__ansible_unsafe": value} if isinstance(value, str) else value


def main() -> None:
    folder = Path(__file__).parent
    outputs = json.loads(subprocess.check_output(["tofu", "output", "-json"], cwd=folder))
    if "inventory" not in outputs:
        sys.exit(f"The state in {folder} has no `inventory` output. Run `tofu apply` there first.")
    hostvars: dict[str, Any] = {}
    # With `_meta` present Ansible asks only for --list, never for --host.
    listing: dict[str, Any] = {"_meta": {"hostvars": hostvars}}
    for name, group in outputs["inventory"]["value"].items():
        hosts = group.get("hosts", {})
        listing[name] = {"hosts": list(hosts), "vars": literal(group.get("vars", {}))}
        for host, variables in hosts.items():
            hostvars.setdefault(host, {}).update(literal(variables))
    json.dump(listing, sys.stdout)


if __name__ == "__main__":
    main()
