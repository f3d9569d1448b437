"""Tables of how well rankings agree."""

from collections.abc import Iterable, Iterator

from vimstab.report import display as words
from vimstab.report.display import UNDEFINED, term
from vimstab.report.selection import compared, depth_indices, distinct, leading_tests, overall_rows
from vimstab.report.study import FinishedStudy
from vimstab.report.tables.model import Column, TextTable
from vimstab.studies.correlation import CorrelationTest, Point
from vimstab.studies.kinds.sources import SourcesResult, VarianceTotal
from vimstab.studies.result import Contrast, TreesNeeded
from vimstab.studies.stored import CorrelationsResult


def _overall(study: FinishedStudy) -> TextTable | None:
    rows = {(row.source, row.measure, row.index): row for row in overall_rows(study)}
    if not rows:
        return None
    sources = distinct(row.source for row in rows.values())
    firsts = {key[:2]: row for key, row in reversed(rows.items())}
    lines = sorted(distinct(key[:2] for key in rows), key=lambda line: sources.index(line[0]))
    groups = [compared(study, firsts[line]).capitalize() for line in lines]
    columns = [_measures(measure for _, measure in lines)]
    indices = depth_indices(row.index for row in rows.values())
    for index in indices:
        found = (rows.get((*line, index)) for line in lines)
        cells = [words.with_interval(row.mean, row.ci) if row else UNDEFINED for row in found]
        columns.append(Column(term(index), cells))
    note = "Means over pairs of rankings, with 95% intervals. stability.csv has every row."
    return TextTable(
        "Agreement between rankings",
        columns,
        note,
        {groups.index(group): group for group in groups},
    )


def agreement(study: FinishedStudy) -> Iterator[TextTable | None]:
    result = study.result
    yield _overall(study)
    if result.trees_needed:
        yield _trees_needed(result.trees_needed)
    if contrasts := [row for row in result.contrasts if row.index == "kuncheva"]:
        yield _contrasts(contrasts)


def of_own_kind(study: FinishedStudy) -> Iterator[TextTable]:
    result = study.result
    if isinstance(result, SourcesResult):
        yield _variance_totals(result.variance_totals)
    if isinstance(result, CorrelationsResult):
        yield _datasets([point for point in result.points if point.index == "kuncheva"])
        yield _tests(leading_tests(result))


def _trees_needed(needs: list[TreesNeeded]) -> TextTable:
    def trees(need: TreesNeeded) -> str:
        if need.ntree is None:
            return "out of reach"
        low, high = (words.number(end) if end else "any" for end in need.ci)
        return f"{need.ntree:,} ({low} to {high})"

    shown = distinct(need.measure for need in needs)
    columns = [_measures(shown)]
    for index in depth_indices(need.index for need in needs):
        found = {need.measure: need for need in needs if need.index == index}
        cells = [trees(found[measure]) if measure in found else UNDEFINED for measure in shown]
        columns.append(Column(f"{term(index)} {next(iter(found.values())).target:g}", cells))
    note = "The forest size at which runs reach each target, with 95% intervals."
    return TextTable("Trees needed", columns, note)


def _contrasts(rows: list[Contrast]) -> TextTable:
    pairs = [", minus ".join(map(words.source_phrase, row.sources)).capitalize() for row in rows]
    spans = [" to ".join(map(_thousandths, row.ci)) if row.ci else UNDEFINED for row in rows]
    columns = [
        _measures(row.measure for row in rows),
        Column("Agreement", pairs, "words"),
        Column("Difference", [_thousandths(row.difference) for row in rows]),
        Column("95% interval", spans),
        Column("Differ", [words.cell(row.differ) for row in rows]),
    ]
    return TextTable("Do the sources differ? (Kuncheva index)", columns)


def _variance_totals(rows: list[VarianceTotal]) -> TextTable:
    columns = [
        _measures(row.measure for row in rows),
        Column("Sum of parts", [words.number(row.sum_of_parts) for row in rows]),
        Column("Between runs", [words.number(row.between_runs) for row in rows]),
    ]
    note = "A check on the split: the parts should add up to about the variance between runs."
    return TextTable("Variance totals", columns, note)


def _datasets(points: list[Point]) -> TextTable:
    means = {(point.study_id, point.measure): point.mean for point in points}
    by_width = sorted(points, key=lambda point: point.features_per_sample)
    rows = {point.study_id: point for point in by_width}.values()
    columns = [
        Column("Name", [words.cell(row.name) for row in rows], "name"),
        Column("Samples", [words.number(row.n_samples) for row in rows]),
        Column("Features", [words.number(row.n_features) for row in rows]),
        Column("Classes", [words.number(row.n_classes) for row in rows]),
        Column("Features per sample", [words.number(row.features_per_sample) for row in rows]),
        Column("Out-of-bag accuracy", [_thousandths(row.oob_accuracy) for row in rows]),
    ]
    columns += [
        Column(term(measure), [_thousandths(means[row.study_id, measure]) for row in rows])
        for measure in distinct(point.measure for point in points)
    ]
    return TextTable("Datasets and their Kuncheva indices", columns)


def _tests(tests: list[CorrelationTest]) -> TextTable:
    columns = [
        Column("Indicator", [term(test.indicator) for test in tests], "words"),
        _measures(test.measure or UNDEFINED for test in tests),
        Column("Estimate", [_thousandths(test.estimate) for test in tests]),
        Column("p", [words.p_value(test.p_value) for test in tests]),
        Column("Datasets", [words.number(test.n) for test in tests]),
    ]
    note = "result.json has every index, Pearson's r, and wide data apart."
    return TextTable("Spearman correlations with the Kuncheva index", columns, note)


def _measures(keys: Iterable[str]) -> Column:
    return Column("Measure", [term(key) for key in keys], "whole")


def _thousandths(value: float | None) -> str:
    return words.index_value(value, 3)
