"""The sentence of each finding, by its code. `say.py` explains the templates."""

_SAID = '{said:? YCSB said: "{said}".}'
_HINT = "{hint:? {hint}}"
_FILE = "{path} {exists:?has changed since it was collected|is missing}."

# fmt: off
FINDINGS = {
    # Invalid
    "skipped": "Not measured, because its load is invalid.",
    "cut-short": "On {host}{stage:?, while {stage}}: {cause}.",
    "earlier-database-kept": "The earlier database is kept: `testbed run COUNT --results "
        "{results:shell}`.",
    "summary-missing": "YCSB on {host} left no whole summary." + _SAID,
    "summary-rejected": "YCSB's summary on {host} cannot be trusted: {problem}",
    "load-short": "The load is short: it inserted {done:,} of {planned:,} records." + _SAID,
    "run-short": "The run is short: it did {done:,} of {planned:,} operations." + _SAID,
    "keys-missing": "{count:,} of {of:,} {operation} operations did not find their key "
        "(NOT_FOUND): keys are missing." + _SAID,
    "operations-failed": "{count:,} of {of:,} {operation} operations failed with {status}." + _SAID,
    "threads-lost": "Only {ended} of YCSB's {threads} threads ran to the end." + _SAID,
    "values-corrupt": "{records:,} records failed YCSB's data integrity check.",
    "latencies-miscounted": "The histogram logs hold {logged:,} {operation} latencies, but YCSB "
        "counted {done:,}.",
    "intended-miscounted": "The histogram logs hold {logged:,} {operation} latencies, but "
        "{intended:,} intended ones.",
    "histogram-unreadable": "{problem}",
    "samples-lost": "The samples of {host} (samples.csv) are missing or cut short.",
    "file-damaged": _FILE + " Restore it from a backup.",
    "load-unread": "The read-back after the load gave no result.",
    "load-damaged": "Of {checked:,} keys read back after the load, {missing:,} were missing, "
        "{wrong:,} wrong and {errors:,} gave errors, the first being {first_bad}.",
    "writes-unread": "The read-back after the run gave no result on {host}.",
    "writes-damaged": "Of {checked:,} keys that the run wrote and read back, {stale:,} were stale "
        "(an acknowledged write was gone), {missing:,} missing, {wrong:,} wrong and {errors:,} "
        "gave errors, the first being {first_bad}.",
    "deletes-dropped": "Of {deletes:,} keys that the run deleted and read back, {undeleted:,} were "
        "still there.",
    "load-invalid": "Its load is invalid.",
    "nothing-acknowledged": "No write was acknowledged before the crash. Give a longer --within.",
    "crash-unread": "The read-back on {host} gave no result.",
    # Suspect
    "not-settled": "The server did not settle within {timeout_s:g} s (settle_timeout_s), so its "
        "settle time and write amplification are unknown.",
    "not-settled-before": "The server did not settle before the run began.",
    "warm-up-short": "The warm-up made {done:,} of its {planned:,} reads, so the run began colder "
        "than the others.",
    "latency-overflow": "YCSB cannot hold a latency over {longest_s:,} s, so the maximum is too "
        "low.",
    "rehearsal-unfinished": "The rehearsal ran out of time, so YCSB's JVM was still compiling as "
        "it was timed.",
    "earlier-run-invalid": "An earlier run on this database, {run}, is invalid, so this one did "
        "not begin as planned.",
    "earlier-run-reshaped": "An earlier run on this database, {run}, had another {setting}, so the "
        "stored files may not be as this run's settings say. Load again.",
    "inserts-overwrote": "{again:,} of its {inserts:,} inserts overwrote those of an earlier run, "
        "since an earlier release numbered them from the load's last key.",
    "written-elsewhere": "The database was written to by {runs:and} of another copy of this "
        "results folder. What it holds is not known here{inserts:?, and this run's inserts may "
        "have overwritten its records}. Run from one copy only.",
    "limit-without-server": "The limit on memory or reads held for nothing, since the test-bed "
        "started no server.",
    "disk-model-unchecked": "On {host}, the disk model left no record of whether it kept time.",
    "disk-model-late": "On {host}, the disk model could not keep time: it was late for "
        "{late_s:.1f} s of {of_s:.1f} s. The real disk under it or the CPU was too slow or too "
        "busy.",
    "cpu-went-down": "The server's CPU time went down: one of its processes ended, and took its "
        "counts with it. The server's figures are left out.",
    "cpu-too-low": "The server took {cpu_s:.3f} s of CPU for {operations:,} operations, so another "
        "process did the work, and the server's figures are left out. Have `serve` run the server "
        "itself, not a client of Docker or systemd, and check the address that the binding uses.",
    "cpu-too-high": "The server's {cpu_s:,.1f} s of CPU are left out: its cores had only "
        "{capacity_s:,.1f} s to give.",
    "space-too-low": "The data directory holds {held:bytes} for {payload:bytes} of values, which "
        "no compression explains, so the figures for space and writes are left out. The server "
        "keeps its data in memory or somewhere else: have it write to {{{{ dir }}}}.",
    "writes-too-low": "The server wrote {written:bytes} for {payload:bytes} of values, which no "
        "compression explains, so its writes are left out. A process that the test-bed did not "
        "start wrote the rest.",
    "latencies-too-long": "The latencies add up to {waited_s:,.1f} s, which {threads} threads "
        "cannot have waited in {elapsed_s:,.1f} s. The client's clock or its histogram logs are "
        "wrong.",
    **dict.fromkeys(
        ("link-silent", "server-frozen", "client-paused", "whole-host-paused"),
        "{what:capital} for about {length_s:.1f} s from {start_s:.0f} s on{again:? ({times} times, "
        "and {in_all_s:.1f} s, in all)}. The rate and the latencies include that.",
    ),
    "other-process": "On {host}, {name} (pid {pid}{unit:?, {is_user_unit:?user }unit {unit}}) "
        "took {took:and} between {from_s:.0f} s and {to_s:.0f} s.",
    "unseen-disk-use": "On {host}, the disk moved {bytes:bytes} more than the server did, for an "
        "unseen user.",
    "unseen-cpu-use": "On {host}, unseen processes, of another container or user, took at least "
        "{cpu_s:.0f} s of CPU.",
    "swapping": "On {host}, the host swapped {bytes:bytes}.",
    "cpu-steal": "On {host}, CPU steal: the hypervisor took {share:.0%} of the CPU time that the "
        "host asked for.",
    "clock-step": "On {host}, the clock stepped by {step_s:.1f} s, or the host slept.",
    "frozen-while-settling": "On {host}, the server was frozen by a signal for about {length_s} s "
        "while it settled.",
    "client-saturated": "On {host}, the client was saturated ({share:.0%} of its CPU), so the rate "
        "may be its limit. Add a client host.",
    "cpu-taken": "Other processes or the hypervisor took {share:.0%} of a host's CPU time.",
    "throttled": "Heat throttled the CPUs for {share:.0%} of the time.",
    "client-busy": "The client's CPUs were {share:.0%} busy, so the rate may be its limit.",
    "disturbed-episode": "The {kind} at {start_s:.0f} s may not be the system's. {evidence}",
    "log-doubtful": "{problem}",
    # Cautions
    "stall": "Stalled for {length_s} s from {start_s:.0f} s on, and for {share:.1%} of the time in "
        "all." + _HINT,
    "outside-stall": "Stalled for {length_s} s from {start_s:.0f} s on, when {cause:clause}: that "
        "stall is not the system's.",
    "collapse": "Collapse in throughput: from {from_ops_s:,.0f} to {to_ops_s:,.0f} ops/s, for "
        "{length_s} s from {start_s:.0f} s on." + _HINT,
    "sustained-fall": "Sustained fall in throughput: from a peak of {from_ops_s:,.0f} to "
        "{to_ops_s:,.0f} ops/s, after {start_s:.0f} s." + _HINT,
    "log-remark": "{remark}",
    # Notes
    "agent-note": "On {host}: {text}.",
    "minor-file-damaged": _FILE,
    "census-taken": "An earlier run left it unknown which records the database held, so they were "
        "looked up before this run. There were {records:,}.",
    "load-rechecked": "Its load is invalid as a measurement, so the database was settled and read "
        "back before this run.",
    "before-collector": "YCSB ended {age_s:.0f} s after the server's start, and its first "
        "collector pass can take {period_s:g} s to come, so the rate may leave that work out. "
        "Measure for longer.",
    "closed-early": "An earlier release closed the store when YCSB ended, so compaction that was "
        "still due is left out of its CPU time, writes and space.",
    "work-resumed": "The server went back to work after YCSB ended. The {idle_s:.0f} s of quiet in "
        "between are not counted.",
    "collector-unseen": "No collector pass was seen in the {watched_s:.0f} s after YCSB ended, so "
        "the time, CPU and writes of settling may leave one out.",
    "no-server": "The test-bed started no server, so the server's CPU time, I/O and settling are "
        "unknown.{external:? Nor can other busy programs be told from it. --set pid=NUMBER "
        "measures its process.}",
    "data-in-memory": "The data was on tmpfs, so there are no disk figures.",
    "file-system-miscounts": "The data was on {file_system}, where the server's own counts may "
        "differ from what the disk read and wrote. For disk figures and write amplification, use "
        "ext4 or XFS.",
    "writes-overcharged": "On {host} the kernel charged the server with {charged:bytes} of writes, "
        "but its data's disk wrote {written:bytes}. The totals are the disk's; the timeline is the "
        "charge.",
    "mdb-stat-failed": "mdb_stat gave no figures.{said:? {said}}",
    "engine-log-partial": "Flushes, compactions and write stalls are unknown, because RocksDB's "
        "log was rolled or below its usual detail. Leave out the options info_log_level, "
        "max_log_file_size and log_file_time_to_roll.",
    "never-steady": "Its rate never reached a steady state, so its mean depends on how long it "
        "ran. Run for longer.",
    "very-short": "YCSB ran for only {runtime_s:.1f} s, which is {rehearsed:?too short to give a "
        "steady rate|mostly the JVM warming up}.",
    "binding-not-rehearsed": "Its binding cannot be rehearsed, so the JVM compiled some of it as "
        "it was timed. Measure for a minute or more.",
    "share-of-a-load": "This client inserted only a share of the records, so its rate is not the "
        "whole load's.",
}
