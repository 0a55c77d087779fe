"""Judges a database by what happened to it: its load, and the runs since, from any folder."""

from collections.abc import Iterator

from ycsb_testbed.analysis.facts import Finding, invalid, suspect
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.collect.protocol import ExitRecord
from ycsb_testbed.planning.shape import writes
from ycsb_testbed.planning.stored_files import reshaped_by

_BEFORE_YCSB = ("starting", "refilling", "checking the load", "warming up")


def load_of(run: Measurement) -> Measurement:
    return run.sibling(run.manifest.phase(run.phase.load))


def may_be_whole(load: Measurement) -> bool:
    """Nothing that is known speaks against the database, whatever became of the load's figures."""
    if load.phase.state != "collected":
        return False
    if any(files.record.get("stage") in _BEFORE_YCSB for files in load.hosts):
        return False
    if all(files.ycsb for files in load.clients):
        all_inserted = load.inserts == load.phase.operations
    else:
        all_inserted = not any(files.record.get("stage") == "measuring" for files in load.hosts)
        all_inserted &= any(files.is_damaged("ycsb.out") for files in load.clients)
    found = load.clients[0].read_back
    bad_keys = found and (found.get("missing") or found.get("wrong") or found.get("errors"))
    return all_inserted and not bad_keys


def _was_checked(run: Measurement) -> bool:
    """Whether this or an earlier run settled the database and read it back, as a load would."""
    return any(other.hosts[0].record.get("checked_load") for other in [*run.earlier_runs, run])


def is_unreliable(run: Measurement) -> bool:
    """Whether its load is invalid, and no run has checked the database since."""
    return load_of(run).summary.verdict == "invalid" and not _was_checked(run)


def load_faults(run: Measurement) -> list[Finding]:
    """A load that settled and was read back has served its run, even if it lost a file since."""
    load = load_of(run)
    if not is_unreliable(run):
        return []
    completed = not load.early_ends and load.clients[0].read_back
    served = may_be_whole(load) and completed and load.summary.settled is not None
    return [] if served else [invalid("load-invalid")]


def _never_began(record: ExitRecord) -> bool:
    # The key is there, and empty, only if the agent saw YCSB end before its first status line.
    ended_at_once = "ycsb_began" in record and record["ycsb_began"] is None
    return record.get("stage") in _BEFORE_YCSB or ended_at_once


def _left_it_unchanged(run: Measurement) -> bool:
    if run.summary.failed:
        return False  # a failed write may have been applied, and a failed read shows damage
    if not writes(run.phase.properties):
        return True
    if all(files.ycsb for files in run.clients):
        return not run.returns.keys() & {"INSERT", "UPDATE", "DELETE"}
    return all(_never_began(files.record) for files in run.clients)


def doubts(run: Measurement) -> Iterator[Finding]:
    faulty = [earlier for earlier in run.earlier_runs if earlier.summary.verdict == "invalid"]
    if spoiled := [earlier.phase.id for earlier in faulty if not _left_it_unchanged(earlier)]:
        yield suspect("earlier-run-invalid", run=spoiled[0])
    for earlier in run.earlier_runs:  # an earlier release allowed this
        for key in reshaped_by(run.manifest, earlier.phase, run.phase)[:1]:
            yield suspect("earlier-run-reshaped", run=earlier.phase.id, setting=key)
    if run.overwritten:
        yield suspect("inserts-overwrote", again=run.overwritten, inserts=run.inserts)
    if others := run.runs_from_elsewhere:
        may_overlap = run.inserts if run.records_before is None else 0
        yield suspect("written-elsewhere", runs=others, inserts=may_overlap)
