"""Covariates, subjects, copies of the label, and which samples are studied."""

import numpy as np
import pytest

from tests.datasets.reading.tables import (
    CLASSES,
    FEATURES,
    IDS,
    N,
    assert_is_the_table,
    rows,
    transposed,
    warning,
)
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.read import read_dataset
from vimstab.errors import InputError

HALVES = [1] * 8 + [2] * 8
AGES = [40 + 7 * n % 23 for n in range(N)]
GENES = {f"g{k}": np.random.default_rng(k).random(N).round(3) for k in range(20)}


def sheet(**columns):
    return transposed([[name, *cells] for name, cells in {"id": IDS, **columns}.items()])


def roles(result):
    return {one.name: one.role for one in result.dataset.design.covariates}


def parts(result):
    return {column["name"]: column["role"] for column in result.reading["columns"]}


@pytest.mark.parametrize("name", ["Batch", "plate_id", "Seq.Run", "Lane", "StudyCenter", "cohort"])
@pytest.mark.parametrize("flip", [list, transposed])
def test_a_technical_column_is_a_covariate_and_no_feature(read, name, flip):
    result = read(flip(rows(**{name: HALVES})))
    assert_is_the_table(result)
    (covariate,) = result.dataset.design.adjusted_for
    assert (covariate.role, covariate.levels) == ("technical", ("1", "2"))
    assert repr(name) in warning(result, "not_features")
    assert name in read(rows(**{name: HALVES}), keep=name).dataset.features


def test_measurements_with_technical_names_stay_features(read):
    extra = {"Platelets": AGES, "run": FEATURES["ratio"], **{f"batch_{k}": AGES for k in range(3)}}
    assert set(extra) < set(read(rows(**extra)).dataset.features)


def test_genes_and_treatments_with_names_like_a_designs_are_not_adjusted_for(read):
    table = rows(**GENES, KIT=HALVES, POP=AGES, type=["standard"] * 8 + ["large"] * 8)
    result = read(table, sheet(injection=["saline", "drug", "drug", "drug"] * 4))
    assert (roles(result), result.dataset.n_samples) == ({"injection": "other"}, N)


def test_demographics_are_covariates_in_a_sheet_or_beside_omics_but_not_in_a_small_table(read):
    people = {"Age (years)": AGES, "sex": [*"mMff"] * 4, "PC1": GENES["g1"], "PC2": GENES["g2"]}
    assert set(people) < set(read(rows(**people)).dataset.features)
    for result in read(rows(**people, **GENES)), read(rows(), sheet(**people)):
        assert roles(result) == dict.fromkeys(people, "demographic")
        assert not set(people) & set(result.dataset.features)
        age, *_, sex = result.dataset.design.covariates
        assert (age.values.tolist(), sex.levels) == (AGES, ("m", "f"))


def test_a_sheets_other_columns_are_described_but_not_adjusted_for(read):
    columns = sheet(
        stage=[*"1123"] * 4,
        tube=[f"T{n}" for n in range(N)],
        Comments=["late"] + [""] * 15,
        species=["mouse"] * N,
    )
    result = read(rows(), columns)
    assert roles(result) == {"stage": "other"}
    assert parts(result) == {
        "id": "identifier",
        "class": "label",
        "stage": "other",
        **dict.fromkeys(["tube", "Comments", "species"], "left_out"),
        **dict.fromkeys(FEATURES, "feature"),
    }
    assert result.dataset.design.sample_ids == tuple(IDS)


def test_covariates_that_are_given_replace_the_choice(read):
    table = rows(batch=HALVES)
    result = read(table, covariates="MASS")
    assert roles(result) == {"batch": "other", "mass": "asked"}
    assert (result.reading["covariates"], result.dataset.n_features) == (["mass"], 3)
    assert read(table, covariates="none").dataset.design.adjusted_for == ()
    for wrong in "class", "bacth", "id":
        with pytest.raises(InputError) as raised:
            read(table, covariates=wrong)
        assert raised.value.option == "covariates"


@pytest.mark.parametrize("date", ["2021-03-{}", "{}.03.2021", "3/{}/21", "{} Mar 2021", "202103{}"])
def test_dates_are_days_or_if_few_batches(read, date):
    days = [10 + 7 * n % N for n in range(N)]
    (many,) = read(rows(run_date=map(date.format, days))).dataset.design.adjusted_for
    assert (many.values - many.values[0] + 10).tolist() == days
    (few,) = read(rows(run_date=[date.format(10 + n) for n in HALVES])).dataset.design.adjusted_for
    assert (len(few.levels), few.values.tolist()) == (2, [n - 1 for n in HALVES])


def test_dates_that_could_be_read_two_ways_are_levels(read):
    (dates,) = read(rows(date=[f"{n // 2 + 1}/3/2021" for n in range(N)])).dataset.design.covariates
    assert len(dates.levels) == 8


