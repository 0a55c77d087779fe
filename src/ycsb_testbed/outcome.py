"""What a command that measured says at its end."""

from pathlib import Path

from ycsb_testbed import console
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.analysis.summary import summary_tables


def tell(folder: Path, phase_ids: list[str]) -> int:
    """Returns the exit status that these phases earn."""
    results = open_results(folder)
    own = [measured for measured in results.measurements if measured.phase.id in phase_ids]
    for measured in own:
        for warning in measured.summary["warnings"]:
            console.warn(f"{measured.phase.title}: {warning}")
    console.show(*summary_tables(results))
    console.show(f"Results: {folder}")
    invalid = [measured for measured in own if measured.summary["verdict"] == "invalid"]
    for measured in invalid:
        console.say(f"Invalid: {measured.phase.title}: {' '.join(measured.summary['reasons'])}", "red")
    if left := results.manifest.in_state("planned", "started"):
        console.say(f"Phases not yet measured: {len(left)}. `testbed resume` goes on with them.")
    return int(bool(invalid))
