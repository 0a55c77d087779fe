"""`--memory`: bounds the server and its page cache."""

from __future__ import annotations

from .. import cgroups, procfs
from ..protocol import JobSpec
from .condition import Condition, Site


def _limit(size: int) -> cgroups.Limit:
    return cgroups.Limit(
        v1_controller="memory",
        v1_files={
            "memory.limit_in_bytes": size,
            "memory.memsw.limit_in_bytes": size,
            "memory.swappiness": 0,
        },
        v2_files={"memory.max": size, "memory.swap.max": 0},
        systemd_properties=[f"MemoryMax={size}", "MemorySwapMax=0"],
        v2_proof=str(size - size % procfs.PAGE),
    )


class Memory(Condition[int]):
    name = "memory"

    def asked(self, spec: JobSpec) -> int | None:
        return spec["memory"] or None

    def check(self, size: int, spec: JobSpec) -> None:
        cgroups.try_out(_limit(size))

    def apply(self, size: int, site: Site) -> None:
        site.limits.append(_limit(size))
