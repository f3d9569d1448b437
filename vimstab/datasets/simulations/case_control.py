"""What the simulation models have in common."""

from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_CELLS = 100_000_000
MAX_FEATURES = 100_000

Frequency = Annotated[float, Field(gt=0, lt=1)]
OddsRatio = Annotated[float, Field(ge=0.001, le=1000)]


class Drawn(NamedTuple):
    names: list[str]
    #: Runs of features, a feature a row. Cases stand before controls.
    blocks: Iterator[np.ndarray]
    #: Which features matter.
    truth: dict[str, Any]


class CaseControlModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    seed: int | None = Field(None, ge=0, lt=2**53, description="Drawn and recorded if not given.")
    cases: int = Field(1000, ge=2, le=500_000)
    controls: int = Field(1000, ge=2, le=500_000)

    @property
    def n_samples(self) -> int:
        return self.cases + self.controls

    @property
    def n_features(self) -> int:
        raise NotImplementedError

    def draw(self, population: np.random.Generator, people: np.random.Generator) -> Drawn:
        """`population` settles what all draws share, and `people` who is in this one."""
        raise NotImplementedError

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if self.n_samples * self.n_features > MAX_CELLS:
            raise ValueError(
                f"{self.n_samples:,} samples of {self.n_features:,} features are more than the "
                f"limit of {MAX_CELLS:,} simulated cells"
            )
        return self
