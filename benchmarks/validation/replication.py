"""Replication forecasts against the other half of real datasets, and against simulated cohorts."""

from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.validation.common import datasets, print_table, study
from benchmarks.validation.populations import Population, population, scores
from vimstab.agreement.ranks import mid_ranks
from vimstab.agreement.shortlists import top_membership
from vimstab.datasets.adjustment import adjusted
from vimstab.datasets.dataset import Dataset
from vimstab.studies.designs.sampling import Sampler
from vimstab.studies.kinds.validation.joining import take_samples
from vimstab.studies.result import Summary

SPLITS, POPULATIONS, MOST_FEATURES = 4, 20, 4_000
TARGET = 0.6
#: The sizes at which a simulation's true overlap is measured, as multiples of the cohort's.
MULTIPLES = np.array([0.5, 1, 2, 4, 8])


def against(summary: Summary, features: tuple[str, ...], others: np.ndarray) -> dict:
    """`others` holds the scores of new cohorts, a row each."""
    found = summary.result.replication
    top = summary.features.head(found.k)
    at = [features.index(name) for name in top["feature"]]
    shared, ranks = top_membership(others, found.k)[:, at], mid_ranks(others)[:, at]
    real = shared.mean(axis=1)
    inside = (top["new_rank_low"].to_numpy() <= ranks) & (ranks <= top["new_rank_high"].to_numpy())
    return {
        "forecast": found.overlap,
        "real": real.mean(),
        "error_of_one": np.abs(real - found.overlap).mean(),
        "covered": np.mean((found.ci[0] - 1e-9 <= real) & (real <= found.ci[1] + 1e-9)),
        "half_width": (found.ci[1] - found.ci[0]) / 2,
        "ranks_covered": inside.mean(),
    }


def halves(name: str, dataset: Dataset) -> list[dict]:
    chance = np.random.default_rng(0).permutation(dataset.n_features)
    dataset = dataset.without(dataset.features[at] for at in chance[MOST_FEATURES:])
    rows = []
    for split in range(SPLITS):
        side = Sampler(dataset).folds(2, split)
        pair = [take_samples(dataset, np.flatnonzero(side == half)) for half in (0, 1)]
        for own, other in pair, pair[::-1]:
            summary = study(own, "replication", split, splits=8)
            measure = summary.result.replication.measure
            there = scores(adjusted(other), measure, 10_000, split)[None]
            rows.append({"name": name, "n": own.n_samples} | against(summary, own.features, there))
    return rows


def true_need(source: Population, n: int, measure: str, rng: np.random.Generator) -> float:
    """In multiples of `n`; infinite if the largest size falls short."""
    overlaps: list[float] = []
    for multiple in MULTIPLES:
        cohorts = (source.draw(int(n * multiple), rng) for _ in range(4))
        tops = top_membership(np.array([scores(one, measure, 1_500, 0) for one in cohorts]), 20)
        overlaps.append(np.mean([a @ b / 20 for a, b in combinations(tops, 2)]))
        if overlaps[-1] >= TARGET:
            sizes = np.log(MULTIPLES[: len(overlaps)])
            return float(np.exp(np.interp(TARGET, overlaps[-2:], sizes[-2:])))
    return np.inf


def simulated(number: int) -> list[dict]:
    source, rng = population(number, 500), np.random.default_rng([2, number])
    n = (60, 100, 150)[number % 3]
    cohorts = [source.draw(n, rng) for _ in range(6)]
    summaries = [study(one, "replication", 1, splits=8, target=TARGET) for one in cohorts[:3]]
    measure = summaries[0].result.replication.measure
    every = np.array([scores(one, measure, 3_000, 0) for one in cohorts])
    need = n * true_need(source, n, measure, rng)
    rows = []
    for at, summary in enumerate(summaries):
        said = summary.result.replication.samples_needed
        rows.append(
            {"name": source.label, "n": n}
            | against(summary, cohorts[at].features, np.delete(every, at, axis=0))
            | {"in_sight": need < np.inf, "twofold": said and bool(need / 2 <= said <= need * 2)}
        )
    return rows


def main(folder: Path) -> None:
    real = pl.DataFrame(
        row
        for name, dataset in datasets(folder)
        if 60 <= dataset.n_samples <= 1_000
        for row in halves(name, dataset)
    )
    # Against the mean over splits, which has less of one list's luck than any single half.
    real = real.with_columns(error=(pl.col("forecast") - pl.col("real").mean().over("name")).abs())
    drawn = pl.DataFrame(
        [row for number in range(POPULATIONS) for row in simulated(number)],
        infer_schema_length=None,
    ).with_columns(error=(pl.col("forecast") - pl.col("real")).abs())
    for found in real, drawn:
        both = pl.concat([found, found.with_columns(name=pl.lit("all"))])
        table = both.group_by("name", maintain_order=True).mean()
        print_table(table.columns, table.rows())
    named = drawn["twofold"].drop_nulls()
    print(
        f"A need was named in {len(named)} of {len(drawn)}, and {named.sum()} were within twofold."
    )
