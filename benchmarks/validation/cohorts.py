"""Validation on real cohorts. FOLDER holds the two series of mtbls92, and crc_5cohorts."""

from pathlib import Path

import vimstab
from benchmarks.validation.common import print_table


def main(folder: Path) -> None:
    first, second = (
        vimstab.read(folder / f"mtbls92_{series}.csv.gz", label="Menopause")
        for series in ("discovery", "validation")
    )
    crc = vimstab.read(folder / "crc_5cohorts.csv.gz", label="class")
    studies = [
        vimstab.run_study(first, {"kind": "validation", "seed": 1}, validation=second),
        vimstab.run_study(crc, {"kind": "validation", "cohort": "cohort", "seed": 1}),
    ]
    for study in studies:
        print_table(
            ["validated on", "samples", "overlap", "replicated", "AUC", "low", "high"],
            (
                [
                    one["name"],
                    one["n_validation"],
                    one["overlap"],
                    len(one["replicated"]),
                    one["auc"],
                    *one["auc_ci"],
                ]
                for one in study["validation"]["cohorts"]
            ),
        )
        print(*study["sentences"], sep="\n", end="\n\n")
    print(*vimstab.run_study(first, {"kind": "replication", "seed": 1})["sentences"], sep="\n")
