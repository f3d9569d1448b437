"""Forecasts from 2,000 trees against ten real forests of 20,000, on wide data and its halves."""

from pathlib import Path

import polars as pl

from benchmarks.validation.common import datasets, half, is_wide, print_table, study
from vimstab.datasets.dataset import Dataset

SIZE = 20_000
#: Runs and trees of each pilot.
PILOTS = ((4, 500), (10, 200), (2, 1_000))


def compare(name: str, part: str, dataset: Dataset) -> list[dict]:
    measured = study(dataset, "intrinsic", 0, forest={"ntree": SIZE}).result.stability
    truth = {(row.measure, row.index): row.mean for row in measured}
    return [
        {"name": name, "part": part, "measure": row.measure, "index": row.index}
        | {"true": true, "error": row.mean - true, "covered": row.ci[0] <= true <= row.ci[1]}
        for seed, (runs, ntree) in enumerate(PILOTS, 1)
        for row in study(
            dataset, "intrinsic", seed, runs=runs, forest={"ntree": ntree}
        ).result.forecast
        if row.ntree == SIZE and (true := truth[row.measure, row.index]) is not None
    ]


def main(folder: Path) -> None:
    found = pl.DataFrame(
        row
        for name, dataset in datasets(folder)
        if is_wide(dataset)
        for row in compare(name, "all", dataset) + compare(name, "half", half(dataset))
    )
    error = pl.col("error")
    each = (
        found.filter(pl.col("index") == "kuncheva", pl.col("measure") != "mda_scaled")
        .group_by("name", "part", "measure", maintain_order=True)
        .agg(pl.col("true").first(), worst=error.get(error.abs().arg_max()))
        .pivot("measure", index=["name", "part"])
    )
    print_table(each.columns, each.rows())
    overall = found.group_by("index", "measure", "part").agg(
        forecasts=pl.len(),
        mean_error=error.abs().mean(),
        largest=error.abs().max(),
        within_002=(error.abs() <= 0.02).mean(),
        within_004=(error.abs() <= 0.04).mean(),
        covered=pl.col("covered").mean(),
    )
    print_table(overall.columns, overall.sort("index", "measure", "part").rows())
