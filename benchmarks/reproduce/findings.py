"""The experiments' results, and ways to look things up in them."""

from typing import NamedTuple

import polars as pl

from .experiments import Json

MEASURES = ("mda", "mdg")
#: A header, then rows.
Table = list[list[str]]


class Findings(NamedTuple):
    #: By the name of the example spec, then of the data.
    studies: dict[str, dict[str, Json]]
    correlations: Json
    #: Around the isolated SNP under the null, and around the causal SNP.
    linkage: list[Json]

    def wang(self, design: str) -> dict[str, Json]:
        """By dataset, from the fewest features per sample to the most."""
        studies = self.studies[f"wang-{design}"]
        return dict(sorted(studies.items(), key=lambda item: width(item[1])))

    def subsample(self, simulation: str) -> Json:
        return self.studies["nicodemus-subsample"][simulation]

    @property
    def replicates(self) -> Json:
        return self.studies["nicodemus-replicates"]["snp-null"]


def width(study: Json) -> float:
    return study["dataset"]["n_features"] / study["dataset"]["n_samples"]


def is_wide(study: Json) -> bool:
    return width(study) >= 1


def truth(study: Json) -> Json:
    return study["dataset"]["simulation"]["truth"]


def curve(study: Json, name: str, measure: str, index: str = "kuncheva") -> dict[int, float]:
    """Intrinsic stability by the value of one setting."""
    return {
        row["setting"][name]: row["mean"]
        for row in study["result"]["stability"]
        if name in row["setting"] and (row["measure"], row["index"]) == (measure, index)
    }


def intrinsic(study: Json, measure: str, index: str = "kuncheva") -> float:
    (mean,) = curve(study, "ntree", measure, index).values()
    return mean


def contrast(study: Json, measure: str, index: str = "kuncheva") -> Json:
    contrasts = study["result"]["contrasts"]
    return next(each for each in contrasts if (each["measure"], each["index"]) == (measure, index))


def features(study: Json, measure: str) -> pl.DataFrame:
    return pl.DataFrame(study["features"], infer_schema_length=None).filter(measure=measure)


def feature(study: Json, measure: str, name: str) -> Json:
    return features(study, measure).filter(feature=name).row(0, named=True)
