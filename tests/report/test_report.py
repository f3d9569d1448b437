import re
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.report.studies import EVERY_KIND, MARKUP, make_dataset, make_study, small_study
from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.in_process import run_locally
from vimstab.report import display as words
from vimstab.report.figures import draw_all, plots
from vimstab.report.figures.canvas import render
from vimstab.report.methods import methods
from vimstab.report.page import report_html
from vimstab.report.selection import ranking
from vimstab.report.verdict import verdict
from vimstab.studies.kinds import parse_spec

OWN_FIGURES = {
    "audit": {"shuffled-labels", "forecast", "sources", "subsample-ranks"},
    "converge": {"forecast"},
    "data_perturbation": {"sources"},
    "intrinsic": {"forecast"},
    "label_permutation": {"shuffled-labels", "sources"},
    "mtry_sweep": {"stability-by-mtry", "sources"},
    "ntree_sweep": {"stability-by-ntree", "sources"},
    "replicates": {"first-ranks", "sources"},
    "sources": {"variance-shares"},
    "subsample": {"subsample-ranks", "sources"},
}
ALL_MEASURES = ["mda", "mda_scaled", "mdg", "mda_per_use", "mda_conditional", "air"]
QUICK_AUDIT = {"kind": "audit", "runs": 2, "subsamples": 2, "shuffles": 20, "forest": {"ntree": 8}}


def svgs(html):
    images = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', html)
    return [ElementTree.fromstring(b64decode(image)) for image in images]


def painted(study, name):
    plot, figures = plots(study)[name], []
    render(plot._replace(paint=lambda figure: (plot.paint(figure), figures.append(figure))), [])
    return figures[0]


@pytest.mark.parametrize("kind", OWN_FIGURES)
def test_each_kind_gets_the_figures_that_its_result_supports(kind):
    assert set(plots(small_study(kind))) == OWN_FIGURES[kind] | {"top-features", "r-squared"}


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_every_kinds_report_shows_names_as_text_and_fetches_nothing(kind, browser, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(report_html(small_study(kind)), encoding="utf-8")
    # Escaping must hold alone, without the page's content policy behind it.
    with browser.new_context(bypass_csp=True, viewport={"width": 700, "height": 900}) as context:
        page, fetched = context.new_page(), []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(path.as_uri())
        assert [url for url in fetched if not url.startswith("data:")] == [path.as_uri()]
        assert page.locator("script, b, img[onerror]").count() == 0
        assert MARKUP in page.inner_text("body")
        sections = page.eval_on_selector_all("section", "all => all.map(one => one.id)")
        assert sections[:2] == ["verdict", "figures"]
        assert sections[-3:] == ["warnings", "methods", "provenance"]
        widths = page.eval_on_selector_all("img", "all => all.map(one => one.naturalWidth)")
        assert len(widths) == len(plots(small_study(kind)))
        assert all(widths)
        assert page.evaluate("document.documentElement.scrollWidth") <= 700


def test_names_in_a_figure_are_text_and_not_markup_or_mathematics():
    svg = render(plots(small_study("intrinsic"))["top-features"], ["svg"])["svg"]
    tree = ElementTree.fromstring(svg)
    assert {r"$\frac{a}{$ costs $5", "TNF-α", "遺伝子"} <= set(tree.itertext())
    assert any(text.startswith("<img src=x") for text in tree.itertext())
    assert not [node for node in tree.iter() if node.tag.endswith(("script", "img"))]


@pytest.mark.parametrize("kind", ["audit", "sources", "correlations"])
def test_no_label_is_cut_off_at_a_figures_edge(kind):
    for name, plot in plots(small_study(kind)).items():

        def paint(figure, name=name, plot=plot):
            plot.paint(figure)
            inked, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
            assert 0 <= inked.x0 < inked.x1 <= width, name
            assert 0 <= inked.y0 < inked.y1 <= height, name

        render(plot._replace(paint=paint), [])


def test_the_rank_figure_plots_each_features_own_median():
    study = small_study("subsample")
    by_mda, _, by_mdg = painted(study, "top-features").axes
    names = ranking(study, "mda")["feature"].to_list()
    assert [text.get_text()[:3] for text in by_mda.texts] == [name[:3] for name in names]
    medians = dict(ranking(study, "mdg").select("feature", "rank_median").iter_rows())
    assert list(by_mdg.lines[0].get_xdata()) == [medians[name] for name in names]


def test_the_sweep_figure_plots_the_results_means():
    study = small_study("ntree_sweep")
    rows = [
        r
        for r in study.result.stability
        if (r.source, r.measure, r.index) == ("intrinsic", "mda", "kuncheva")
    ]
    expected = [[row.setting["ntree"], row.mean] for row in rows if row.setting]
    assert painted(study, "stability-by-ntree").axes[0].lines[0].get_xydata().tolist() == expected


def test_the_heat_map_holds_the_r_squared_of_the_features_that_it_names():
    dataset = make_dataset(list("abcdef"))
    plot = painted(make_study(dataset, kind="intrinsic", runs=2), "r-squared").axes[0]
    positions = np.array([dataset.features.index(text.get_text()) for text in plot.texts[:6]])
    expected = np.corrcoef(dataset.columns.decode(positions)) ** 2
    np.testing.assert_allclose(plot.collections[0].get_array(), expected)


def test_figures_drawn_on_several_threads_are_the_same_bytes():
    study = small_study("correlations")
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda _: draw_all(study, ["svg", "png"]), range(3))
    assert first[0].images["png"].startswith(b"\x89PNG")
    assert others == [first, first]


