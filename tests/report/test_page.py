import re
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.report.studies import EVERY_KIND, MARKUP, make_dataset, make_study, small_study
from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.datasets.outcome import outcome_of
from vimstab.in_process import run_locally
from vimstab.report import display as words
from vimstab.report.features import leading
from vimstab.report.figures import plots
from vimstab.report.methods import methods
from vimstab.report.page import report_html
from vimstab.report.verdict import verdict
from vimstab.studies.kinds import parse_spec

ALL_MEASURES = ["mda", "mda_scaled", "mdg", "mda_per_use", "mda_conditional", "air"]
QUICK_AUDIT = {"kind": "audit", "runs": 2, "subsamples": 2, "shuffles": 20, "forest": {"ntree": 8}}


QUICK_PANEL = {"kind": "panel", "runs": 2, "folds": 3, "repeats": 1, "forest": {"ntree": 8}}
PHONE = {"width": 390, "height": 800}
# Each label's height on the screen, and how far it sticks out of its panel.
LABELS = """all => all.map(label => {
  const own = label.getBoundingClientRect(), panel = label.closest("svg").getBoundingClientRect();
  const size = parseFloat(label.getAttribute("font-size")) * label.getScreenCTM().a;
  return [size, Math.max(panel.left - own.left, own.right - panel.right)];
})"""
LINES = """all => all.map(cell => {
  const text = document.createRange();
  text.selectNodeContents(cell);
  return text.getClientRects().length;
})"""


def survival_dataset():
    dataset = make_dataset(classes=())
    return replace(dataset, outcome=outcome_of(np.exp(dataset.y), (), np.arange(60) % 3 > 0))


def text_of(html):
    return " ".join(re.sub(r"<style>.*?</style>|<[^>]*>", " ", html, flags=re.DOTALL).split())


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_every_kinds_report_reads_on_a_phone_with_names_as_text(kind, browser, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(report_html(small_study(kind)), encoding="utf-8")
    # Escaping must hold alone, without the page's content policy behind it.
    with browser.new_context(bypass_csp=True, viewport=PHONE) as context:
        page, fetched = context.new_page(), []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(path.as_uri())
        assert [url for url in fetched if not url.startswith("data:")] == [path.as_uri()]
        assert page.locator("script, b, img, nav").count() == 0
        assert MARKUP in page.inner_text("body")
        sections = page.eval_on_selector_all("section", "all => all.map(one => one.id)")
        assert (sections[0], *sections[-2:]) == ("verdict", "methods", "provenance")
        assert page.locator("figure").count() == len(plots(small_study(kind)))
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        sizes, overhangs = zip(*page.eval_on_selector_all("svg text", LABELS), strict=True)
        assert min(sizes) >= 9
        assert max(overhangs) <= 3


def test_a_term_is_explained_once_beside_the_part_that_first_uses_it():
    before, after = report_html(small_study("intrinsic")).split("<dt>Kuncheva index:</dt>")
    assert "Kuncheva" in before[before.index('id="verdict"') :]
    assert "<figure" not in before
    assert "Kuncheva" in after


def test_a_term_that_first_appears_as_a_figures_label_is_explained_under_that_figure():
    html = report_html(small_study("audit"))
    assert html.index('id="forecast"') < html.index("<dt>Jaccard") < html.index('id="sources"')


def test_an_audits_report_holds_every_sentence_of_its_verdict():
    study = small_study("audit")
    shown = unescape(report_html(study, drawings=[]))
    assert [one for one in verdict(study) if words.printable(one) not in shown] == []


def test_the_heading_names_the_label_and_a_second_cohort():
    spec = parse_spec(
        {"kind": "validation", "validation_dataset_id": "b", "runs": 2, "forest": {"ntree": 8}}
    )
    origin, second = {"reading": {"label": "status"}}, make_dataset(samples=40)
    study = run_locally(make_dataset(), spec, 1, None, origin, second, {"name": "b.csv"})
    heading = text_of(report_html(study, drawings=[]).split("</header>")[0])
    assert "status: " in heading
    assert "validated in b.csv (40 samples)" in heading


def test_a_label_permutations_verdict_names_what_a_covariate_explains():
    study = small_study("label_permutation")
    finding = (
        pl.when(pl.col("feature") == "NA").then(pl.lit("confounded")).otherwise(pl.lit("none"))
    )
    said = verdict(replace(study, features=study.features.with_columns(finding=finding)))
    assert "Confounded, that is, explained by a covariate: NA." in said


def test_a_feature_that_failed_validation_is_shown_however_it_ranks():
    study = small_study("validation")
    last = study.features["feature"][-1]
    finding = pl.when(pl.col("feature") == last).then(pl.lit("failed")).otherwise(pl.lit("none"))
    study = replace(study, features=study.features.with_columns(finding=finding))
    assert leading(study, 1)["feature"].to_list() == [last]


def test_a_species_name_is_not_broken_in_its_table(browser):
    names = [f"Porphyromonas_asaccharolytica{at}" for at in range(8)]
    with browser.new_context(viewport={"width": 1000, "height": 800}) as context:
        page = context.new_page()
        page.set_content(
            report_html(
                make_study(make_dataset(names, classes=("control", "tumour")), **QUICK_AUDIT),
                drawings=[],
            )
        )
        assert set(page.eval_on_selector_all("td.name, td.words", LINES)) == {1}


def test_a_feature_is_shown_by_its_display_name_and_a_lineage_by_its_last_named_rank():
    lineage = "k__Bacteria; p__Firmicutes; c__Clostridia; o__Clostridiales; f__{}; g__; s__"
    names = [lineage.format("Ruminococcaceae"), "201_at", "202_at", "203_at"]
    study = make_study(make_dataset(names), **QUICK_AUDIT)
    symbols = pl.col("feature").replace(names[1:3], "TP53")
    study = replace(study, features=study.features.with_columns(display_name=symbols))
    shown = text_of(report_html(study))
    assert "Ruminococcaceae" in shown
    assert "k__Bacteria" not in shown
    assert "TP53 (201_at)" in shown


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
        (lambda: make_dataset(classes=()), QUICK_PANEL),
        (survival_dataset, QUICK_PANEL | {"folds": 4}),
        (survival_dataset, QUICK_AUDIT),
        (lambda: make_dataset(["a", "b"], samples=3), {"kind": "intrinsic", "runs": 2}),
        (
            lambda: dataset_from_arrays(np.array([[0.0, 1], [0, 1], [1, 1], [1, 1]]), list("abab")),
            {"kind": "sources", "runs": 2, "select_k": [], "forest": {"ntree": 1}},
        ),
    ],
    ids=[
        "one feature",
        "regression by six measures",
        "a regression panel",
        "a survival panel",
        "a survival audit",
        "three samples",
        "nothing to find",
    ],
)
@pytest.mark.filterwarnings("error")
def test_awkward_studies_get_a_whole_report(dataset, spec):
    html = report_html(make_study(dataset(), **spec))
    assert "<svg" in html
    assert not re.search(r"\bnan\b|\bNone\b(?! of)", text_of(html))


def test_an_audits_own_verdict_is_given_word_for_word():
    study = small_study("audit")
    assert verdict(study) == study.result.verdict.sentences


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


def test_the_methods_of_a_survival_study_speak_of_events_and_concordance():
    paragraph = methods(make_study(survival_dataset(), kind="intrinsic", runs=2))
    for fact in ("in the event for 40", "log-rank", "out-of-bag concordance"):
        assert fact in paragraph
    assert "accuracy" not in paragraph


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
