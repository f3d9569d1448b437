"""What a study found, in a few sentences, the most important first."""

from collections.abc import Iterator
from itertools import product

import polars as pl

from vimstab.report.display import (
    INDEX_MEANINGS,
    index_value,
    listing,
    measure_name,
    number,
    p_value,
    percent,
    setting_phrase,
    shorten,
    source_phrase,
    term,
    with_interval,
)
from vimstab.report.selection import (
    between_runs,
    compared,
    frequency_columns,
    is_spurious,
    leading_tests,
    measures,
    overall_rows,
    ranked_in,
    ranking,
)
from vimstab.report.study import FinishedStudy
from vimstab.studies.designs.shuffles import LEVEL, STEADY
from vimstab.studies.kinds.audit.spec import AuditResult
from vimstab.studies.kinds.converge import ConvergeResult
from vimstab.studies.kinds.label_permutation import LabelPermutationResult
from vimstab.studies.kinds.sources import SourcesResult
from vimstab.studies.result import StabilityRow
from vimstab.studies.stored import CorrelationsResult

_LISTED_TOP = 10


def verdict(study: FinishedStudy) -> list[str]:
    """The study's own verdict if it gives one, and else what each part of its result says."""
    if isinstance(study.result, AuditResult):
        return study.result.verdict.sentences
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


def key_figures(study: FinishedStudy) -> dict[str, str]:
    """A verdict's numbers, by what each counts."""
    if not isinstance(study.result, AuditResult):
        return {}
    found = study.result.verdict
    is_accuracy = found.prediction.metric == "accuracy"
    return {
        "trusted": number(len(found.trusted)),
        "stable but spurious": number(len({one.feature for one in found.spurious})),
        "the measure to rank by": term(found.measure),
        "trees for a steady ranking": number(found.trees_needed),
        f"out-of-bag {'accuracy' if is_accuracy else 'R²'}": (
            percent(found.prediction.value) if is_accuracy else index_value(found.prediction.value)
        ),
    }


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
    rows = study.result.significance.measures
    counts = [f"{row.significant:,} by {measure_name(row.measure)}" for row in rows]
    yield f"Features that score significantly above shuffled labels: {listing(counts)}."
    for measure in measures(study):
        if names := _names(ranking(study, measure).filter(is_spurious(study))):
            yield (
                f"Stable but spurious by {measure_name(measure)}, which ranks them high whatever "
                f"the labels: {names}."
            )


def _variance(study: FinishedStudy) -> Iterator[str]:
    if not isinstance(study.result, SourcesResult):
        return
    largest_first = sorted(study.result.variance_shares, key=lambda row: -(row.share or 0))
    for measure in measures(study):
        known = [row for row in largest_first if row.measure == measure and row.share]
        if parts := [f"{percent(row.share)} from {term(row.source).lower()}" for row in known]:
            yield f"The variance of {measure_name(measure)} between runs comes {listing(parts)}."


def _correlation(study: FinishedStudy) -> Iterator[str]:
    if not isinstance(study.result, CorrelationsResult):
        return
    for test in leading_tests(study.result):
        if test.indicator != "features_per_sample" or not test.measure:
            continue
        if test.p_value is None or test.estimate is None:
            continue
        p = p_value(test.p_value)
        direction = "falls" if test.estimate < 0 else "rises"
        trend = f"{direction} with" if test.p_value < LEVEL else "shows no clear relation to"
        yield (
            f"Over {test.n} datasets, the stability of {measure_name(test.measure)} {trend} "
            f"the number of features per sample (Spearman's ρ = {index_value(test.estimate)} "
            f"for the Kuncheva index, p{'' if p.startswith('<') else ' ='} {p})."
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
        advice = "" if tested else " An audit would test whether they are real."
        yield f"Steady in the top {k}: {_names(steady)}.{advice}"


def _agreement(study: FinishedStudy) -> Iterator[str]:
    by_source: dict[str, list[StabilityRow]] = {}
    for row in overall_rows(study):
        if row.index == "kuncheva" and row.mean is not None:
            by_source.setdefault(row.source, []).append(row)
    for at, rows in enumerate(by_source.values()):
        values = listing([f"{index_value(r.mean)} for {measure_name(r.measure)}" for r in rows])
        sentence = f"Agreement {compared(study, rows[0])} is {values}."
        yield sentence + (
            "" if at else f" This is the Kuncheva index, the {INDEX_MEANINGS['kuncheva']}."
        )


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
        yield f"Trees needed for a Kuncheva index of {rows[0].target:g}: {listing(needs)}."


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
    else:
        yield f"The forests' out-of-bag mean squared error is {number(oob.error)}."


def _names(rows: pl.DataFrame) -> str:
    names = [shorten(name, 48) for name in rows["feature"]]
    return listing(names, 10 if sum(map(len, names[:10])) < 200 else 5)
