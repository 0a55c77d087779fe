"""The words for the facts about several phases, by their codes. `say.py` explains the templates."""

_INTERVAL = "{interval:? (95% interval {interval:interval})}"
_GAINS = "95% interval {gains:gains}"
_IN_REPEATS = "{repeated:? in {count} of {of} repeats}"
_NO_TOP_SPEED = "throughput is the target's and not a top speed."
_BACKLOG = (
    "After a miss, intended latency measures a backlog, which grows for as long as the system "
    "is behind. To compare latencies, lower the target."
)

# fmt: off
COMPARISON_FACTS = {
    # Who won, and why. These are clauses
    "won": "{systems:list} {is_load:?loaded|ran} {of_many:?fastest, }{by}",
    "times-as-fast": "{ratio:number} times as fast as {second}" + _INTERVAL,
    "faster-by": "{gain:.1%} faster than {second}{gains:? (" + _GAINS + ")}",
    "tie": "no clear winner of the {is_load:?load|run}: {systems:few} tie{gains:? (" + _GAINS
        + " for the lead of {first})}",
    "paced-lead": "{several:?|only }{systems:few} kept up with the target of {target:,} ops/s"
        "{several:?, so compare their latencies}",
    "won-the-load": "{too:?it loaded fastest too|{system} loaded fastest}",
    "load-undecided": "the load had no clear winner",
    "tally": "of {count} comparisons, {each:list}",
    "wins": "{system} won {count}",
    "draws": "{count} had no clear winner",
    "fastest-at": "{system:?{system} was fastest|no system was clearly fastest} at {at}",
    "listed": "{parts:list}",
    "held-back": "{place:?in {place}, }{again:?it|{system}} {parts:and}",
    "was-held-back": "{limited:?was limited by holding|held} writers back for {share:.0%} of the "
        "time",
    "cost-more": (
        "had more {name} per operation ({slow} against {fast:?{fast}|none}"
        "{differs_from_table:?, before settling})"
    ),
    "had-episodes": "in its {phase}, {system} had {count:,} {what}{some:?, {some:,} of them} "
        "{cause}",
    "limited-by-target-rate": "was limited by its target rate",
    "limited-by-client-cpu": "was limited by the client's CPU",
    "limited-by-server-cpu": "was limited by the server's CPU",
    "limited-by-shared-cpu": "was limited by the CPUs that it shared",
    "limited-by-disk-read": "was limited by disk reads",
    "limited-by-disk-write": "was limited by disk writes",
    "limited-by-write-stall": "was limited by its engine's write stalls",
    "limited-by-network": "was limited by the network",
    "limited-by-waiting": "was limited by locks, sleeps or round trips",
    "limited-by-unknown": "had no clear bottleneck",
    "from-write-stall": "from holding writers back",
    "from-compaction": "from background work",
    "from-write-back": "from the write-back of dirty pages",
    "from-disk-wait": "from waiting for the disk",
    "from-memory": "from a lack of memory",
    "from-cpu-taken": "from losing the CPU",
    "from-server-paused": "from a pause of the server",
    "from-client-paused": "from a pause of the client",
    "from-unknown": "of unknown cause",
    # A sweep's answer
    "lead": "At {at}, {first}{family:?, the {family},} was {factors:range} times as fast as "
        "{second}.",
    "no-lead": "At {at} there is no clear difference between {first} and {second}.",
    "crossovers": "{are_writes:?Writes|Their rates} {found:?cross over {found:again}|show no "
        "crossover in this range}.",
    "between": "between {before} and {after}",
    "not-alike": "Their settings were not alike: see the cautions.",
    "pair-not-alike": "The settings of {systems:list} were not alike: see the cautions.",
    "thread-gain": "With {at}, {first} did {ratio:number} times its rate with {fewest}" + _INTERVAL
        + "{unclear:?, which is no clear difference}.",
    "rate-kept": "As the database grew with {at}, {system} kept {share:.0%} of its peak rate.",
    "held": "{system} held {target:,} ops/s.",
    "held-latencies": "Its {operation} p99 was {ends:and}.",
    "latency-at": "{us:latency} at {target:,}/s",
    "held-none": "{system} held none of the target rates.",
    # Cautions
    "uneven-setting": "{text}",
    "caveat": "{text}",
    "read-ahead-differs": "The disk was read, and read-ahead differs. {users}",
    "one-load": "Repeats here share one load, so their spread and intervals leave out how much "
        "loads differ.",
    "kept-target": "{systems:list} kept up with the target of {target:,} ops/s in all, so that "
        + _NO_TOP_SPEED + "{all_did:? Compare the latencies.}",
    "kept-a-target": "Where a system kept up with the target rate, " + _NO_TOP_SPEED,
    "missed-target": "{misses} " + _BACKLOG,
    "missed-a-target": "{systems:list} missed a target rate. " + _BACKLOG,
    "missed": "{system} missed the target rate: it did {miss}.",
    "miss": "{rate:number} of {target:,} ops/s" + _IN_REPEATS,
    "settings-differ": "The systems differ in {keys:list}.",
    "no-interval": "A single measurement has no interval, so a difference of under 10% counts as a "
        "tie, and a larger one may be noise. Use --repeats 3 or more.",
    "settled-sooner": "Counted until the servers had settled, {system} took {its_s:duration} and "
        "{first} {of_first:duration}.",
    "all-in-memory": "The data fitted in memory and the disk was hardly read, so this says nothing "
        "of larger data.",
    "hardly-read": "{systems:list} hardly read the disk, although the data exceeds memory: this "
        "run does not show that regime.",
    "client-limits": "For {system} the client is the limit: {threads:?it gained from threads up to "
        "the most, {threads} on each host|its CPUs were full}. Add a client host.",
    "client-shares": "For {system} the client is part of the limit: they share the CPUs."
        "{can_part:? Give it a host of its own.}",
    "steps-suspect": "{system} is suspect in {count} of {of} steps, which may lower its answer. "
        "{reason}",
    "steps-unrestored": "Each step of {system} met the updates of those before it.",
    "broke-promise": "{system} broke its promise ({promise}), first in {id}.",
    "unopened": "{system} did not reopen after {id}: {why}",
    "unequal-work": "A phase ended before its count, so totals are of unequal work. Compare rates "
        "and costs per operation.",
    "short-phase": "A phase lasted only {length_s:duration}, {is_warm:?so its rate is rough|much "
        "of which is the client warming up}.",
    # Claims
    "no-valid-phase": "It takes a valid phase of each system that it is about.",
    "one-run": "One run gives no interval. Use --repeats 3 or more.",
    "paced": "A target rate held the systems back.",
    "too-few-cores": "It takes {needed} cores to test, and the data node has {cores}.",
    "suspect-included": "Suspect phases included: {count}.",
    "valid-ones-disagree": "The valid ones alone do not bear it out.",
    "invalid-left-out": "Invalid phases left out: {count}.",
    "profiled-left-out": "Profiled phases left out: {count}.",
    "measured-under": "Measured {marks:list}.",
    "hardest-rival": "Of {rivals} rivals, {rival} is the hardest case.",
    "untested-rivals": "It is not tested against {rivals:list}.",
    "too-short-for-stalls": "The load was too short to show stalls.",
    "stalled-shares": "Share of time stalled: {first:.0%} against {second:.0%}.",
    "stalls-too-brief": "At this size a stall may be too brief to show in whole seconds.",
    "load-unsettled": "A load did not settle.",
    "settled-in": "Settled in {seconds:.1f} s at {cores:.0%} CPU.{scaled:? That times {scale} is "
        "compared.}",
    "repeats-differ": "The repeats differ.",
    "no-mdb-stat": "There is no mdb_stat of the whole database.",
    "cpu-unknown": "A server's CPU time is unknown.",
    "rate-unknown": "A rate is unknown.",
    "size-unknown": "A database's size is unknown.",
    "overhead-unknown": "It takes a size on disk, `keybytes` and fields of one length.",
    "too-short-for-growth": "A phase of under {needed_s} s is too short to show it.",
    "divisor-too-small": "The divisor was too small to measure.",
    "no-clear-difference": "No clear difference: the interval includes 1.",
    "other-way": "It goes the other way.",
    "at-least-the-factor": "It goes the same way, by at least the published factor.",
    "less-than-the-factor": "It goes the same way, by less than the published factor.",
    "like-factor": "It goes the same way, by a like factor.",
    "another-factor": "It goes the same way, by another factor.",
    "whole-interval": "The whole interval is {where} the published figure.",
    "none-of-interval": "None of the interval is {where} the published figure.",
    "part-of-interval": "Only part of the interval is {where} the published figure.",
    "above": "above",
    "below": "below",
    "near": "within a factor of {factor} of",
    "read-the-disk": "The reads of {system} went to the disk.",
    "disk-unread": "The reads of {system} did not go to the disk.",
    "fitted-in-memory": "The data of {system} fitted in memory.",
    "read-ahead-uncontrolled": "Read-ahead was not controlled, and makes up most of the bytes "
        "read. Use --set read_ahead_kb=N.",
    "space-unscaled": "Space that a store takes in advance does not shrink with --scale.",
    "cpu-unlike": "Only one side's CPU time includes the client's.",
    "published-doubtful": "The published figure is doubtful, so there is nothing to hold this "
        "against.",
    # Why a prediction is left out
    "old-scaling": "Nothing is predicted: this miniature was scaled by an earlier release's rules.",
    "untried-system": "Nothing is predicted for {system}: the error of a miniature is known only "
        "for LMDB, LevelDB and RocksDB behind kvnode's socket.",
    "memory-unscaled": "Nothing is predicted without a memory limit: the miniature had as much "
        "memory as the full size would.",
    "untried-scale": "The ranges cover the errors that were measured at 1/{tried}. At 1/{scale} "
        "the error may be larger, above all for an LSM's writes.",
    "profiled-miniature": "No speed is predicted from a profiled phase.",
    "brief-miniature": "No speed is predicted from a phase of under {least_s} s. Use a smaller "
        "--scale.",
    "flushes-unscaled": "The load of {system} does not show the full size's speed: a miniature "
        "flushes more often for each byte, and on a hard disk each flush seeks for as long.",
    "few-flushes": "No bytes written are predicted for {system}: it flushed fewer than {least} "
        "times, so one compaction more or less would decide them.",
    # Where a difference lies
    "had-more": "For each operation, {system} had more {costs:list}.",
    "cost": "{name} ({slow} against {fast:?{fast}|none})",
    "slower-unexplained": "Why {system} was slower does not show in its {costs:list}.",
    "extra-latency": "{share:.0%} of its extra latency was in {operation} operations.",
    # The gate
    "of-a-pair": "{title}: {why}",
    "went-from": "{label} went from {a} in A to {b} in B.",
    "rate-lower": "{is_speed:?B is {share:.1%} slower|B's capacity is {share:.1%} lower}.",
    "figure-higher": "B's {label} is {share:.1%} higher.",
    "may-breach": "{label} is from {best} to {worst} in B, and the limit is {limit:g}%. "
        "{coarse:?The measurement is too coarse for that.|Add {more}.}",
    "worse-by": "{finite:?{percent:.1f}%|any amount} {better:?better|worse}",
    "suspect-baseline": "{label} passes only against suspect phases of A. Measure A again.",
    "figure-lacking": "one side has no valid {name}.",
    "workloads-differ": "the workloads differ in {keys:commas}.",
    "nothing-in-common": "The folders have no valid phases in common, so nothing was compared.",
    "limit-unused": "{name}: no phase of A has that {operation:?operation|figure}.",
    "doubted-phase": "In {side}, {id} is {verdict}: {reasons}",
    "promise-broken": "{title}: B broke its promise ({promise}), first in {id}.",
    "missing-from-b": "{title}: missing from B.",
    "unfinished": "The plan of {side} is unfinished.",
}
