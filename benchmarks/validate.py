"""Checks the inferences against what really happens: `python -m benchmarks.validate NAME FOLDER`.

FOLDER holds datasets as NAME.csv.gz, each with its label in the column "class".
"""

import argparse
from importlib import import_module
from pathlib import Path

CHECKS = ("forecast", "converge", "calibration", "simulations", "remedies", "sources")
CHECKS += ("seeds", "power", "snps", "design", "replication", "panel", "cohorts")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=CHECKS)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    import_module(f"benchmarks.validation.{arguments.name}").main(arguments.folder)
