from typing import Literal, Self, cast

from pydantic import Field

from vimstab.datasets.adjustment import adjusted
from vimstab.datasets.dataset import Dataset
from vimstab.errors import InputError
from vimstab.studies.designs.one_ranking import Shortlisted
from vimstab.studies.kinds.replication.findings import (
    DEFAULT_TARGET,
    Replicated,
    overlap_sentence,
    replicate,
    samples_sentence,
)
from vimstab.studies.kinds.replication.parts import plan_parts, too_few_for_parts
from vimstab.studies.kinds.replication.result import ReplicationResult
from vimstab.studies.plan import Grown, RoundState
from vimstab.studies.result import Summary
from vimstab.studies.spec import Groups
from vimstab.studies.summaries.adjustments import adjustments
from vimstab.studies.summaries.feature_table import score_matrix


class ReplicationStudy(Shortlisted):
    """How much of the shortlist a new cohort would give again, and how many samples that takes."""

    result_type = ReplicationResult

    kind: Literal["replication"] = "replication"
    splits: int = Field(24, ge=2, le=200, description="Splits into halves; fewer into more parts.")
    target: float = Field(DEFAULT_TARGET, gt=0, lt=1, description="The overlap that is wanted.")

    def resolve(self, dataset: Dataset) -> Self:
        if lacking := too_few_for_parts(dataset, 2):
            raise InputError(
                f"A replication study ranks features on each half of the data. It needs {lacking}."
            )
        forests = self.runs + 2 * sum(self._splits.values())
        return super().resolve(dataset).with_ntree(dataset, 30, forests)

    @property
    def _splits(self) -> dict[int, int]:
        """Splits into more parts give more pairs each, and say less of the whole."""
        return {2: self.splits, **{parts: -(-self.splits // (2 * parts)) for parts in (3, 4, 8)}}

    def methods(self) -> str:
        return (
            f"We split the samples into disjoint halves {self.splits} times and, as their number "
            f"allowed, into thirds, quarters and eighths. Two forests of {self.ntree:,} trees "
            f"ranked the features on each part, and we counted the top {self.k} that two parts "
            "shared. A model of effects and sampling noise (after Ein-Dor et al. 2006), fitted to "
            "the overlaps at several list lengths, carried them to larger cohorts."
        )

    def plan(self, dataset: Dataset, state: RoundState | None = None) -> Groups:
        design = self.ranking_params(dataset), self.ntree, self.drawn_seed, self._splits
        return {"runs": self.plan_whole(dataset), **plan_parts(adjusted(dataset), *design)}

    def summarise(self, dataset: Dataset, grown: Grown) -> Summary:
        score = score_matrix(grown["runs"], self.ranked_by).mean(axis=0)
        trees, n = self.runs * self.ntree, dataset.n_samples
        found = replicate(grown, self.ranked_by, score, trees, self.shortlist, n, self.target)
        block, columns = cast(Replicated, found)
        sentences = [
            overlap_sentence(block),
            samples_sentence(block),
            "A cohort from another site or platform will usually share fewer; a validation study "
            "measures that.",
            *adjustments(dataset),
        ]
        return self.summary(dataset, grown["runs"], columns, replication=block, sentences=sentences)
