"""Judges a database by what happened to it: its load, and the runs since, from any folder."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ycsb_testbed.collect.protocol import ExitRecord
from ycsb_testbed.model.manifest import LoadState
from ycsb_testbed.planning.shape import writes
from ycsb_testbed.planning.stored_files import reshaped_by

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

_BEFORE_YCSB = ("starting", "checking the load", "warming up")


def _load_of(run: "Measurement") -> "Measurement":
    return run.sibling(run.manifest.phase(run.phase.load))


def _may_be_whole(load: "Measurement") -> bool:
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


def _was_checked(run: "Measurement") -> bool:
    """Whether this or an earlier run settled the database and read it back, as a load would."""
    return any(other.hosts[0].record.get("checked_load") for other in [*run.earlier_runs, run])


def load_state(run: "Measurement") -> LoadState:
    load = _load_of(run)
    if load.summary.verdict != "invalid" or _was_checked(run):
        return LoadState("", may_be_whole=True)
    return LoadState(" ".join(load.summary.reasons), _may_be_whole(load))


def load_faults(run: "Measurement") -> list[str]:
    """A load that settled and was read back has served its run, even if it lost a file since."""
    load, state = _load_of(run), load_state(run)
    cut_short = any(files.record["cause"] for files in load.hosts)
    completed = not cut_short and load.clients[0].read_back
    served = state.may_be_whole and completed and load.summary.settled is not None
    return ["Its load is invalid."] if state.faults and not served else []


def _never_began(record: ExitRecord) -> bool:
    # The key is there, and empty, only if the agent saw YCSB end before its first status line.
    ended_at_once = "ycsb_began" in record and record["ycsb_began"] is None
    return record.get("stage") in _BEFORE_YCSB or ended_at_once


def _left_it_unchanged(run: "Measurement") -> bool:
    if run.summary.failed:
        return False  # a failed write may have been applied, and a failed read shows damage
    if not writes(run.phase.properties):
        return True
    if all(files.ycsb for files in run.clients):
        return not run.returns.keys() & {"INSERT", "UPDATE"}
    return all(_never_began(files.record) for files in run.clients)


def runs_from_elsewhere(run: "Measurement") -> list[str]:
    """Those that the data node saw write to the database, and this folder does not hold."""
    record = run.servers[0].record
    writers = Counter(record.get("earlier_runs", [])) - Counter(record.get("harmless_runs", []))
    own = Counter(run.manifest.job_id(earlier.phase.id) for earlier in run.earlier_runs)
    return [job.rpartition("/")[2] for job in (writers - own).elements()]


def doubts(run: "Measurement") -> Iterator[str]:
    invalid = [earlier for earlier in run.earlier_runs if earlier.summary.verdict == "invalid"]
    if spoiled := [earlier.phase.id for earlier in invalid if not _left_it_unchanged(earlier)]:
        yield (
            f"An earlier run on this database, {spoiled[0]}, is invalid, "
            "so this one did not begin as planned."
        )
    for earlier in run.earlier_runs:  # an earlier release allowed this
        for key in reshaped_by(run.manifest, earlier.phase, run.phase)[:1]:
            yield (
                f"An earlier run on this database, {earlier.phase.id}, had another {key}, "
                "so the stored files may not be as this run's settings say. Load again."
            )
    if again := min(run.inserts, run.earlier_inserts):
        yield (
            f"{again:,} of its {run.inserts:,} inserts overwrote those of an earlier run, "
            "since YCSB numbers them from the load's last key. "
            "Load again before each run that inserts."
        )
    if others := runs_from_elsewhere(run):
        overlap = ", and this run's inserts may have overwritten its records" * bool(run.inserts)
        yield (
            f"The database was written to by {' and '.join(others)} of another copy of this "
            f"results folder. What it holds is not known here{overlap}. Run from one copy only."
        )
