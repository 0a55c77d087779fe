"""The lines that YCSB-cpp prints.

A phase ends with three totals. Counts and latencies by operation are only in the status lines,
which `-s` turns on. They are cumulative, and the last is printed after every thread has ended.
"""

import re

TOTAL = re.compile(
    r"\b(?P<phase>Load|Run) "
    r"(?P<name>runtime\(sec\)|operations\(ops\)|throughput\(ops/sec\)): *(?P<value>\S*)"
)
EXCEPTION = "Caught exception: "
# Java's status lines have commas between their figures.
_OPERATION = re.compile(r"\[([A-Z-]{1,40}): (Count=\d{1,19}(?: +[\w.]+=\d{1,19}(?:\.\d+)?)+)\]")
_NAMES = {"Count": "Operations", "Avg": "Average", "Min": "Min", "Max": "Max"}

Figures = dict[str, float]
Percentiles = dict[float, float]


def operations_in(status_line: str) -> dict[str, tuple[Figures, Percentiles]]:
    """Figures are named as in YCSB's summary. Latencies are in microseconds."""
    operations = {}
    for name, text in _OPERATION.findall(status_line):
        fields = {label: float(n) for label, n in re.findall(r"(\S+)=(\S+)", text)}
        figures = {_NAMES[label]: fields[label] for label in _NAMES if label in fields}
        ranks = [label for label in fields if re.fullmatch(r"\d\d(\.\d+)?", label)]
        operations[name] = figures, {float(rank): fields[rank] for rank in ranks}
    return operations
