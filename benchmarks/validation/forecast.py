"""Forecasts from pilots of 2,000 to 200,000 trees against ten real forests, for every measure."""

from pathlib import Path

import polars as pl

from benchmarks.validation.common import datasets, print_table, study
from vimstab.datasets.dataset import Dataset
from vimstab.forest import measures_for

SIZES = [5_000, 20_000, 50_000]
#: Runs and trees of each pilot.
PILOTS = ((4, 500), (10, 200), (10, 600), (10, 2_000), (10, 6_000), (10, 20_000))
#: Beyond this many samples, 800,000 trees with every measure take many minutes.
MOST_SAMPLES = 400


def compare(name: str, dataset: Dataset) -> list[dict]:
    measures = list(measures_for(dataset.outcome))
    measured = study(dataset, "ntree_sweep", 0, values=SIZES, measures=measures).result.stability
    truth = {
        (row.measure, row.index, row.setting.get("ntree")): row.mean
        for row in measured
        if row.source == "intrinsic"
    }
    return [
        {"name": name, "pilot": runs * ntree, "measure": row.measure, "index": row.index}
        | {
            "error": row.ci and abs(row.mean - true),
            "covered": row.ci and row.ci[0] <= true <= row.ci[1],
            "half_width": row.ci and (row.ci[1] - row.ci[0]) / 2,
        }
        for seed, (runs, ntree) in enumerate(PILOTS, 1)
        for row in study(
            dataset, "intrinsic", seed, runs=runs, measures=measures, forest={"ntree": ntree}
        ).result.forecast
        if (true := truth.get((row.measure, row.index, row.ntree))) is not None
    ]


def main(folder: Path) -> None:
    found = pl.DataFrame(
        [
            row
            for name, dataset in datasets(folder)
            if dataset.n_samples <= MOST_SAMPLES
            for row in compare(name, dataset)
        ],
        infer_schema_length=None,
    )
    kuncheva = found.filter(index="kuncheva")
    for rows, by in (
        (kuncheva, "measure"),
        (kuncheva, "pilot"),
        (kuncheva, "name"),
        (found, "index"),
    ):
        table = rows.group_by(by, maintain_order=True).agg(
            forecasts=pl.col("error").count(),
            withheld=pl.col("error").null_count(),
            mean_error=pl.col("error").mean(),
            largest=pl.col("error").max(),
            covered=pl.col("covered").mean(),
            half_width=pl.col("half_width").mean(),
        )
        print_table(table.columns, table.rows())
