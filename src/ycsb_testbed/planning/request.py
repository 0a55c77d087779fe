from dataclasses import dataclass, field
from pathlib import Path

from ycsb_testbed.hosts.inventory import DEFAULT, Host, read_inventory

LATEST = Path("results", "latest")


@dataclass
class Options:
    """What the command line, or a playbook's variables, asked for."""

    inventory: Path | None = None
    results: Path | None = None
    workdir: str | None = None
    systems: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    properties: dict[str, str] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)
    prefixes: dict[str, str] = field(default_factory=dict)
    memory: str | None = None
    become_password: str | None = None
    dry_run: bool = False
    yes: bool = False
    blank: list[str] = field(default_factory=list)  # flags given with nothing in them, as by an unset variable

    @property
    def inventory_path(self) -> Path:
        return (self.inventory or DEFAULT).absolute()

    def overrides(self) -> dict[str, str]:
        """Inventory variables that the command line replaces."""
        return {"testbed_workdir": self.workdir} if self.workdir else {}

    def hosts(self) -> list[Host]:
        return read_inventory(self.inventory_path, self.overrides())
