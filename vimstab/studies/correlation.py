"""Which traits of a dataset go with unstable rankings: Wang 2016, Tables 4 to 7."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import permutations, product
from typing import Any, Literal

import numpy as np
from pydantic import Field
from scipy.special import betainc

from vimstab.agreement.indices import INDICES
from vimstab.agreement.ranks import mid_ranks
from vimstab.errors import InputError, Notice
from vimstab.studies.result import Record

MIN_STUDIES = 3
# Student's t would give p = 0 for any perfect order, even of three datasets.
_MOST_FOR_EXACT_TEST = 9

_INDICATORS = {
    "features": "n_features",
    "samples": "n_samples",
    "features_per_sample": "features_per_sample",
    "classes": "n_classes",
    "oob_accuracy": "oob_accuracy",
}


@dataclass(frozen=True)
class CorrelatedStudy:
    study_id: str
    #: Equal for equal data, such as a hash of it.
    dataset_key: str
    name: str
    n_features: int
    n_samples: int
    #: 0 for regression.
    n_classes: int
    spec: Mapping[str, Any]
    result: Mapping[str, Any]


class Point(Record):
    study_id: str
    name: str
    n_features: int
    n_samples: int
    n_classes: int | None
    features_per_sample: float
    oob_accuracy: float | None
    measure: str
    index: str
    mean: float | None


class CorrelationTest(Record):
    datasets: str = Field(description="all; narrow, with fewer features than samples; or wide.")
    indicator: str = Field(description=f"One of {', '.join(_INDICATORS)}.")
    measure: str | None = Field(description="Null in the test of features against samples.")
    index: str = Field(description="The stability index, or `samples` in that test.")
    method: str = Field(description="spearman or pearson.")
    estimate: float | None
    p_value: float | None = Field(
        description="Two-sided: by Student's t, or for Spearman exact up to n = 9."
    )
    n: int


class Correlations(Record):
    kind: Literal["correlations"] = "correlations"
    warnings: list[Notice]
    ntree: int
    top_k: int
    points: list[Point]
    tests: list[CorrelationTest]


def correlate(studies: Sequence[CorrelatedStudy]) -> Correlations:
    _check_comparable(studies)
    # So that the order of the request changes no digit.
    studies = sorted(studies, key=lambda study: study.dataset_key)
    asked = [study.spec["measures"] for study in studies]
    measures = sorted(set.intersection(*map(set, asked)))
    if not measures:
        raise InputError("The studies have no measure in common.")
    series = {
        (measure, index): [_point(study, measure, index) for study in studies]
        for measure, index in product(measures, INDICES)
    }
    sizes = [(study.n_features, study.n_samples) for study in studies]
    tests = list(_tests("all", "features", None, "samples", sizes))
    for (measure, index), points in series.items():
        for (datasets, chosen), (indicator, field) in product(
            _subsets(points).items(), _INDICATORS.items()
        ):
            pairs = [(getattr(point, field), point.mean) for point in chosen]
            tests += _tests(datasets, indicator, measure, index, pairs)
    warnings = [
        Notice(
            "too_few_datasets",
            f"Only {len(chosen)} of the datasets are {datasets}, so their own tests are null.",
        )
        for datasets, chosen in _subsets(series[measures[0], INDICES[0]]).items()
        if len(chosen) < MIN_STUDIES
    ]
    return Correlations(
        warnings=warnings,
        ntree=studies[0].spec["forest"]["ntree"],
        top_k=studies[0].spec["top_k"],
        points=[point for points in series.values() for point in points],
        tests=tests,
    )


def _check_comparable(studies: Sequence[CorrelatedStudy]) -> None:
    if len(studies) < MIN_STUDIES:
        raise InputError(
            f"A correlation needs studies of at least {MIN_STUDIES} datasets, not {len(studies)}."
        )
    first = studies[0]
    seen: dict[str, CorrelatedStudy] = {}
    for study in studies:
        if study.spec["kind"] != "intrinsic":
            raise InputError(
                f"Study {study.study_id} is of kind {study.spec['kind']}. "
                "Only intrinsic studies can be correlated."
            )
        for field, ours, theirs in [
            ("ntree", study.spec["forest"]["ntree"], first.spec["forest"]["ntree"]),
            ("top_k", study.spec["top_k"], first.spec["top_k"]),
        ]:
            if ours != theirs:
                raise InputError(
                    f"Study {study.study_id} has {field} {ours} and study {first.study_id} has "
                    f"{theirs}. Stability depends on {field}, so it must be the same in all."
                )
        if study.dataset_key in seen:
            raise InputError(
                f"Studies {seen[study.dataset_key].study_id} and {study.study_id} are of the same "
                "dataset, which would count twice. Leave one out."
            )
        seen[study.dataset_key] = study


def _point(study: CorrelatedStudy, measure: str, index: str) -> Point:
    rows = study.result["stability"]
    return Point(
        study_id=study.study_id,
        name=study.name,
        n_features=study.n_features,
        n_samples=study.n_samples,
        n_classes=study.n_classes or None,
        features_per_sample=study.n_features / study.n_samples,
        oob_accuracy=study.result["oob"]["accuracy"],
        measure=measure,
        index=index,
        mean=next(
            row["mean"] for row in rows if (row["measure"], row["index"]) == (measure, index)
        ),
    )


def _subsets(points: list[Point]) -> dict[str, list[Point]]:
    return {
        "all": points,
        "narrow": [point for point in points if point.n_features < point.n_samples],
        "wide": [point for point in points if point.n_features >= point.n_samples],
    }


def _tests(
    datasets: str,
    indicator: str,
    measure: str | None,
    index: str,
    pairs: Sequence[tuple[float | None, float | None]],
) -> Iterator[CorrelationTest]:
    values = np.array([pair for pair in pairs if None not in pair], np.float64).reshape(-1, 2).T
    for method, (estimate, p_value) in [
        ("spearman", _spearman(values)),
        ("pearson", _pearson(*values)),
    ]:
        yield CorrelationTest(
            datasets=datasets,
            indicator=indicator,
            measure=measure,
            index=index,
            method=method,
            estimate=estimate,
            p_value=p_value,
            n=values.shape[1],
        )


def _pearson(x: np.ndarray, y: np.ndarray) -> tuple[float | None, float | None]:
    """Pearson's r and its p-value; None where there are too few points, or no spread."""
    if len(x) < MIN_STUDIES or np.ptp(x) == 0 or np.ptp(y) == 0:
        return None, None
    x, y = x - x.mean(), y - y.mean()
    r = float(np.clip((x * y).sum() / np.sqrt((x * x).sum() * (y * y).sum()), -1, 1))
    return r, float(betainc(len(x) / 2 - 1, 0.5, 1 - r * r))


def _spearman(values: np.ndarray) -> tuple[float | None, float | None]:
    n = values.shape[1]
    # Doubled and centred, ranks are whole numbers.
    x, y = (2 * mid_ranks(values) - (n + 1)).astype(np.int64)
    rho, p_value = _pearson(x, y)
    if rho is None or n > _MOST_FOR_EXACT_TEST:
        return rho, p_value
    sizes = _products_in_every_order(tuple(sorted(x)), tuple(sorted(y)))
    return rho, float((sizes >= abs((x * y).sum())).mean())


@lru_cache(8)
def _products_in_every_order(x: tuple[int, ...], y: tuple[int, ...]) -> np.ndarray:
    return np.abs(np.array(y, np.int16)[_every_order(len(y))] @ np.array(x, np.int16))


@cache
def _every_order(n: int) -> np.ndarray:
    return np.fromiter(permutations(range(n)), np.dtype((np.int8, n)))
