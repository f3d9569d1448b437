import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from PIL import Image

from tests.report.studies import make_dataset, make_study, small_study
from vimstab.datasets.dataset import build_dataset
from vimstab.report.figures import draw, draw_all, plots
from vimstab.report.selection import ranking

EVERY_STUDYS = {"values", "top-features", "r-squared"}
OWN_FIGURES = {
    "audit": {
        "covariates",
        "adjustment",
        "replication",
        "shuffled-labels",
        "forecast",
        "sources",
        "subsample-ranks",
    },
    "converge": {"forecast"},
    "data_perturbation": {"sources"},
    "intrinsic": {"forecast"},
    "label_permutation": {"shuffled-labels", "sources"},
    "mtry_sweep": {"stability-by-mtry", "sources"},
    "ntree_sweep": {"stability-by-ntree", "sources"},
    "panel": {"panel", "roc"},
    "replication": {"replication"},
    "validation": {"validation"},
    "sources": {"variance-shares"},
    "subsample": {"subsample-ranks", "sources"},
}


def panels(study, name):
    return plots(study)[name].panels()


def points(panel, label):
    """The marks with this label in the legend, as pairs of x and y."""
    [mark] = (mark for mark in panel.marks if mark.style.label == label)
    return list(zip(mark.x.ravel().tolist(), mark.y.ravel().tolist(), strict=True))


@pytest.mark.parametrize("kind", OWN_FIGURES)
def test_each_kind_gets_the_figures_that_its_result_supports(kind):
    assert set(plots(small_study(kind))) == OWN_FIGURES[kind] | EVERY_STUDYS


def test_fresh_draws_of_a_simulation_have_no_samples_to_show():
    expected = {"first-ranks", "sources", "top-features", "r-squared"}
    assert set(plots(small_study("replicates"))) == expected


def test_sequencing_depth_is_plotted_as_reads():
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.outer(np.geomspace(1, 500, 40), rng.uniform(1, 3, 30)))
    dataset = build_dataset(
        [f"g{at}" for at in range(40)], [counts.astype(float)], np.arange(30) % 2, ("a", "b")
    )
    study = make_study(
        dataset, kind="audit", normalise="total", runs=2, shuffles=20, forest={"ntree": 8}
    )
    [panel] = panels(study, "covariates")
    drawn = np.concatenate([mark.x.ravel() for mark in panel.marks])
    assert drawn.max() == pytest.approx(counts.sum(axis=0).max(), rel=1e-5)


def test_names_in_a_figure_are_text_and_not_markup():
    svg = draw("top-features", plots(small_study("intrinsic"))["top-features"]).image("svg")
    tree = ElementTree.fromstring(svg)
    assert {r"$\frac{a}{$ costs $5", "TNF-α", "遺伝子"} <= set(tree.itertext())
    assert any(text.startswith("<img src=x") for text in tree.itertext())
    assert not [node for node in tree.iter() if node.tag.endswith(("script", "img"))]


def test_the_rank_figure_plots_each_features_own_median():
    study = small_study("subsample")
    *_, by_mdg = panels(study, "top-features")
    names = ranking(study, "mda")["feature"].to_list()
    medians = dict(ranking(study, "mdg").select("feature", "rank_median").iter_rows())
    assert list(by_mdg.y.rows) == names
    assert points(by_mdg, "Median rank") == [(medians[name], at) for at, name in enumerate(names)]


def test_the_figure_of_shuffles_plots_the_tables_score_under_the_features_one_finding():
    study = small_study("audit")
    finding = pl.when(feature="NA").then(pl.lit("confounded")).otherwise(pl.lit("none"))
    study = replace(study, features=study.features.with_columns(finding=finding))
    for panel in panels(study, "shuffled-labels"):
        [(score, row)] = points(panel, "Confounded")
        assert panel.y.rows[int(row)] == "NA"
        assert score in study.features.filter(feature="NA")["score"]


def test_the_sweep_figure_plots_the_results_means():
    study = small_study("ntree_sweep")
    wanted = "intrinsic", "mda", "kuncheva"
    rows = [row for row in study.result.stability if (row.source, row.measure, row.index) == wanted]
    expected = [(row.setting["ntree"], row.mean) for row in rows if row.setting]
    assert points(panels(study, "stability-by-ntree")[0], "MDA") == expected


def test_the_replication_figure_keeps_what_was_measured_apart_from_the_forecast():
    study = small_study("replication")
    found, [panel] = study.result.replication, panels(study, "replication")
    assert points(panel, "Measured") == [(r.n, r.overlap) for r in found.curve if r.measured]
    assert points(panel, "A new cohort of this size") == [(found.n, found.overlap)]


def test_the_validation_figure_marks_the_features_that_replicated():
    study = small_study("validation")
    by_feature, _ = panels(study, "validation")
    effects = study.features.filter(measure="mda", finding="replicated")["validation_effect"]
    assert len(effects) == len(study.result.validation.replicated) > 0
    assert [effect for effect, _ in points(by_feature, "Replicated")] == effects.to_list()


def test_the_panels_figures_plot_its_curves():
    study = small_study("panel")
    found, [sizes], [roc] = study.result.panel, panels(study, "panel"), panels(study, "roc")
    assert points(sizes, "Held-out samples") == [(row.size, row.auc) for row in found.curve]
    assert [found for _, found in points(roc, "The panel")] == found.roc[0].true_positive_rate


def test_the_heat_map_shades_each_pair_by_its_r_squared():
    dataset = make_dataset(list("abcdef"), samples=8)
    [panel] = panels(make_study(dataset, kind="intrinsic", runs=2), "r-squared")
    positions = np.array([dataset.features.index(label[0]) for label in panel.y.rows])
    expected = np.corrcoef(dataset.columns.decode(positions)) ** 2
    lows = {"r² under 0.2": 0, "0.2 to 0.4": 0.2, "0.4 to 0.6": 0.4, "0.6 to 0.8": 0.6}
    drawn = np.full((6, 6), np.nan)
    for mark in panel.marks:
        across, down = (np.rint(side.mean(axis=1)).astype(int) for side in (mark.x, mark.y))
        drawn[down, across - 1] = lows.get(mark.style.label, 0.8)
    assert len(np.unique(drawn)) > 2
    assert ((drawn <= expected) & (expected <= drawn + 0.2 + 1e-9)).all()


def test_the_values_figure_holds_each_class_of_the_feature_that_it_names():
    dataset = make_dataset(list("abcdef"))
    panel = panels(make_study(dataset, kind="intrinsic", runs=2), "values")[0]
    [cells] = dataset.columns.decode(np.array([dataset.features.index(panel.title)]))
    drawn = [mark.x[0].tolist() for mark in panel.marks if mark.style.marker]
    assert panel.y.rows == [f"{name} (30)" for name in dataset.classes]
    assert drawn == [cells[dataset.y == code].tolist() for code in (0, 1)]


def test_figures_drawn_on_several_threads_are_the_same_bytes():
    study = small_study("correlations")

    def images(_):
        return [one.image(suffix) for one in draw_all(study) for suffix in ("png", "svg")]

    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(images, range(3))
    assert Image.open(io.BytesIO(first[0])).format == "PNG"
    assert others == [first, first]
