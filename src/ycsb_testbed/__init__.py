"""Measure what storage engines cost under YCSB."""

from pathlib import Path

__version__ = "0.1.0"

# Where the playbooks, workloads and sources that ship with the package are.
ASSETS = Path(__file__).parent
