"""How the samples were collected, as far as it bears on what a label's link to a feature means."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Design:
    #: int32 codes from 0, equal for the samples of one subject. None if each has only one.
    subjects: np.ndarray | None = None

    @property
    def n_subjects(self) -> int | None:
        return None if self.subjects is None else int(self.subjects.max()) + 1
