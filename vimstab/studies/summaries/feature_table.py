"""The table of features: where each ranks, and how steadily."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from vimstab.agreement.blocks import block_frequencies
from vimstab.agreement.ranks import mid_ranks, rank_spread, top_frequencies
from vimstab.datasets.dataset import Dataset
from vimstab.forest import Measure
from vimstab.studies.plan import Readoff
from vimstab.wording import short_name

#: A feature is steady if it is on the shortlist in this share of the forests.
STEADY = 0.8

#: Further columns of the table, each in the order of the features.
Columns = Mapping[str, np.ndarray | pl.Series]


def score_matrix(readoffs: Sequence[Readoff], measure: Measure) -> np.ndarray:
    """One read-off a row, one feature a column."""
    first = readoffs[0].scores.measure(measure)
    matrix = np.empty((len(readoffs), len(first)))
    matrix[0] = first
    for row, readoff in zip(matrix[1:], readoffs[1:], strict=True):
        row[:] = readoff.scores.measure(measure)
    return matrix


def rank_columns(
    matrix: np.ndarray, select_k: Sequence[int], score: np.ndarray | None = None
) -> dict[str, np.ndarray]:
    """The numbers that every features table has. `score` is by default the mean of the rows."""
    score = matrix.mean(axis=0) if score is None else score
    ranks = mid_ranks(matrix)
    frequencies = zip(select_k, top_frequencies(ranks, select_k), strict=True)
    return {
        "score": score,
        "score_sd": matrix.std(axis=0, ddof=1),
        "rank": mid_ranks(score[None])[0].astype(np.float64),
        **rank_spread(ranks),
        **{f"top_{k}_frequency": frequency for k, frequency in frequencies},
    }


def best_first(features: Sequence[str], measure: str, columns: Columns) -> pl.DataFrame:
    table = pl.DataFrame({"feature": pl.Series(features, dtype=pl.String)})
    table = table.with_columns(measure=pl.lit(measure), **columns)
    return table.sort("rank", maintain_order=True).fill_nan(None)


def measure_features(
    dataset: Dataset,
    measure: str,
    matrix: np.ndarray,
    select_k: Sequence[int],
    *,
    score: np.ndarray | None = None,
    extra: Columns | None = None,
) -> pl.DataFrame:
    """One measure's rows, from its scores in each forest."""
    columns = {
        "display_name": display_names(dataset),
        **rank_columns(matrix, select_k, score),
        **block_frequencies(dataset, matrix, select_k),
        **(extra or {}),
    }
    return best_first(dataset.features, measure, columns)


def display_names(dataset: Dataset) -> pl.Series:
    """Each feature's annotation or else its name, with a lineage cut to its last named rank."""
    names = pl.Series(dataset.features, dtype=pl.String)
    if given := dataset.display_names:
        names = names.scatter(list(given), list(given.values()))
    lineages = names.str.contains(r"[;|]|\.p__").arg_true()
    if lineages.is_empty():
        return names
    return names.scatter(lineages, [short_name(name) for name in names.gather(lineages)])


def join_measures(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """One table of all measures. A column that a measure lacks is null in its rows."""
    return pl.concat(tables, how="diagonal")
