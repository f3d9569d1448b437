import csv
import io
import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.report.studies import EVERY_KIND, make_dataset, make_study, small_study
from vimstab.report.exports import tables
from vimstab.report.study import FinishedStudy

GENES = ["HLA-A", "HLA.A", "7SK", "NA", "A;B", "TNF-α", 'say "hi", twice', "-1.5", "+3e-2", "'x"]
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", "\r=1", "  =1", "＝1", "-1\n=2"]


def rows(chunks):
    return list(csv.DictReader(io.StringIO(b"".join(chunks).decode(), newline="")))


def holding(features):
    return FinishedStudy(None, None, pl.DataFrame(features), pl.DataFrame())


@pytest.mark.parametrize("name", ["features.csv", "scores.csv"])
def test_gene_names_come_back_exactly_and_formulas_as_text(name):
    study = make_study(make_dataset(GENES + FORMULAS), kind="intrinsic", runs=2)
    names = {row["feature"] for row in rows(tables.TABLES[name](study))}
    assert names == {*GENES, *("'" + formula for formula in FORMULAS)}


def test_formulas_are_defused_in_headers_lists_and_categories():
    features = {"=h": [["=a", "b"], []], "kind": pl.Series(["@x", "y"], dtype=pl.Categorical)}
    assert b"".join(tables.features_csv(holding(features))) == b"'=h,kind\n'=a;b,'@x\n,y\n"


@given(st.lists(st.floats(allow_infinity=False), min_size=1))
def test_every_number_comes_back_to_the_last_bit(numbers):
    written = rows(tables.features_csv(holding({"feature": "a", "score": numbers})))
    assert [float(row["score"]) if row["score"] else None for row in written] == [
        None if number != number else number for number in numbers
    ]


@given(st.text("=+-@'\t\r\n\" ,;a1.", min_size=1))
def test_a_name_is_kept_whole_and_never_starts_a_formula(name):
    [row] = rows(tables.features_csv(holding({"feature": [name], "score": [-1.0]})))
    assert row["feature"] in (name, "'" + name)
    assert row["score"] == "-1.0"
    if row["feature"].lstrip().startswith(tuple("=+-@")):
        assert np.isfinite(float(row["feature"]))


def test_scores_are_those_of_each_forest_however_they_are_chunked(monkeypatch):
    study = small_study("ntree_sweep")
    whole = list(tables.scores_csv(study))
    monkeypatch.setattr(tables, "CHUNK_ROWS", 10)
    chunked = list(tables.scores_csv(study))
    assert len(chunked) > len(whole)
    assert b"".join(chunked) == b"".join(whole)
    written = iter(rows(whole))
    for block in study.score_blocks():
        for score in block.scores.measure("mda_scaled"):
            row = next(written)
            assert json.loads(row["setting"])["ntree"] == block.scores.n_trees
            assert (int(row["run"]), float(row["mda_scaled"])) == (block.run, score)
    assert next(written, None) is None


def test_scores_are_sent_before_the_last_forest_is_fetched(monkeypatch):
    monkeypatch.setattr(tables, "CHUNK_ROWS", 1)
    study = small_study("intrinsic")
    blocks = iter(study.score_blocks())
    chunks = tables.scores_csv(replace(study, score_blocks=lambda: blocks))
    assert next(chunks) == b"setting,run,feature,mda,mda_scaled,mdg\n"
    next(chunks)
    assert len(list(blocks)) == 2


def test_pairs_average_to_the_stability_row_with_the_same_keys():
    study = small_study("ntree_sweep")
    keys = ("source", "setting", "measure", "index")
    pairs = rows(tables.pairs_csv(study))
    kuncheva = [row for row in rows(tables.stability_csv(study)) if row["index"] == "kuncheva"]
    assert kuncheva
    for row in kuncheva:
        values = [float(p["value"]) for p in pairs if all(p[key] == row[key] for key in keys)]
        assert len(values) == int(row["n_pairs"])
        assert np.mean(values) == pytest.approx(float(row["mean"]))
        assert float(row["ci_low"]) <= float(row["mean"]) <= float(row["ci_high"])


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_every_kind_exports_all_its_rows(kind):
    study = small_study(kind)
    blocks = len(list(study.score_blocks()))
    assert {name: len(rows(table(study))) for name, table in tables.TABLES.items()} == {
        "features.csv": study.features.height,
        "stability.csv": len(study.result.stability),
        "pairs.csv": study.pairs.height,
        "scores.csv": blocks and blocks * study.dataset.n_features,
    }


def test_a_panels_predictions_have_a_row_for_each_sample_and_a_column_for_each_class():
    study = small_study("panel")
    written = rows(tables.tables_of("panel")["predictions.csv"](study))
    assert len(written) == study.dataset.n_samples
    assert {row["observed"] for row in written} == {"<b>ill</b>", "'=well"}
    votes = [row.votes["=well"] for row in study.result.panel.predictions]
    assert [float(row["votes_=well"]) for row in written] == votes


def test_the_features_table_reads_back_with_its_names_and_flags(tmp_path):
    study = small_study("label_permutation")
    path = tmp_path / "[features].csv"
    path.write_bytes(b"".join(tables.features_csv(study)))
    read = tables.read_features_csv(path)
    assert read["feature"].to_list() == study.features["feature"].to_list()
    assert [
        [flag for flag in flags if flag] for flags in read["flags"].to_list()
    ] == study.features["flags"].to_list()
