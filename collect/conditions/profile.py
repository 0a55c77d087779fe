"""`--profile`: what the probe of that name needs of a host.

It is a condition because sampling slows the server, so that its phases must be kept apart.
"""

from __future__ import annotations

import ctypes
import os
import struct
from pathlib import Path

from .. import procfs
from ..errors import Problem
from ..protocol import JobSpec
from .condition import Condition, Site

ALLOW_PERF = "sudo sysctl kernel.perf_event_paranoid=1 kernel.kptr_restrict=0"
_PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}
_SOFTWARE, _CPU_CLOCK, _ATTRIBUTE_BYTES = 1, 0, 64
_DISABLED, _EXCLUDE_KERNEL, _EXCLUDE_HYPERVISOR = 1, 1 << 5, 1 << 6


def why_perf_is_denied(in_kernel: bool) -> str | None:
    """Asks the kernel itself, since hosts are checked before perf is installed."""
    if not (number := _PERF_EVENT_OPEN.get(os.uname().machine)):
        return None
    flags = _DISABLED | _EXCLUDE_HYPERVISOR | (0 if in_kernel else _EXCLUDE_KERNEL)
    event = struct.pack("IIQ24xQ16x", _SOFTWARE, _ATTRIBUTE_BYTES, _CPU_CLOCK, flags)
    own_process_on_any_cpu = map(ctypes.c_long, (0, -1, -1, 0))
    libc = ctypes.CDLL(None, use_errno=True)
    descriptor = libc.syscall(ctypes.c_long(number), event, *own_process_on_any_cpu)
    if descriptor < 0:
        return os.strerror(ctypes.get_errno())
    os.close(descriptor)
    return None


class Profile(Condition[bool]):
    name = "profile"
    needs = "permission to use perf"
    packages = {"linux-perf": "perf", "libdevel-nytprof-perl": "flamegraph.pl"}

    def asked(self, spec: JobSpec) -> bool | None:
        return super().asked(spec) or None

    def check_host(self, workdir: Path) -> None:
        if why := why_perf_is_denied(in_kernel=False):
            level = procfs.text("/proc/sys/kernel/perf_event_paranoid").strip() or "absent"
            raise Problem(
                f"--profile needs perf, which is not allowed here ({why}; "
                f"kernel.perf_event_paranoid is {level}). Run `{ALLOW_PERF}`. "
                "A container also needs --cap-add PERFMON"
            )

    def apply(self, value: bool, site: Site) -> None:
        """The host stays as it is."""
