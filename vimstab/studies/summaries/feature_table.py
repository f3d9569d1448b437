"""The table of features: where each ranks, and how steadily."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from vimstab.agreement.blocks import block_frequencies
from vimstab.agreement.ranks import mid_ranks, rank_spread
from vimstab.agreement.shortlists import Shortlists
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.encoding import block_slices
from vimstab.forest import Measure
from vimstab.pauses import pause, with_pauses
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
    for row, readoff in with_pauses(zip(matrix[1:], readoffs[1:], strict=True)):
        row[:] = readoff.scores.measure(measure)
    return matrix


def rank_columns(shortlists: Shortlists, score: np.ndarray | None = None) -> dict[str, np.ndarray]:
    """The numbers that every features table has. `score` is by default the mean of the rows."""
    matrix = shortlists.matrix
    score = matrix.mean(axis=0) if score is None else score
    # In wide data most features are never used, and the first of those stands for them all.
    is_used = (matrix.max(axis=0) > 0) | (matrix.min(axis=0) < 0)
    stand_in = is_used.argmin()
    is_used[stand_in] = True
    used, places = np.flatnonzero(is_used), is_used.cumsum() - 1
    places[~is_used] = places[stand_in]
    blocks = block_slices(len(used), len(matrix))
    deviation = np.concatenate([matrix[:, used[block]].std(axis=0, ddof=1) for block in blocks])
    spread = rank_spread(mid_ranks(matrix, used))
    names = map("top_{}_frequency".format, shortlists.sizes)
    return {
        "score": score,
        "score_sd": deviation[places],
        "rank": mid_ranks(score[None])[0].astype(np.float64),
        **{name: column[places] for name, column in spread.items()},
        **dict(zip(names, shortlists.frequencies, strict=True)),
    }


def best_first(names: pl.Series, measure: str, columns: Columns) -> pl.DataFrame:
    pause()
    table = names.to_frame("feature").with_columns(measure=pl.lit(measure), **columns)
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
    names, shortlists = pl.Series(dataset.features, dtype=pl.String), Shortlists(matrix, select_k)
    columns = {
        "display_name": _display_names(names, dataset.display_names),
        **rank_columns(shortlists, score),
        **block_frequencies(dataset, shortlists),
        **(extra or {}),
    }
    return best_first(names, measure, columns)


def _display_names(names: pl.Series, given: Mapping[int, str]) -> pl.Series:
    """Each feature's annotation or else its name, with a lineage cut to its last named rank."""
    names = names.clone()
    if given:
        names = names.scatter(list(given), list(given.values()))
    lineages = names.str.contains(r"[;|]|\.p__").arg_true()
    if lineages.is_empty():
        return names
    return names.scatter(lineages, [short_name(name) for name in names.gather(lineages)])


def join_measures(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """One table of all measures. A column that a measure lacks is null in its rows."""
    return pl.concat(tables, how="diagonal")
