"""How the samples were collected, as far as it bears on what a label's link to a feature means."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

#: Why a covariate is adjusted for. An `other` one never is: it may be a consequence of the label.
Role = Literal["technical", "demographic", "asked", "other"]
Normalisation = Literal["none", "total", "median_ratio"]


@dataclass(frozen=True, eq=False)
class Covariate:
    """A column that describes the samples and is no feature."""

    name: str
    role: Role
    #: float64, NaN where missing: numbers, or positions in `levels`.
    values: np.ndarray
    #: Empty for numbers.
    levels: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Design:
    #: int32 codes from 0, equal for the samples of one subject. None if each has only one.
    subjects: np.ndarray | None = None
    #: The column that `subjects` came from, if it has a name.
    grouped_by: str | None = None
    covariates: tuple[Covariate, ...] = ()
    #: Columns that only recode the label, and were left out.
    label_copies: tuple[str, ...] = ()
    #: Features that the user said to keep, even if they recode the label.
    kept: tuple[str, ...] = ()
    #: The samples' identifiers; empty if they have none.
    sample_ids: tuple[str, ...] = ()
    #: How the cells were scaled since they were read. A stored dataset's never are.
    normalised: Normalisation = "none"
    #: False for a dataset of format 1, which kept no covariates.
    recorded: bool = True

    @property
    def n_subjects(self) -> int | None:
        return None if self.subjects is None else int(self.subjects.max()) + 1

    @property
    def adjusted_for(self) -> tuple[Covariate, ...]:
        return tuple(one for one in self.covariates if one.role != "other")
