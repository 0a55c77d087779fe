"""Runs a kvnode engine inside YCSB's JVM, with `--set embedded=true`.

To the agent that JVM is the server: it is started, limited, settled and stopped like kvnode. What
the agent starts as YCSB only relays the standard streams of the YCSB inside it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.planning.templates import Templates

BINDING = "testbed.EmbeddedClient"
LIBRARY = "libkvnode.so"
JVM_BYTES = 128 << 20  # what it needs of a memory limit
_KVNODE = "{{ kvnode }}/kvnode"
_PIPES = "../private/ycsb"  # from the job's output folder, in which both ends work
# It ends with YCSB's output, even if a warm-up fails while its input is still open.
_RELAYING = 'exec 3<&0; cat <&3 >"$0.in" & cat <"$0.out" & cat <"$0.err" >&2; wait $!'
RELAY = ["sh", "-c", _RELAYING, _PIPES]
_WITH_PIPES = (
    f'cd "$0" && rm -f {_PIPES}.* && mkfifo {_PIPES}.in {_PIPES}.out {_PIPES}.err && exec "$@"'
)


def faults(manifest: Manifest, phase: Phase) -> Iterator[str]:
    system = manifest.description_of(phase)
    if (
        system.placement.server_runs_ycsb
        and sum(step.serve.count(_KVNODE) for step in system.start) != 1
    ):
        yield f"to be embedded, its description needs one step that serves `{_KVNODE}`"


def jvm_options(chosen: list[str]) -> list[str]:
    """A small heap leaves the memory to the engine. `chosen` are the user's options."""
    has_a_collector = any(re.fullmatch(r"-XX:\+Use\w+GC", option) for option in chosen)
    # A compiler thread that ended would take its CPU time out of the JVM's share.
    options = ["-Xmn32m", "-XX:-UseDynamicNumberOfCompilerThreads"]
    return options if has_a_collector else [*options, "-XX:+UseSerialGC"]


@dataclass(frozen=True)
class Jvm:
    java: list[str]  # with its options
    program: list[str]  # YCSB's class and arguments
    has_prefix: bool

    def in_place_of_kvnode(self, command: list[str], templates: Templates, out: str) -> list[str]:
        """Any other command is left as it is."""
        if (kvnode := templates.text(_KVNODE)) not in command:
            return command
        place, library = command.index(kvnode), templates.text(f"{{{{ kvnode }}}}/{LIBRARY}")
        # Or the JVM would load the system's libstdc++ before a prefix could bring a newer one.
        search = ["env", templates.text("LD_LIBRARY_PATH={{ prefix }}/lib")] * self.has_prefix
        jvm = [*search, *self.java, f"-Dtestbed.pipes={_PIPES}", "testbed.Embedded"]
        jvm += [*self.program, "--kvnode", library]
        return ["sh", "-c", _WITH_PIPES, out, *command[:place], *jvm, *command[place + 1 :]]
