"""Runs that insert and delete: what cannot be asked, and what the nodes need to keep the ledger."""

import math
from collections.abc import Iterator

from ycsb_testbed.collect.protocol import KEYS_AFTER, KEYS_BEFORE, KeysOrder
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.planning import access, estimates
from ycsb_testbed.planning.shape import mix
from ycsb_testbed.ycsb.workload_keys import TRACE


def deletes(run: Phase) -> bool:
    """By chance. A trace knows its own keys, and needs no ledger."""
    draws = not run.creates_database and TRACE not in run.properties
    return draws and bool(mix(run.properties)["delete"])


def most_new_numbers(manifest: Manifest, run: Phase) -> int:
    """Operations are drawn by chance, and the luckiest client sets how far the numbers reach."""
    share, clients = estimates.most_inserts(manifest, run), len(manifest.ycsb_hosts(run))
    with_luck = share and share + 8 * math.isqrt(share * clients) + 20 * clients
    keys_left = access.most_keys(run.properties) - (run.records or 0)
    return min(with_luck, (run.operations or 0) + clients - 1, keys_left)


def _changes_the_load(run: Phase) -> bool:
    """A copy is thrown away, and its ledger with it."""
    is_on_the_load = run.kind == "run" and not run.restores
    return is_on_the_load and bool(deletes(run) or mix(run.properties)["insert"])


def order(manifest: Manifest, phase: Phase) -> KeysOrder:
    begun = [run for run in estimates.runs_before(manifest, phase) if run.state != "planned"]
    changes = _changes_the_load(phase)
    return KeysOrder(
        clients=len(manifest.ycsb_hosts(phase)),
        most_inserts=most_new_numbers(manifest, phase) if changes else 0,
        deletes=changes and deletes(phase),
        earlier_inserts=max((most_new_numbers(manifest, run) for run in begun), default=0),
    )


def of_the_database(phase: Phase) -> dict[str, str]:
    """For a Java program that looks at all of its records."""
    return {} if phase.creates_database else {"keys.before": f"../{KEYS_BEFORE}"}


def of_a_client(manifest: Manifest, phase: Phase, client: int) -> dict[str, str]:
    """For Share.java."""
    found, clients = of_the_database(phase), len(manifest.ycsb_hosts(phase))
    if found and clients > 1:
        found |= {"keys.clients": str(clients), "keys.client": str(client)}
        # No client hears of another's deletes, and nothing orders two hosts' writes of one key.
        found["keys.apart"] = str(bool(deletes(phase) or phase.crash)).lower()
    return found | ({"keys.after": f"../{KEYS_AFTER}"} if _changes_the_load(phase) else {})


def census_properties(run: Phase) -> dict[str, str]:
    """For Census.java."""
    return of_the_database(run) | {
        "keys.after": f"../{KEYS_AFTER}",
        "census.stall_s": str(math.ceil(run.settings.stall_limit_s)),
        "operationcount": run.properties["threadcount"],  # so that each has a connection
    }


def _growth(run: Phase) -> float:
    shares = mix(run.properties)
    return (shares["insert"] - shares["delete"]) * (run.operations or 0)


def _most_records_before(manifest: Manifest, run: Phase) -> float:
    """A run that has a time limit, or was stopped, may have deleted little."""
    return (run.records or 0) + sum(
        _growth(each)
        if each.state == "planned" and not each.time_limit_s
        else max(_growth(each), 0)
        for each in estimates.runs_before(manifest, run)
    )


def faults(manifest: Manifest, phase: Phase) -> Iterator[str]:
    properties = phase.properties
    if properties.get("scanstart") == "first" and properties["insertorder"] != "ordered":
        yield "scanstart=first needs a load with insertorder=ordered"
    if not deletes(phase):
        return
    if not manifest.description_of(phase).deletes:
        yield "it cannot delete. Choose a workload without deletes, or leave this system out"
    if access.WALK in properties:
        yield "a walk counts the records, so it cannot go with deletes"
    loss, records = round(-_growth(phase)), round(_most_records_before(manifest, phase))
    if loss > records and not phase.time_limit_s:
        yield (
            f"the run would delete {loss:,} more records than it inserts, and the database will "
            f"have at most {records:,}. Load more, or delete less"
        )
