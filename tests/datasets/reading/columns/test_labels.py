import numpy as np
import pytest
from scipy.stats import fisher_exact

from tests.datasets.reading.tables import CLASSES, N, labels, rows, text, transposed, warning
from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.datasets.checks import _missingness_p_values, missingness_notices, rare_class_notices
from vimstab.errors import InputError


def labelled(*pattern):
    return rows(**{"class": (list(pattern) * N)[:N]})


def test_spaces_and_case_do_not_split_a_class(read):
    result = read(labelled("Tumour", "WT", " tumour ", "wt", "Tumour", "WT\u00a0", "TUMOUR.", "WT"))
    assert result.dataset.class_counts == {"Tumour": 8, "WT": 8}
    assert result.reading["merged_labels"] == {"tumour": "Tumour", "TUMOUR.": "Tumour", "wt": "WT"}


@pytest.mark.parametrize("pattern", [("AA", "Aa", "aa", "x"), ("a", "A", "b"), ("A/a", "a/a", "x")])
def test_case_that_may_carry_meaning_needs_a_decision(read, pattern):
    with pytest.raises(InputError, match="`label_case`"):
        read(labelled(*pattern))
    assert read(labelled(*pattern), label_case="keep").dataset.classes == tuple(sorted(pattern))
    assert len(read(labelled(*pattern), label_case="merge").dataset.classes) == 2


@pytest.mark.parametrize("flip", [list, transposed])
def test_the_label_is_found_in_any_case_and_a_wrong_name_gets_the_nearest(read, flip):
    assert labels(read(flip(rows()), label=" Class").dataset) == CLASSES
    with pytest.raises(InputError, match=r"`label` is 'clas'.*Did you mean 'class'"):
        read(flip(rows()), label="clas")


def test_a_class_given_in_mistake_for_the_label_is_not_found(read):
    with pytest.raises(InputError, match="no such column"):
        read(rows(), label="case")


def test_no_label_at_all_lists_the_columns(read):
    with pytest.raises(InputError, match=r"`label`.*'class'"):
        read(rows(), label=None)


def test_two_different_columns_cannot_both_be_the_label(read):
    table = rows(other=CLASSES[::-1])
    table[0][-1] = "class"
    with pytest.raises(InputError, match="2 columns have that name"):
        read(table)


def test_rows_with_no_label_are_left_out_and_counted(read):
    result = read(labelled("a", "b", "", "a", "b", "NA", "a", "n.k."), missing_values="n.k.")
    assert (result.dataset.class_counts, result.reading["n_unlabelled"]) == ({"a": 6, "b": 4}, 6)
    assert "6 samples" in warning(result, "unlabelled_samples")


@pytest.mark.parametrize(
    ("pattern", "task", "classes"),
    [
        ((0, "1.0", 1, 10, 2), None, ("0", "1", "10", "2")),
        (("01", "02"), None, ("01", "02")),
        ((0, 1, "unsure"), None, ("0", "1", "unsure")),
        ((0.5, 1.5), None, ()),
        (range(11), None, ()),
        ((0, 1), "regression", ()),
        ((0.5, 1.5), "classification", ("0.5", "1.5")),
    ],
)
def test_few_whole_numbers_are_classes_unless_the_task_is_given(read, pattern, task, classes):
    assert read(labelled(*pattern), task=task).dataset.classes == classes


def test_text_among_measured_labels_is_refused(read):
    with pytest.raises(InputError, match=r"'n\.d\.' is not a number.*`missing_values`"):
        read(labelled(0.5, 1.5, 2.5, "n.d."))


def test_only_the_label_may_have_decimal_commas(read):
    table = [["class", "a"], *zip(["1,5", "2,25", "0,5"], [4, 9, 2], strict=True)]
    assert read(text(table, ";")).dataset.y.tolist() == [1.5, 2.25, 0.5]


def test_an_identifier_is_no_label(read):
    with pytest.raises(InputError, match="a label of its own"):
        read(rows(), label="id")


def test_a_rare_class_is_named_in_a_warning(read):
    table = transposed([["class", *["control"] * 30, "case", "case"], ["a", *np.sin(range(32))]])
    assert warning(read(table), "rare_class").startswith("Class 'case' has 2 samples.")


def test_a_class_is_rare_beside_a_far_larger_one():
    X = np.arange(1010)[:, None]
    assert rare_class_notices(dataset_from_arrays(X[-110:], X[-110:] < 1000)) == []
    assert "has 10 samples" in rare_class_notices(dataset_from_arrays(X, X < 1000))[0].message


def test_missingness_is_reported_only_where_it_differs_by_class():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(60, 300)), np.arange(60) % 3
    X[random.random(X.shape) < 0.2] = np.nan
    assert missingness_notices(dataset_from_arrays(X, y)) == []
    X[y == 1, 7] = np.nan
    (notice,) = missingness_notices(dataset_from_arrays(X, y))
    assert "1 feature: 'x7'" in notice.message


def test_missingness_p_values_are_fishers():
    random = np.random.default_rng(1)
    X, y = random.normal(size=(40, 20)), random.integers(3, size=40)
    X[random.random(X.shape) < np.linspace(0.1, 0.9, 20)] = np.nan

    def p_value(absent, inside):
        counts = [[np.sum((absent == a) & (inside == b)) for a in (1, 0)] for b in (1, 0)]
        return fisher_exact(counts, alternative="greater").pvalue

    expected = [min(1, *(3 * p_value(np.isnan(x), y == k) for k in range(3))) for x in X.T]
    assert _missingness_p_values(dataset_from_arrays(X, y), np.arange(20)) == pytest.approx(
        expected
    )
