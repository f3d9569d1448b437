"""What a study found, in a few sentences, the most important first."""

from collections.abc import Iterator
from itertools import product

import polars as pl

from vimstab.agreement.significance.combining import LEVEL
from vimstab.report.display import (
    index_value,
    measure_name,
    number,
    p_phrase,
    percent,
    setting_phrase,
    shorten,
    source_phrase,
    term,
    with_interval,
)
from vimstab.report.features import names, typed
from vimstab.report.selection import (
    between_runs,
    compared,
    frequency_columns,
    leading_tests,
    measures,
    overall_rows,
    ranked_in,
    ranking,
)
from vimstab.report.study import FinishedStudy
from vimstab.studies.kinds.audit.result import AuditResult, Verdict
from vimstab.studies.kinds.converge import ConvergeResult
from vimstab.studies.kinds.label_permutation import LabelPermutationResult
from vimstab.studies.kinds.panel.result import PanelResult
from vimstab.studies.kinds.replication.result import ReplicationResult
from vimstab.studies.kinds.sources import SourcesResult
from vimstab.studies.kinds.validation.result import ValidationResult
from vimstab.studies.result import StabilityRow
from vimstab.studies.stored import CorrelationsResult
from vimstab.studies.summaries.feature_table import STEADY
from vimstab.wording import counted, first_few, joined, short_name

_LISTED_TOP = 10
_UNCHECKED = (
    "This audit was made by an earlier version, which did not check the study's design. To rule "
    "out a batch effect, upload the data again with its sample sheet, and audit that."
)


def verdict(study: FinishedStudy) -> list[str]:
    """The study's own verdict if it gives one, and else what each part of its result says."""
    if isinstance(study.result, AuditResult):
        found = study.result.verdict
        if study.documents.format == 1:
            return [*_with_short_names(found), _UNCHECKED]
        return found.sentences
    if isinstance(study.result, PanelResult | ReplicationResult | ValidationResult):
        return study.result.sentences
    parts = (
        _convergence,
        _significance,
        _variance,
        _correlation,
        _sweep,
        _steady_features,
        _agreement,
        _contrasts,
        _trees_needed,
        _prediction,
    )
    return [sentence for part in parts for sentence in part(study)]


def _with_short_names(found: Verdict) -> list[str]:
    """The sentences of format 1 spell out each feature's whole lineage."""
    blocks = (name for block in found.trusted_blocks for name in block)
    named = [*found.trusted, *found.leads, *found.unconfirmed, *blocks]
    lineages = {n for n in (*named, *(one.feature for one in found.spurious)) if short_name(n) != n}
    sentences = found.sentences
    # One lineage may be the start of another.
    for lineage in sorted(lineages, key=len, reverse=True):
        sentences = [sentence.replace(lineage, short_name(lineage)) for sentence in sentences]
    return sentences


def answers(study: FinishedStudy) -> dict[str, list[str]]:
    """An audit's sentences, under the questions that they answer. Format 1 does not sort them."""
    if not isinstance(study.result, AuditResult) or not (given := study.result.verdict.answers):
        return {}
    by_question = {
        "Is there a signal?": given.signal,
        "Which features?": given.features,
        "Could the design explain them?": given.design,
        "Will they come back?": given.replication,
        "What next?": given.next_steps,
    }
    return {question: sentences for question, sentences in by_question.items() if sentences}


def further_findings(study: FinishedStudy) -> list[str]:
    """An audit's sentences that answer none of its questions."""
    answered = {sentence for sentences in answers(study).values() for sentence in sentences}
    return [sentence for sentence in verdict(study) if sentence not in answered] if answered else []


def warnings(study: FinishedStudy) -> list[str]:
    """Those from reading the file, then the study's own."""
    notices = [*(study.dataset.warnings if study.dataset else ()), *study.result.warnings]
    return list(dict.fromkeys(notice.message for notice in notices))


def _convergence(study: FinishedStudy) -> Iterator[str]:
    if isinstance(study.result, ConvergeResult):
        end = study.result.convergence
        yield (
            f"At {end.ntree:,} trees the {measure_name(end.measure)} ranking "
            f"{'meets' if end.reached else 'has not met'} the target of {end.target:g}: its "
            f"{term(end.index)} index is {with_interval(end.mean, end.ci)}."
        )


def _significance(study: FinishedStudy) -> Iterator[str]:
    if not isinstance(study.result, LabelPermutationResult):
        return
    table = ranking(study, measures(study)[0])
    significant = table.filter(pl.col("finding") == "significant")
    if significant.height:
        yield f"{counted(significant.height, 'significant feature')}: {_names(significant)}."
    else:
        yield "No feature is significant: none beats shuffled labels clearly enough."
    if confounded := _names(table.filter(pl.col("finding") == "confounded")):
        yield f"Confounded, that is, explained by a covariate: {confounded}."
    if spurious := _names(table.filter(pl.col("finding") == "stable_but_spurious")):
        yield f"Stable but spurious, since they rank high whatever the labels: {spurious}."


