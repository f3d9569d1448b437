"""Independent binary predictors, as in Nicodemus 2011, Figure 1 and Table 1."""

from typing import Literal

import numpy as np
from pydantic import ConfigDict, Field

from vimstab.datasets.simulations.case_control import (
    MAX_FEATURES,
    CaseControlModel,
    Drawn,
    Frequency,
    OddsRatio,
)


class BinaryModel(CaseControlModel):
    """Predictors X1, X2, … of 0 and 1: one for each odds ratio, then those that mean nothing."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"model": "binary", "seed": 1, "frequency": 0.05}]}
    )

    model: Literal["binary"] = "binary"
    odds_ratios: list[OddsRatio] = Field(
        [3, 2.5, 2, 1.5, 1.25],
        max_length=1000,
        description="Met in the sample itself, as nearly as whole counts allow.",
    )
    frequency: Frequency = Field(0.5, description="The share of 1s in those predictors.")
    nulls: int = Field(40, ge=1, le=MAX_FEATURES, description="Predictors that mean nothing.")
    null_frequencies: list[Frequency] = Field(
        [0.5],
        min_length=1,
        max_length=1000,
        description="The nulls are shared among these in consecutive blocks.",
    )

    @property
    def n_features(self) -> int:
        return len(self.odds_ratios) + self.nulls

    def draw(self, population: np.random.Generator, people: np.random.Generator) -> Drawn:
        names = [f"X{number}" for number in range(1, self.n_features + 1)]
        ones = self._ones(self.frequency)
        in_cases = [self._ones_in_cases(ones, ratio) for ratio in self.odds_ratios]
        signals = [
            np.concatenate(
                [
                    _shuffled(count, self.cases, people),
                    _shuffled(ones - count, self.controls, people),
                ]
            )
            for count in in_cases
        ]
        frequencies = [
            self.null_frequencies[null * len(self.null_frequencies) // self.nulls]
            for null in range(self.nulls)
        ]
        nulls = [_shuffled(self._ones(share), self.n_samples, people) for share in frequencies]
        ratios = dict(zip(names, self.odds_ratios, strict=False))
        truth = {
            "causal": [name for name, ratio in ratios.items() if ratio != 1],
            "odds_ratios": ratios,
            "frequencies": dict(
                zip(names, [self.frequency] * len(ratios) + frequencies, strict=True)
            ),
        }
        return Drawn(names, (column[None] for column in signals + nulls), truth)

    def _ones(self, frequency: float) -> int:
        return min(max(round(frequency * self.n_samples), 1), self.n_samples - 1)

    def _ones_in_cases(self, ones: int, odds_ratio: float) -> int:
        """The share of `ones` for the cases whose 2 × 2 table comes nearest to the odds ratio."""
        in_cases = np.arange(max(ones - self.controls, 0), min(ones, self.cases) + 1)
        in_controls = ones - in_cases
        concordant = in_cases * (self.controls - in_controls)
        discordant = odds_ratio * in_controls * (self.cases - in_cases)
        return int(in_cases[np.argmin(np.abs(concordant - discordant) / (concordant + discordant))])


def _shuffled(ones: int, size: int, rng: np.random.Generator) -> np.ndarray:
    return rng.permutation(size) < ones
