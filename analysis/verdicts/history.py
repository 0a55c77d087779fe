"""What had happened to a database before a run: its load, and the runs since, from this folder or a copy of it."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ycsb_testbed.model.manifest import LoadState
from ycsb_testbed.planning.shape import writes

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
    read_back = load.clients[0].read_back or {}
    return all_inserted and not any(read_back.get(count) for count in ("missing", "wrong", "errors"))


def was_checked(run: "Measurement") -> bool:
    """Whether this run, or one before it, settled the database and read it back in the load's stead."""
    return any(other.hosts[0].record.get("checked_load") for other in [*run.earlier_runs, run])


def load_state(run: "Measurement") -> LoadState:
    load = _load_of(run)
    if load.summary["verdict"] != "invalid" or was_checked(run):
        return LoadState("", may_be_whole=True)
    return LoadState(" ".join(load.summary["reasons"]), _may_be_whole(load))


def load_faults(run: "Measurement") -> list[str]:
    """A load that settled and was read back has served its run, even if a file of its own was lost since."""
    load, state = _load_of(run), load_state(run)
    completed = not any(files.record["cause"] for files in load.hosts) and load.clients[0].read_back
    served = state.may_be_whole and completed and load.summary["settled"] is not None
    return ["Its load is invalid."] if state.faults and not served else []


def _left_it_unchanged(run: "Measurement") -> bool:
    if run.summary["failed"]:
        return False  # a write that failed may have been applied, and a read that did shows damage
    if not writes(run.phase.properties):
        return True
    if all(files.ycsb for files in run.clients):
        return not run.returns.keys() & {"INSERT", "UPDATE"}
    # The key is there, and empty, only if the agent saw YCSB end before its first status line.
    records = [files.record for files in run.clients]
    return all(record.get("stage") in _BEFORE_YCSB or record.get("ycsb_began", True) is None for record in records)


def runs_from_elsewhere(run: "Measurement") -> list[str]:
    """Those that the data node saw write to the database, and this folder does not hold."""
    record = run.servers[0].record
    writers = Counter(record.get("earlier_runs", [])) - Counter(record.get("harmless_runs", []))
    own = Counter(run.manifest.job_id(earlier.phase.id) for earlier in run.earlier_runs)
    return [job.rpartition("/")[2] for job in (writers - own).elements()]


def doubts(run: "Measurement") -> Iterator[str]:
    invalid = [earlier for earlier in run.earlier_runs if earlier.summary["verdict"] == "invalid"]
    if spoiled := [earlier.phase.id for earlier in invalid if not _left_it_unchanged(earlier)]:
        yield f"An earlier run on this database, {spoiled[0]}, is invalid, so this one did not begin as planned."
    if again := min(run.inserts, run.earlier_inserts):
        yield (
            f"{again:,} of its {run.inserts:,} inserts overwrote those of an earlier run, since YCSB numbers them "
            "from the load's last key. Load again before each run that inserts."
        )
    if others := runs_from_elsewhere(run):
        overlap = ", and this run's inserts may have overwritten its records" * bool(run.inserts)
        yield (
            f"The database was written to by {' and '.join(others)} of another copy of this results folder. "
            f"What it holds is not known here{overlap}. Run from one copy only."
        )
