from dataclasses import replace

import pytest
from scipy import stats

from tests.studies.making import resolved, row, signal_data
from vimstab import InputError, stability
from vimstab.datasets.outcome import Numbers
from vimstab.studies.comparison import ComparisonSpec, compare
from vimstab.studies.correlation import CorrelatedStudy, correlate
from vimstab.studies.runner import run

SCORES = [[3, 2, 1, 0], [3, 1, 2, 0], [2, 3, 1, 0]]


def finished(n_features, sizes=(12, 12), regression=False):
    dataset = signal_data(sizes, n_features, seed=n_features)
    if regression:
        dataset = replace(dataset, outcome=Numbers(dataset.y + dataset.y.cumsum() / 100))
    spec = resolved(dataset, "intrinsic", runs=3, measures=["mdg"])
    return CorrelatedStudy(
        study_id=f"s{n_features}",
        dataset_key=str(n_features),
        name=f"{n_features} features",
        n_features=n_features,
        n_samples=dataset.n_samples,
        n_classes=len(dataset.classes),
        spec=spec.model_dump(mode="json"),
        result=run(dataset, spec).result.model_dump(mode="json"),
    )


@pytest.fixture(scope="module")
def studies():
    wide = [finished(40, (8, 8, 8)), finished(100), finished(300, (9, 9))]
    return [finished(4, (20, 20)), finished(9, regression=True), *wide]


def find(result, datasets, indicator, method="pearson", index="kuncheva"):
    wanted = datasets, indicator, method, index
    return next(t for t in result.tests if (t.datasets, t.indicator, t.method, t.index) == wanted)


def exact_spearman(x, y):
    def size(shuffled):
        return abs(stats.spearmanr(shuffled, y).statistic)

    test = stats.permutation_test([x], size, permutation_type="pairings", alternative="greater")
    return stats.spearmanr(x, y).statistic, test.pvalue


@pytest.mark.parametrize(
    ("method", "oracle"), [("pearson", stats.pearsonr), ("spearman", exact_spearman)]
)
def test_correlations_equal_scipys(studies, method, oracle):
    result = correlate(studies)
    points = [point for point in result.points if point.index == "kuncheva"]
    found = find(result, "all", "features_per_sample", method)
    expected = oracle([p.features_per_sample for p in points], [p.mean for p in points])
    assert (found.estimate, found.p_value) == pytest.approx(tuple(expected), abs=1e-9)
    assert found.estimate < 0
    found = find(result, "all", "features", method, index="samples")
    expected = oracle([p.n_features for p in points], [p.n_samples for p in points])
    assert (found.estimate, found.p_value) == pytest.approx(tuple(expected))


def test_with_many_datasets_spearmans_p_value_is_students():
    result = correlate([finished(n_features) for n_features in range(4, 16)])
    points = [point for point in result.points if point.index == "kuncheva"]
    expected = stats.spearmanr([p.n_features for p in points], [p.mean for p in points])
    found = find(result, "all", "features", "spearman")
    assert (found.estimate, found.p_value) == pytest.approx(tuple(expected))


def test_regression_and_small_groups_are_left_out_of_the_tests_they_cannot_take(studies):
    result = correlate(studies)
    assert [find(result, "all", each).n for each in ("samples", "classes", "oob_accuracy")] == [
        5,
        4,
        4,
    ]
    assert find(result, "wide", "features").n == 3
    assert find(result, "narrow", "features").estimate is None
    assert "2 of the datasets are narrow" in result.warnings[0].message
    assert correlate(studies[::-1]) == result


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"kind": "subsample"}, "s300 is of kind subsample"),
        ({"top_k": 50}, "top_k 50"),
        ({"forest": {"ntree": 9}}, "ntree 9"),
        ({"measures": ["mda"]}, "no measure in common"),
    ],
)
def test_unlike_studies_are_not_correlated(studies, change, cause):
    with pytest.raises(InputError, match=cause):
        correlate([*studies[:-1], replace(studies[-1], spec={**studies[-1].spec, **change})])


def test_too_few_or_repeated_datasets_are_not_correlated(studies):
    with pytest.raises(InputError, match="at least 3"):
        correlate(studies[:2])
    with pytest.raises(InputError, match="same dataset"):
        correlate([*studies, studies[0]])


def test_a_comparison_gives_the_indices_and_ranks_of_the_callers_scores():
    result = compare(ComparisonSpec(scores=SCORES, features=list("dcba"), select_k=[1, 9]))
    assert row(result, "supplied", "score").mean == stability(SCORES).kuncheva.mean
    assert [each["feature"] for each in result.features] == list("dcba")
    assert result.features[0]["top_1_frequency"] == pytest.approx(2 / 3)


def test_a_comparison_of_ties_warns():
    assert compare(ComparisonSpec(scores=[[0, 0, 0]] * 3)).warnings[0].code == "all_scores_tied"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"scores": [[1, 2], [1]]}, "equal length"),
        ({"scores": SCORES, "features": ["a"]}, "1 names for 4"),
        ({"scores": SCORES, "features": list("abca")}, "'a' 2 times"),
        ({"scores": [[0] * 500] * 1000, "top_k": 500}, "too many"),
    ],
)
def test_a_comparison_that_cannot_work_is_refused(fields, cause):
    with pytest.raises(InputError, match=cause):
        compare(ComparisonSpec(**fields))
