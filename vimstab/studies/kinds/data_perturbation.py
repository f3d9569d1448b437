from functools import partial
from typing import Literal, Self

import numpy as np
from pydantic import Field

from vimstab.datasets.dataset import Dataset
from vimstab.errors import InputError
from vimstab.forest import Training, derive_key, prepare
from vimstab.studies.designs.sampling import Sampler, check_training_rows
from vimstab.studies.plan import Grown, RoundState
from vimstab.studies.result import Summary
from vimstab.studies.spec import MAX_REPEATS, Groups, StudySpec
from vimstab.studies.summaries.sweeps import grid_pairs, summarise_grid


class DataPerturbation(StudySpec):
    """How far the ranking moves between cross-validation folds, beside how far by chance alone.

    Figures 4 and 5 of Wang, Yang & Luo 2016. Features are ranked over all the forests.
    """

    kind: Literal["data_perturbation"] = "data_perturbation"
    folds: int = Field(10, ge=2, le=MAX_REPEATS, description="Each training set leaves out one.")

    def _fold_of_rows(self, dataset: Dataset) -> np.ndarray:
        sampler = Sampler(dataset)
        if self.folds > sampler.count:
            raise InputError(
                f"folds is {self.folds}, but the dataset has only {sampler.count} {sampler.noun}. "
                "Ask for fewer folds."
            )
        return 1 + sampler.folds(self.folds, derive_key(self.drawn_seed, "folds"))

    def resolve(self, dataset: Dataset) -> Self:
        spec = super().resolve(dataset)
        fold_of_rows, nodesize = spec._fold_of_rows(dataset), spec.params(dataset).nodesize
        for fold in range(1, self.folds + 1):
            what = f"With folds = {self.folds}, a training set"
            check_training_rows(dataset, np.flatnonzero(fold_of_rows != fold), nodesize, what)
        return spec

    def methods(self) -> str:
        return (
            f"We split the samples into {self.folds} stratified folds, left out each in turn, and "
            f"grew {self.runs} forests of {self.forest.ntree:,} trees on the rest. We compared "
            "rankings within and between these training sets."
        )

    def plan(self, dataset: Dataset, state: RoundState | None = None) -> Groups:
        fold_of_rows, params = self._fold_of_rows(dataset), self.params(dataset)

        def without(fold: int) -> Training:
            return prepare(dataset, np.flatnonzero(fold_of_rows != fold))

        return {
            f"fold {fold}": self.plan_runs(
                partial(without, fold), params, {"fold": fold}, "fold", fold
            )
            for fold in range(1, self.folds + 1)
        }

    def pairs(self, groups: Groups) -> int:
        return grid_pairs(len(groups), self.runs)

    def summarise(self, dataset: Dataset, grown: Grown) -> Summary:
        folds = range(1, self.folds + 1)
        return summarise_grid(
            self,
            dataset,
            grown.all(),
            source="data",
            name="fold",
            values=folds,
            leave_out="setting",
        )
