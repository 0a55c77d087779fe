"""The words for the facts about one phase, by their codes. `say.py` explains the templates."""

_SHARES = "from {before:.0%} to {now:.0%}"

# fmt: off
PHASE_FACTS = {
    "sentences": "{parts}",
    "quoted": "{text}",
    # Interference
    "cpu-time": "{cpu_s:.1f} s of CPU ({cores:.0%} of a core)",
    "disk-io": "{bytes:bytes} of disk I/O",
    "link-silent": "the link between {hosts:and} was silent",
    "server-frozen": "the server on {hosts} was frozen by a signal",
    "whole-host-paused": "the whole of {hosts} stood still",
    "client-paused": "YCSB itself on {hosts} paused{collecting:?, probably to collect garbage,}",
    # The bottleneck
    "kept-up": "It kept up with its target of {target:,} ops/s, at {rate:number}.",
    "too-short": "It lasted {lasted_s:seconds}, and the rules need {needed_s} s.",
    "both-busy": "The data node's CPUs were {node:.0%} busy, and the client's {client:.0%}.",
    "client-busy": "The client's CPUs were {client:.0%} busy, and the data node's {node:.0%}.",
    "node-busy": "The data node's CPUs were {node:.0%} busy: {users:list}.",
    "jvm-cores": "the JVM, which holds both YCSB and the store, took {cores:.2f} cores",
    "ycsb-cores": "YCSB took {cores:.2f} cores",
    "server-cores": "the server took {cores:.2f} cores",
    "ycsb-too": "YCSB {cores:.2f}",
    "others-took": "other processes or the hypervisor took {share:.0%} of all",
    "traffic": "the server read {read:bytes} and wrote {written:bytes} a second",
    "io-wait": "{cores:.2f} cores waited for I/O",
    "waited-by-bytes": "On average {waited}, and {traffic}.",
    "at-read-limit": "The disk served {reads:number} reads a second, and read_iops allows "
        "{limit:,}.",
    "threads-waited": "On average {threads:.1f} of the server's threads waited for the disk",
    "task-waited": "Some task waited for the disk {share:.0%} of the time",
    "disk-uncounted": "{waited}, and {traffic}.",
    "disk-idle": "{waited}, which was idle, and {traffic}.{limited:? read_iops holds reads back "
        "before it.}",
    "disk-queued": "{waited}. It was {busy:.0%} busy, with {reads:.1f} reads and {writes:.1f} "
        "writes queued, and {traffic}.",
    "reads-behind-writes": "Its few reads waited behind the writes.",
    "one-thread": "One {in_jvm:?thread of the JVM, with YCSB and the store,|of the server's "
        "threads} took {share:.0%} of a core, while the CPUs were {node:.0%} busy.",
    "link": "the interface {name} of {host} carried {bytes_s:bytes} a second ({known:?{share:.0%} "
        "of its speed|its speed is unknown})",
    "link-full": "{link:capital}.",
    "time-to-spare": "The data node's CPUs were {node:.0%} busy{disk:?, and its disk {disk:.0%}}.",
    "queued-for-a-core": "A thread was waiting for a core {share:.0%} of the time.",
    "unmeasured": "The server's use of the machine was not measured.",
    "node-cpus": "the data node's CPUs were {share:.0%} busy",
    "client-cpus": "the client's CPUs were {share:.0%} busy",
    "its-threads-waited": "{threads:.1f} of its threads waited for the disk",
    "io-pressure": "I/O pressure was {share:.0%}",
    "nothing-stands-out": "No one resource stands out: {seen:list}.",
    "nothing-saturated": "Nothing was saturated: {seen:list}.",
    "held-writers": "The engine held writers back for {share:.0%} of the time.",
    "compacting": "It was compacting for {share:.0%} of the time.",
    "at-memory-limit": "The server was at its memory limit of {limit:bytes}.",
    "throttled": "Heat throttled the CPUs for {share:.0%} of the time.",
    "outside-engine": "Only {share:.0%} of the latency was inside the engine.",
    # Episodes
    "episode": "{seen}: {why}.",
    "fall": "The rate fell from {from_ops_s:number} to {to_ops_s:number} ops/s",
    "stall": "{done:,.0f} operations finished in {length_s} s",
    "stall-after": "{stall}, after {usual_ops_s:number} a second",
    "spike": "The {in_p99:?p99|slowest operation} took {worst_us:latency}, against "
        "{usual_us:latency} in a typical second",
    "interrupted": "{what} for about {length_s:.1f} s",
    "garbage-collection": "the JVM stood still for {length_s:seconds} to collect garbage",
    "writes-stopped": "the engine's log shows that it stopped writes for {length_s:seconds}",
    "held-back-more": "the share of time in which the engine held writers back rose " + _SHARES,
    "and-compacted": "{held}, and compacted for {share:.0%} of the time",
    "throttling-rose": "thermal throttling rose " + _SHARES,
    "others-took-more": "the share of the CPUs that other processes or the hypervisor took "
        "rose " + _SHARES,
    "memory-wait-rose": "the share of time spent waiting for memory rose " + _SHARES,
    "met-memory-limit": "the server began to meet its memory limit, {hits:,.0f} times a second, "
        "and its reads went from {before:bytes} to {now:bytes} a second",
    "waited-for-reclaim": "tasks waited {extra_s:seconds} longer than usual for memory to be "
        "reclaimed",
    "waited-briefly": "tasks waited {extra_s:seconds} longer than usual for the disk",
    "behind-write-back": "{waited}, {read:?where a read queued while it|which} was writing back "
        "dirty pages ({dirty:bytes} of them, with {queued:.1f} writes queued)",
    "io-wait-rose": "the cores that waited for I/O rose from {before:.2f} to {now:.2f}",
    "waited-for-disk": "{threads:.1f} of the server's threads waited for the disk, {how}",
    "io-pressure-rose": "and the share of time spent waiting for I/O rose " + _SHARES,
    "utilisation-rose": "and the disk's utilisation rose " + _SHARES,
    "write-queue-rose": "where the queue of writes rose from {before:.1f} to {now:.1f}",
    "queued": "which had {reads:.1f} reads and {writes:.1f} writes queued",
    "reads-fell": "and what it read fell from {before:bytes} to {now:bytes} a second",
    "compacting-rose": "the share of time in which the engine compacted rose " + _SHARES,
    "with-busy-cpus": "{rose}, with the CPUs {share:.0%} busy",
    "with-busy-disk": "{rose}, and it kept the disk busy with {bytes_s:bytes} a second",
    "collector-tick": "it began as the timer of HyperDex's collector ticked, at {at_s:.0f} s, and "
        "the daemon's CPU time for an operation rose from {before:seconds} to {now:seconds}",
    "two-causes": "two causes fit, since {own}, but also {outside}",
    "no-cause": "no cause stands out{seen:?, though {seen:list}}",
    "node-cpu-went": "the data node's CPU use went " + _SHARES,
    "server-cores-went": "the server's from {before:.2f} to {now:.2f} cores",
    "utilisation-went": "the disk's utilisation " + _SHARES,
    # The build
    "build-unknown": "The prefix has no usable testbed-build.json, so its revisions cannot be "
        "compared with the study's.",
    "build-differs": "The build lacks the study's {lacking:commas}. It holds {built:commas}.",
    "build-matches": "Built from the study's revisions: {built:commas}.",
    "patched": "{name} is patched with {patches:commas}.",
    # LMDB's pages
    "tree-fits": "The whole tree ({size:bytes}) fits in {memory:bytes} of memory, so a lookup "
        "needs no disk read once it is cached.",
    "tree-exceeds": "The {inside:?{inside:and} fit in {memory:bytes} of memory, but {outside:and} "
        "do not|{outside:and} do not fit in {memory:bytes} of memory}, so {lookup}.",
    "pages": "{level} pages ({size:bytes})",
    "lookup": "a lookup takes {several:?up to {reads} disk reads|at most one disk read}: about "
        "{mean:.2f} if keys are chosen uniformly",
    # A capacity search's step
    "too-slow": "{figure} was {latency_us:latency}",
    "none-finished": "no {operation} finished",
    "rate-missed": "it reached only {rate:number} ops/s",
    "step-invalid": "{failed:?{failed:,} operations failed|it was invalid}",
    # Why a store did not reopen after a crash
    "hung": "it gave {said}",
    "no-read": 'no read succeeded{complained:?: "{said}"}',
}
