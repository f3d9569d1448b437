"""Which features an audit trusts, alone or as a block."""

import numpy as np
import polars as pl

from vimstab.agreement.blocks import block_frequencies
from vimstab.datasets.dataset import Dataset
from vimstab.studies.designs.shuffles import LEVEL, STEADY, Tested
from vimstab.studies.kinds.audit.result import Prediction
from vimstab.studies.kinds.audit.verdict import STRICT_LEVEL


def trust_level(prediction: Prediction, shuffles: int) -> float:
    """The q-value that trust needs. Alone, q ≤ 0.05 would trust one noise dataset in twenty."""
    clear = (prediction.p_value or 1) <= max(STRICT_LEVEL, 1 / (1 + shuffles))
    return LEVEL if clear else STRICT_LEVEL


def trust(
    dataset: Dataset, tested: Tested, resampled: np.ndarray, shortlist: int, level: float
) -> tuple[np.ndarray, list[list[str]]]:
    """A mask of the trusted features, and the blocks that are trusted though no member is."""
    real = tested.columns["q_value"] <= level
    trusted = real & tested.steady
    features = pl.DataFrame(block_frequencies(dataset, resampled, [shortlist])).with_columns(
        feature=pl.Series(dataset.features),
        score=resampled.mean(axis=0),
        real=real,
        trusted=trusted,
    )
    blocks = (
        features.filter(
            pl.col("block").is_not_null(), pl.col(f"block_top_{shortlist}_frequency") >= STEADY
        )
        .sort("score", descending=True, maintain_order=True)
        .group_by("block", maintain_order=True)
        .agg("feature", pl.col("real", "trusted").any())
        .filter(pl.col("real") & ~pl.col("trusted"))
    )
    return trusted, blocks["feature"].to_list()
