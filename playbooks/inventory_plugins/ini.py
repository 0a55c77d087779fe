"""Ansible's INI inventory plugin, made to read a file whose path holds a comma.

Ansible takes such a path for a possible list of hosts and does not normalise it. Its own plugin
then fails on a path that is relative, or is not a plain `str`.
"""

import os
import sys
from typing import Any

from ansible.plugins.loader import inventory_loader

# Not imported, because Ansible loads this file under the name of the module that it replaces.
_Ini = inventory_loader.get("ansible.builtin.ini", class_only=True)
DOCUMENTATION = sys.modules[_Ini.__module__].DOCUMENTATION


class InventoryModule(_Ini):  # type: ignore[misc,valid-type]
    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, os.path.abspath(os.fsdecode(os.fsencode(path))), cache)
