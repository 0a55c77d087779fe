"""profile.folded and profile.svg: where the server's CPU time went while YCSB ran."""

from __future__ import annotations

import contextlib
import re
import shutil
from collections import Counter
from collections.abc import Iterator

from ..conditions.profile import ALLOW_PERF, Profile, why_perf_is_denied
from ..errors import Problem
from ..profilers import AsyncProfiler, Perf, Profiler, run_tool
from ..protocol import Mark
from .probe import Probe

FOLDED, GRAPH = "profile.folded", "profile.svg"
_DEBIAN_FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
# flamegraph.pl copies names into XML and into the strings of a script.
_UNSAFE = re.compile(r"""[^ -~]|["'\\]""")
_NO_KERNEL = f"the flame graph lacks the time spent in the kernel. For that, run `{ALLOW_PERF}`"


class FlameGraph(Probe):
    _profiler: Profiler | None = None

    def at(self, mark: Mark) -> None:
        phase = self.phase
        with self._only_warning():
            if mark == "start" and phase.spec["holds_data"] and Profile().asked(phase.spec):
                ycsb = phase.spec["ycsb"]
                is_java_store = ycsb and ycsb["measured"]
                self._profiler = AsyncProfiler(phase) if is_java_store else Perf(phase)
                self._profiler.begin()
            elif mark == "end" and self._profiler:
                self._profiler.end()

    def stop(self) -> None:
        with self._only_warning():
            if self._profiler:
                self._draw(self._profiler.stacks())

    @contextlib.contextmanager
    def _only_warning(self) -> Iterator[None]:
        """No fault of a profiler may cost the phase."""
        try:
            yield
        except Exception as error:
            self.phase.record["notes"].append(f"there is no flame graph: {error}")
            if self._profiler:
                self._profiler.abandon()
            self._profiler = None

    def _draw(self, stacks: Counter[str]) -> None:
        phase, out = self.phase, self.phase.job.out
        if not stacks:
            raise Problem("the server used too little CPU time to be sampled")
        lines = (f"{_UNSAFE.sub('?', stack)} {count}\n" for stack, count in sorted(stacks.items()))
        (out / FOLDED).write_text("".join(lines))
        # The file can be passed on alone, so its title says what it is of.
        name = _UNSAFE.sub("?", re.sub("[<>&]", "?", phase.spec["phase"]))
        title = f"{name}: {sum(stacks.values()):,} samples of CPU time"
        program = shutil.which("flamegraph.pl") or _DEBIAN_FLAMEGRAPH
        graph = run_tool(phase, "perl", program, "--hash", "--title", title, FOLDED)
        (out / GRAPH).write_bytes(graph)
        if why_perf_is_denied(in_kernel=True):
            phase.record["notes"].append(_NO_KERNEL)
