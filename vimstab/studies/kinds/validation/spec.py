from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, Self

import numpy as np
from pydantic import Field

from vimstab.datasets.adjustment.preparing import with_workable_label
from vimstab.datasets.dataset import Dataset
from vimstab.errors import InputError, Notice
from vimstab.forest import derive_key, prepare
from vimstab.studies.designs.one_ranking import Shortlisted
from vimstab.studies.kinds.validation.findings import check, combine
from vimstab.studies.kinds.validation.joining import DATASET, join_datasets, rank_within
from vimstab.studies.kinds.validation.matching import check_disjoint
from vimstab.studies.kinds.validation.replicating import side
from vimstab.studies.kinds.validation.result import ValidationResult
from vimstab.studies.kinds.validation.sentences import sentences
from vimstab.studies.kinds.validation.splits import Split, cohort_rows, find_covariate, find_splits
from vimstab.studies.plan import ForestGroup, Grown, Readoff, RoundState
from vimstab.studies.result import Summary
from vimstab.studies.spec import Groups
from vimstab.studies.summaries.adjustments import adjustments
from vimstab.studies.summaries.feature_table import score_matrix


class ValidationStudy(Shortlisted):
    """Whether one cohort's shortlist, and its forest, hold in another."""

    result_type = ValidationResult

    kind: Literal["validation"] = "validation"
    validation_dataset_id: str | None = Field(
        None, min_length=1, max_length=1_000, description="The dataset of the second cohort."
    )
    cohort: str | None = Field(
        None,
        min_length=1,
        max_length=1_000,
        description="Or a covariate that names cohorts, each of which is left out in turn.",
    )

    @property
    def second_dataset_id(self) -> str | None:
        return self.validation_dataset_id

    def study_data(self, dataset: Dataset, second: Dataset | None = None) -> Dataset:
        self._check_one_way(second is not None)
        own = super().study_data(dataset)
        if second is not None:
            check_disjoint(dataset, second)
            # Labels are scaled only once they are together, so that they keep one unit.
            other = replace(super().study_data(second), outcome=second.outcome)
            return with_workable_label(join_datasets(replace(own, outcome=dataset.outcome), other))
        named = find_covariate(own, str(self.cohort))
        cohorts = [*cohort_rows(named).values(), np.flatnonzero(np.isnan(named.values))]
        covariates = tuple(
            replace(one, role="asked") if one is named else one for one in own.design.covariates
        )
        own = replace(own, design=replace(own.design, covariates=covariates))
        return rank_within(own, [rows for rows in cohorts if len(rows)])

    def _check_one_way(self, has_second: bool) -> None:
        if has_second == (self.cohort is not None):
            raise InputError(
                "A validation study needs either a second dataset (validation_dataset_id, "
                "--validation or validation=) or cohort, the name of a covariate"
                + (", but not both." if has_second else ".")
            )

    def resolve(self, dataset: Dataset) -> Self:
        self._check_one_way(any(one.name == DATASET for one in dataset.design.covariates))
        splits, reasons = find_splits(dataset, self.cohort)
        if not splits:
            raise InputError(" ".join(reasons[:5]))
        spec = super().resolve(dataset)
        matched = min(len(split.features) for split in splits)
        if self.k is not None and self.k >= matched:
            raise InputError(f"k is {self.k:,}, but the cohorts share only {matched:,} features.")
        smallest = min(min(len(one.discovery), len(one.validation)) for one in splits)
        nodesize = spec.forest.nodesize or 1
        if self.forest.nodesize is None:
            nodesize = min(nodesize, max(smallest // 4, dataset.outcome.default_nodesize))
        if nodesize >= smallest:
            raise InputError(
                f"A cohort has only {smallest} samples, and nodes of {nodesize} (forest.nodesize) "
                "are not split."
            )
        update = {
            "k": self.k or min(spec.shortlist, -(-matched // 2)),
            "forest": spec.forest.model_copy(update={"nodesize": nodesize}),
            # Each dataset is scaled in its own way, so `auto` stays open.
            "normalise": self.normalise,
        }
        return spec.model_copy(update=update).with_ntree(dataset, 60, self.runs * (1 + len(splits)))

    def methods(self) -> str:
        split = (
            "We validated on a second dataset"
            if self.cohort is None
            else (f"We left out each level of {self.cohort} in turn, and validated on it")
        )
        return (
            f"{split}, with features matched by name and turned to ranks within each cohort. On "
            f"each side, {self.runs} forests of {self.ntree:,} trees ranked the features. Each of "
            f"the discovery's top {self.k} replicated if a permutation rank test found it again in "
            "the same direction, at a Benjamini-Hochberg false discovery rate of 5% among them."
        )

    def _whole(self, dataset: Dataset, splits: list[Split]) -> np.ndarray:
        """The rows whose ranking the features table shows."""
        return np.arange(dataset.n_samples) if self.cohort else splits[0].discovery

    def plan(self, dataset: Dataset, state: RoundState | None = None) -> Groups:
        splits, _ = find_splits(dataset, self.cohort)
        training = partial(prepare, dataset, self._whole(dataset, splits))
        setting = {"ntree": self.ntree}
        groups = {"runs": self.plan_runs(training, self.params(dataset, "oob"), setting)}

        def runs(
            role: str, split: Split, rows: np.ndarray, held_out: np.ndarray | None
        ) -> ForestGroup:
            features = split.features if len(split.features) < dataset.n_features else None
            training = partial(prepare, dataset, rows, features=features, held_out=held_out)
            setting = {"cohort": split.name, "side": role}
            group = self.plan_runs(
                training, self.ranking_params(dataset), setting, role, split.name
            )
            return replace(group, n_rows=len(rows), n_features=len(split.features))

        for one in splits:
            without = runs("discovery", one, one.discovery, one.validation)
            # With two datasets the runs give the ranking, and one forest is enough to predict.
            groups[f"without {one.name}"] = without if self.cohort else replace(without, count=1)
            groups[f"within {one.name}"] = runs("validation", one, one.validation, None)
        return groups

    def summarise(self, dataset: Dataset, grown: Grown) -> Summary:
        splits, reasons = find_splits(dataset, self.cohort)
        runs, seed = grown["runs"], self.drawn_seed

        def score(readoffs: Sequence[Readoff]) -> np.ndarray:
            return score_matrix(readoffs, self.ranked_by).mean(axis=0)

        whole = side(dataset, self._whole(dataset, splits), derive_key(seed, "whole"))
        checks = []
        for one in splits:
            without, within = grown[f"without {one.name}"], grown[f"within {one.name}"]
            scores = np.array([score(without if self.cohort else runs), score(within)])
            predictions = np.mean([run.scores.held_out_predictions for run in without], axis=0)
            checks.append(check(dataset, one, whole, scores, predictions, self.shortlist, seed))
        block, columns = combine(checks, whole, score(runs), self.ranked_by, self.shortlist)
        shown = {dataset.features[at]: name for at, name in dataset.display_names.items()}
        said = [*sentences(block, self.cohort is None, shown), *adjustments(dataset)]
        warnings = [
            Notice("cohort_not_tested", f"{reason} It was not left out.") for reason in reasons
        ]
        return self.summary(
            whole.dataset, runs, columns, warnings, validation=block, sentences=said
        )
