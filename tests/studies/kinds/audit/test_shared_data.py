"""Audits of public cohorts, and of small files whose right verdict is known."""

import json

import polars as pl
import pytest

import vimstab

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUICK = {"runs": 3, "subsamples": 3, "shuffles": 20, "forest": {"ntree": 120}}


def verdict_on(file, spec=QUICK, **options):
    data = vimstab.read(file, **options)
    return vimstab.run_study(data, {"kind": "audit", "seed": 1, **spec})["verdict"]


def small_case(shared, name, label="group", **options):
    folder = shared / "small-cases" / name
    spec = folder / "spec.json"
    fields = json.loads(spec.read_text()) if spec.exists() else {}
    return verdict_on(folder / "data.csv", fields, label=label, **options)


def test_every_feature_can_be_real(shared):
    assert len(small_case(shared, "all-features-real")["significant"]) == 4


def test_balanced_bags_predict_where_both_classes_are_recalled(shared):
    verdict = small_case(shared, "balanced-verdict")
    assert verdict["predicts"]
    assert verdict["prediction"]["balanced_accuracy"] > 0.65


def test_a_class_that_no_tree_could_be_tested_on_is_refused(shared):
    with pytest.raises(vimstab.InputError, match=r"wet.*out of bag"):
        small_case(shared, "class-never-tested")


def test_noise_in_triplicate_is_grouped_unasked(shared):
    sheet = shared / "small-cases/replicates-in-sheet/sheet.tsv"
    verdict = small_case(shared, "replicates-in-sheet", samples=sheet)
    assert (verdict["design"]["grouped_by"], verdict["trusted"]) == ("subject", [])


def test_fusobacterium_is_significant_from_raw_counts(shared):
    counts, sheet = (shared / f"cohorts/kostic_{name}" for name in ("counts.tsv.gz", "samples.tsv"))
    verdict = verdict_on(counts, label="Var", samples=sheet)
    assert verdict["design"]["normalised"] == "total"
    assert any("g__Fusobacterium" in name for name in verdict["significant"])


@pytest.mark.parametrize(
    ("name", "label", "covariate"),
    [("asthma_covariates", "casecontrol", "country"), ("crc_5cohorts", "class", "cohort")],
)
def test_a_cohorts_design_is_adjusted_for_unasked(shared, name, label, covariate):
    verdict = verdict_on(shared / f"cohorts/{name}.csv.gz", label=label)
    assert covariate in verdict["design"]["adjusted_for"]


def test_one_changed_label_among_subjects_changes_little(shared, tmp_path):
    sheet = pl.read_csv(shared / "cohorts/gevers_samples.csv")
    row = sheet["subject"].is_duplicated().arg_true()[0]
    sheet[row, "Var"] = "CD" if sheet[row, "Var"] == "no" else "no"
    sheet.write_csv(tmp_path / "sheet.csv")
    table = shared / "cohorts/gevers_proportions.tsv.gz"
    verdict = verdict_on(table, label="Var", samples=tmp_path / "sheet.csv")
    assert (verdict["predicts"], verdict["design"]["grouped_by"]) == (True, "subject")
    assert len(verdict["trusted"]) >= 3