def test_injection_order_and_untidy_ages_are_numbers(read):
    ages = ["90+", "unknown", *(f"{age} years" for age in AGES[2:])]
    result = read(rows(**{"Injection order": range(N)}), sheet(age=ages))
    age, order = result.dataset.design.adjusted_for
    assert order.values.tolist() == list(range(N))
    assert np.array_equal(age.values, [90, np.nan, *AGES[2:]], equal_nan=True)


@pytest.mark.parametrize(
    ("label", "name", "cells", "role"),
    [
        ("gender", "sex", [*"mf"] * 8, "other"),
        ("obese", "BMI", AGES, "other"),
        ("class", "population", CLASSES, "other"),
        ("class", "age at onset", [50, "", 60, ""] * 4, "other"),
        ("class", "date of death", ["2020-01-01"] * 8 + ["2020-01-02"] * 8, "other"),
        ("class", "sex", [*"mf"] * 8, "demographic"),
        ("class", "cohort", CLASSES, "technical"),
    ],
)
def test_the_label_under_another_name_is_not_adjusted_for(read, label, name, cells, role):
    data = [[row[0], *row[2:]] for row in rows()]
    assert roles(read(data, sheet(**{label: CLASSES, name: cells}), label=label)) == {name: role}


@pytest.mark.parametrize("name", ["subject", "Patient ID", "donor_no", "animal", "FamilyID"])
def test_a_subject_column_whose_values_repeat_is_the_group(read, name):
    subjects = [n // 2 for n in range(N)]
    for files in [rows(**{name: subjects})], [rows(), sheet(**{name: subjects})]:
        result = read(*files)
        assert_is_the_table(result)
        design = result.dataset.design
        assert (design.grouped_by, design.subjects.tolist()) == (name, subjects)
        assert read(*files, group="none").dataset.design.subjects is None


def test_subjects_are_found_by_the_widest_grouping_and_need_not_all_be_known(read):
    columns = sheet(
        patient=[n // 2 for n in range(N)], family=["", "", *(n // 4 for n in range(2, N))]
    )
    design = read(rows(), columns).dataset.design
    assert (design.grouped_by, design.n_subjects) == ("family", 6)
    assert read(rows(), sheet(patient=IDS, donor=CLASSES)).dataset.design.subjects is None


@pytest.mark.parametrize("copy", [[1, 0] * 8, ["ill", "well"] * 7 + ["", "well"]])
def test_a_copy_of_the_label_is_left_out_unless_kept(read, copy):
    result = read(rows(code=copy))
    assert_is_the_table(result)
    assert (result.dataset.design.label_copies, parts(result)["code"]) == (("code",), "left_out")
    kept = read(rows(code=copy), keep="code").dataset
    assert ("code" in kept.features, kept.design.kept) == (True, ("code",))


def test_only_adds_up_values_of_a_column_and_needs_every_column_to_match(read):
    table = rows(day=["0", "7.0", "7", "14"] * 4, arm=[*"a" * 8, *"b" * 8])
    for only in ["day=7", "day=14", "ARM=A "], "day=7,14", "day=7,day=14":
        result = read(table, only=only)
        assert result.dataset.n_samples == (6 if len(only) == 3 else 12)
    assert result.reading["left_out_samples"][0]["samples"] == IDS[::4]
    for only, cause in ("day=3", "'3', but there is no such day value"), ("day", "COLUMN=VALUE"):
        with pytest.raises(InputError, match=cause):
            read(table, only=only)


@pytest.mark.parametrize("control", [["X1", "QC"], ["Blank_02", "case"], ["pooled QC 1", ""]])
def test_controls_are_left_out_and_counted_unless_kept(read, control):
    table = [*rows(), [*control, 1, 2, 3, 4]]
    result = read(table)
    assert_is_the_table(result)
    assert control[0] in warning(result, "control_samples")
    assert read(table, keep=control[0]).dataset.n_samples == N + bool(control[1])


def test_a_refusal_names_its_option_and_the_likeliest_labels_first(read):
    for table in rows(), transposed(rows()):
        for label in None, "outcome":
            with pytest.raises(InputError) as raised:
                read(table, label=label)
            assert (raised.value.option, raised.value.choices[0]) == ("label", "class")


@pytest.mark.parametrize(
    ("name", "label", "adjusted", "n_features"),
    [
        ("asthma_covariates", "casecontrol", ["age", "bmi", "country", "gender"], 52),
        ("crc_5cohorts", "class", ["age", "BMI", "cohort", "country", "gender"], 484),
    ],
)
def test_public_cohorts_are_adjusted_with_only_the_labels_name(
    shared, name, label, adjusted, n_features
):
    result = read_dataset(shared / "cohorts" / f"{name}.csv.gz", ReadOptions(label=label))
    assert (result.reading["covariates"], result.dataset.n_features) == (adjusted, n_features)
