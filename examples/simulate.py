"""Writes expression.csv and samples.csv beside this file. README.md describes them."""

from pathlib import Path

import numpy as np
import polars as pl

SAMPLES, GENES = 100, 200
#: Genes by number, from 1.
CHANGED_BY_DISEASE = {12: 1.9, 47: -1.8, 58: 1.7, 101: 1.6, 133: -1.6, 176: 1.5}
CHANGED_BY_BATCH = range(5, GENES + 1, 10)

rng = np.random.default_rng(1)
ill = np.arange(SAMPLES) % 2 == 0
# Four patients in five were run in the second batch, and one healthy donor in five.
second_batch = ill == (np.arange(SAMPLES) // 2 % 5 != 0)

cells = rng.normal(size=(GENES, SAMPLES))
for gene, shift in CHANGED_BY_DISEASE.items():
    cells[gene - 1] += shift * ill
for gene in CHANGED_BY_BATCH:
    cells[gene - 1] += rng.choice([-3.0, 3.0]) * second_batch
cells = 0.5 * cells + rng.uniform(5, 11, size=(GENES, 1))

names = [f"S{number:03}" for number in range(1, SAMPLES + 1)]
genes = {"gene": [f"G{number:03}" for number in range(1, GENES + 1)]}
sheet = {
    "sample": names,
    "diagnosis": np.where(ill, "disease", "healthy"),
    "batch": np.where(second_batch, "B", "A"),
    "age": rng.integers(35, 75, SAMPLES),
}
here = Path(__file__).parent
expression = pl.DataFrame(genes | dict(zip(names, cells.T, strict=True)))
expression.write_csv(here / "expression.csv", float_precision=2)
pl.DataFrame(sheet).write_csv(here / "samples.csv")