def _variance(study: FinishedStudy) -> Iterator[str]:
    if not isinstance(study.result, SourcesResult):
        return
    largest_first = sorted(study.result.variance_shares, key=lambda row: -(row.share or 0))
    for measure in measures(study):
        known = [row for row in largest_first if row.measure == measure and row.share]
        if parts := [f"{percent(row.share)} from {term(row.source).lower()}" for row in known]:
            yield f"The variance of {measure_name(measure)} between runs comes {joined(parts)}."


def _correlation(study: FinishedStudy) -> Iterator[str]:
    if not isinstance(study.result, CorrelationsResult):
        return
    for test in leading_tests(study.result):
        if test.indicator != "features_per_sample" or not test.measure:
            continue
        if test.p_value is None or test.estimate is None:
            continue
        direction = "falls" if test.estimate < 0 else "rises"
        trend = f"{direction} with" if test.p_value < LEVEL else "shows no clear relation to"
        yield (
            f"Over {test.n} datasets, the stability of {measure_name(test.measure)} {trend} "
            f"the number of features per sample (Spearman's ρ = {index_value(test.estimate)} "
            f"for the Kuncheva index, {p_phrase(test.p_value)})."
        )


def _sweep(study: FinishedStudy) -> Iterator[str]:
    for parameter, measure in product(("ntree", "mtry"), measures(study)[:1]):
        rows = between_runs(study, parameter)
        curve = [row for row in rows if (row.measure, row.index) == (measure, "kuncheva")]
        if len(curve) > 1:
            start, end = (
                f"{index_value(row.mean)} at {setting_phrase(row.setting)}"
                for row in (curve[0], curve[-1])
            )
            yield f"By {measure_name(measure)}, agreement between runs goes from {start} to {end}."


def _steady_features(study: FinishedStudy) -> Iterator[str]:
    if not (columns := frequency_columns(study)):
        return
    k = min(columns, key=lambda size: abs(size - _LISTED_TOP))
    measure = measures(study)[0]
    steady = ranking(study, measure).filter(pl.col(columns[k]) >= STEADY - 1e-9)
    few = {0: "No feature holds", 1: "One feature holds"}
    who = few.get(steady.height, f"{steady.height} features hold")
    yield (
        f"{who} a place in the top {k} by {measure_name(measure)} in "
        f"at least {STEADY:.0%} of {ranked_in(study)}."
    )
    if steady.height:
        tested = isinstance(study.result, LabelPermutationResult)
        advice = "" if tested else " An audit would test for a real link to the label."
        yield f"Steady in the top {k}: {_names(steady)}.{advice}"


def _agreement(study: FinishedStudy) -> Iterator[str]:
    by_source: dict[str, list[StabilityRow]] = {}
    for row in overall_rows(study):
        if row.index == "kuncheva" and row.mean is not None:
            by_source.setdefault(row.source, []).append(row)
    for at, rows in enumerate(by_source.values()):
        values = joined([f"{index_value(r.mean)} for {measure_name(r.measure)}" for r in rows])
        index = "" if at else ", by the Kuncheva index,"
        yield f"Agreement {compared(study, rows[0])}{index} is {values}."


def _contrasts(study: FinishedStudy) -> Iterator[str]:
    row = next((row for row in study.result.contrasts if row.index == "kuncheva"), None)
    if row and row.differ is not None and row.difference is not None:
        first, second = map(source_phrase, row.sources)
        side = "more" if row.difference > 0 else "less"
        relation = f"{side} {first} than" if row.differ else f"about as well {first} as"
        yield (
            f"{term(row.measure)} rankings agree {relation} {second}: the difference is "
            f"{with_interval(row.difference, row.ci)}."
        )


def _trees_needed(study: FinishedStudy) -> Iterator[str]:
    rows = [row for row in study.result.trees_needed if row.index == "kuncheva"]
    if rows and not isinstance(study.result, ConvergeResult):
        needs = [
            f"about {row.ntree:,} for {measure_name(row.measure)}"
            if row.ntree
            else f"out of reach for {measure_name(row.measure)}"
            for row in rows
        ]
        yield f"Trees needed for a Kuncheva index of {rows[0].target:g}: {joined(needs)}."


def _prediction(study: FinishedStudy) -> Iterator[str]:
    oob, dataset = study.result.oob, study.dataset
    if oob is None or oob.error is None or dataset is None:
        return
    if dataset.classes:
        baseline = max(dataset.classes.values()) / dataset.n_samples
        yield (
            f"The forests classify {percent(oob.accuracy)} of out-of-bag samples correctly; "
            f"always naming the commonest class would give {percent(baseline)}."
        )
    elif dataset.task == "survival":
        yield f"The forests' out-of-bag concordance is {index_value(1 - oob.error)}."
    else:
        yield f"The forests' out-of-bag mean squared error is {number(oob.error)}."


def _names(rows: pl.DataFrame) -> str:
    shown = [shorten(name, 48) for name in names(typed(rows.head(10)))]
    most = 10 if sum(map(len, shown)) < 200 else 5
    return first_few([*shown, *rows["feature"][len(shown) :]], most)
