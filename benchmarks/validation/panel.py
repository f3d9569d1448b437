"""A panel's estimate on pure noise, and against what its features do in fresh samples."""

import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.validation.common import print_table, study
from benchmarks.validation.populations import Population, population
from vimstab.agreement.prediction import performance
from vimstab.forest import Scores, Streams, grow, prepare, resolve_params
from vimstab.studies.kinds import parse_spec
from vimstab.studies.kinds.panel.training import panel_nodesize
from vimstab.studies.kinds.validation.joining import take_samples
from vimstab.studies.runner import run

NOISE, SIGNAL, FRESH = 40, 60, 2_000


def compare(source: Population, n: int, seed: int) -> dict:
    """The truth is a forest on the cohort and its panel, tried on fresh samples."""
    both = source.draw(n + FRESH, np.random.default_rng([3, seed]))
    fresh = np.arange(n, n + FRESH)
    panel = study(take_samples(both, np.arange(n)), "panel", seed, max_size=20).result.panel
    features = np.sort([both.features.index(name) for name in panel.features])
    params = resolve_params(
        both, nodesize=panel_nodesize(n), outputs=["mdg"], n_features=len(features)
    )
    sums = grow(prepare(both, features=features, held_out=fresh), params, Streams.derive(0), 0, 300)
    true = performance(both.outcome.take(fresh), Scores(sums).held_out_predictions).value
    low, high = panel.value_ci
    return {
        "data": source.label if len(source.effects) else "noise",
        "size": len(features),
        "estimate": panel.value,
        "fresh": true,
        "covered": low <= true <= high,
        "half_width": (high - low) / 2,
        "predicts": panel.beats_chance,
    }


def main(folder: Path) -> None:
    noise = Population("two classes", 300, np.zeros(0), 0)
    sources = [*[noise] * NOISE, *(population(100 + number, 300) for number in range(SIGNAL))]
    found = pl.DataFrame(
        compare(source, (60, 100)[seed % 2], seed) for seed, source in enumerate(sources)
    )
    real = found.filter(pl.col("data") != "noise").with_columns(data=pl.lit("all but noise"))
    table = (
        pl.concat([found, real])
        .group_by("data", maintain_order=True)
        .agg(pl.len(), pl.all().mean(), estimate_sd=pl.col("estimate").std())
    )
    print_table(table.columns, table.rows())

    wide = population(0, 10_000).draw(100, np.random.default_rng(0))
    spec = parse_spec({"kind": "panel", "seed": 1})
    started, cpu = time.perf_counter(), time.process_time()
    data = spec.study_data(wide)
    run(data, spec.resolve(data), n_jobs=2)
    wall, cpu = time.perf_counter() - started, time.process_time() - cpu
    print(f"100 × 10,000 on two threads: {wall:.1f} s, and {cpu:.1f} s of CPU.")
