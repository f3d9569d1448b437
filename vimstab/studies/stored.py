"""A finished study's spec and result, read by the version of the format that they were written in.

Today's models refuse fields that they do not know and fill in today's defaults, which is right for
a new request and wrong for an old record. Format 1 is that of release 0.1.0.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from vimstab.datasets.dataset import Dataset
from vimstab.errors import InputError
from vimstab.studies.correlation import Correlations
from vimstab.studies.kinds import KINDS
from vimstab.studies.result import Result
from vimstab.studies.spec import StudySpec

FORMAT = 2

Json = dict[str, Any]


class CorrelationsResult(Correlations, Result):
    """With the fields that every result has, all empty."""


@dataclass(frozen=True, eq=False)
class Documents:
    """Users are always handed the JSON as it was written. Our own code reads the typed forms."""

    spec: Json
    result: Json
    format: int = FORMAT

    def __post_init__(self) -> None:
        if self.format > FORMAT:
            raise InputError(
                f"This result was stored by a later vimstab, in format {self.format}. Upgrade "
                "vimstab to read it."
            )

    @cached_property
    def typed_spec(self) -> StudySpec | None:
        """None for an analysis of other studies."""
        if (kind := self.spec["kind"]) not in KINDS:
            return None
        model = _SPECS_OF_FORMAT_1.get(kind, KINDS[kind]) if self.format == 1 else KINDS[kind]
        return model.model_validate(self.spec, extra="ignore")

    @cached_property
    def typed_result(self) -> Result:
        kind = self.result["kind"]
        model = KINDS[kind].result_type if kind in KINDS else CorrelationsResult
        return model.model_validate(self.result, extra="ignore")

    def with_findings(self, features: pl.DataFrame) -> pl.DataFrame:
        """Format 1 flags a feature apart under each measure, where we now give it one finding."""
        if "finding" in features.columns or "flags" not in features.columns:
            return features
        measure = self.result.get("verdict", {}).get("measure") or features["measure"][0]
        chosen = features.filter(pl.col("measure") == measure)

        def flagged(flag: str, rows: pl.DataFrame) -> pl.Expr:
            names = rows.filter(pl.col("flags").list.contains(flag))["feature"]
            return pl.when(pl.col("feature").is_in(names.implode())).then(pl.lit(flag))

        finding = pl.coalesce(
            flagged("trusted", chosen),
            flagged("significant", chosen),
            flagged("stable_but_spurious", features),
            flagged("unconfirmed", chosen),
            pl.lit("none"),
        )
        return features.with_columns(finding=finding)


class _ShuffledInFormat1(StudySpec):
    """These kinds now test in another way, so a report must not describe them as today's."""

    shuffles: int

    def study_data(self, dataset: Dataset, second: Dataset | None = None) -> Dataset:
        return dataset


class _LabelPermutationOfFormat1(_ShuffledInFormat1):
    def methods(self) -> str:
        return (
            f"We grew {self.runs} forests of {self.forest.ntree:,} trees on the real labels and "
            f"one on each of {self.shuffles} shuffles of them. P-values compare a feature's "
            "score in the first forest with its own shuffled scores; q-values (Benjamini-Hochberg) "
            "use a null pooled over features whose shuffled scores are alike."
        )


class _AuditOfFormat1(_ShuffledInFormat1):
    shuffle_ntree: int
    subsamples: int
    fraction: float

    def methods(self) -> str:
        return (
            f"We grew {self.runs} forests of {self.forest.ntree:,} trees on all samples, and one "
            f"on each of {self.subsamples} stratified subsamples of {self.fraction:.0%}. Each "
            f"feature's score from {self.shuffle_ntree:,} trees was tested against as many trees "
            f"on each of {self.shuffles} shuffles of the labels, with Benjamini-Hochberg q-values "
            "from a null pooled over features whose shuffled scores are alike."
        )


_SPECS_OF_FORMAT_1: dict[str, type[StudySpec]] = {
    "audit": _AuditOfFormat1,
    "label_permutation": _LabelPermutationOfFormat1,
}
