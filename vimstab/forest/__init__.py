"""Random forests that keep no trees, only the sums from which every score follows."""

from vimstab.forest.cost import sums_bytes, tree_seconds, working_bytes
from vimstab.forest.defaults import resolve_params
from vimstab.forest.growing import grow
from vimstab.forest.measures import MEASURES, Measure, measures_for
from vimstab.forest.params import (
    MAX_TREES,
    ForestParams,
    Output,
    Streams,
    derive_key,
    new_seed,
)
from vimstab.forest.scores import Scores
from vimstab.forest.sums import Sums, merge
from vimstab.forest.survival import concordance
from vimstab.forest.training import Training, prepare
from vimstab.forest.warming import warm

#: Raise this with any change that alters the numbers that a seed gives.
ENGINE_VERSION = "3"

__all__ = [
    "ENGINE_VERSION",
    "MAX_TREES",
    "MEASURES",
    "ForestParams",
    "Measure",
    "Output",
    "Scores",
    "Streams",
    "Sums",
    "Training",
    "concordance",
    "derive_key",
    "grow",
    "measures_for",
    "merge",
    "new_seed",
    "prepare",
    "resolve_params",
    "sums_bytes",
    "tree_seconds",
    "warm",
    "working_bytes",
]