def test_a_report_of_20_000_features_is_under_3_megabytes():
    dataset = make_dataset([f"gene {at} of a long family" for at in range(20_000)], samples=20)
    html = report_html(make_study(dataset, **QUICK_AUDIT))
    assert "20,000 features" in html
    assert len(html.encode()) < 3_000_000


@pytest.mark.parametrize(
    ("dataset", "spec"),
    [
        (lambda: make_dataset(["alone"]), QUICK_AUDIT),
        (lambda: make_dataset(classes=()), QUICK_AUDIT | {"measures": ALL_MEASURES}),
        (lambda: make_dataset(["a", "b"], samples=3), {"kind": "intrinsic", "runs": 2}),
        (
            lambda: dataset_from_arrays(np.array([[0.0, 1], [0, 1], [1, 1], [1, 1]]), list("abab")),
            {"kind": "sources", "runs": 2, "select_k": [], "forest": {"ntree": 1}},
        ),
    ],
    ids=["one feature", "regression by six measures", "three samples", "nothing to find"],
)
@pytest.mark.filterwarnings("error")
def test_awkward_studies_get_a_whole_report(dataset, spec):
    html = report_html(make_study(dataset(), **spec))
    assert svgs(html)
    text = re.sub(r"<style>.*?</style>|<[^>]*>", " ", html, flags=re.DOTALL)
    assert not re.search(r"\bnan\b|\bNone\b(?!\.)", text)


def test_an_audits_own_verdict_is_given_word_for_word():
    study = small_study("audit")
    assert verdict(study) == study.result.verdict.sentences


@pytest.mark.parametrize("condemned", [True, False])
def test_figure_and_table_call_a_feature_spurious_only_if_the_verdict_does(condemned):
    study = small_study("audit")
    spurious = [{"feature": "NA", "measure": "mdg", "likely_causes": []}] if condemned else []
    flags = pl.when(feature="NA").then(["stable_but_spurious"]).otherwise(["significant"])
    study = replace(
        study,
        features=study.features.with_columns(flags=flags),
        documents=replace(
            study.documents,
            result=(result := study.documents.result)
            | {"verdict": result["verdict"] | {"spurious": spurious}},
        ),
    )
    labels = [line.get_label() for line in painted(study, "shuffled-labels").axes[0].lines]
    assert ("Stable but spurious" in labels) == condemned
    assert ("tag stable_but_spurious" in report_html(study, drawings=[])) == condemned


def test_a_verdict_quotes_the_results_figures():
    study = small_study("intrinsic")
    [row] = [r for r in study.result.stability if (r.measure, r.index) == ("mdg", "kuncheva")]
    said = " ".join(verdict(study))
    assert f"{row.mean:.2f} for MDG" in said
    assert f"classify {study.result.oob.accuracy:.0%}" in said


def test_the_methods_give_what_is_needed_to_repeat_the_study():
    paragraph = methods(small_study("intrinsic"))
    for fact in ("seed 1", "8 features", "60 samples", "3 forests of 40 trees", "mtry = 2"):
        assert fact in paragraph


def test_the_warnings_from_reading_the_file_are_shown():
    origin = {"warnings": [{"code": "c", "message": "Two rows are the same."}]}
    study = run_locally(make_dataset(), parse_spec({"kind": "intrinsic", "runs": 2}), origin=origin)
    assert origin["warnings"][0] in study.documents.result["warnings"]
    assert "Two rows are the same." in report_html(study, drawings=[])


@given(st.text(), st.integers(10, 60))
def test_a_shortened_name_fits_and_is_legal_in_xml(name, longest):
    node = ElementTree.Element("text")
    node.text = short = words.shorten(name, longest)
    assert len(short) <= longest
    assert (ElementTree.fromstring(ElementTree.tostring(node)).text or "") == short
