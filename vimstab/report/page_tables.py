"""The report's tables, as text ready to show."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import polars as pl

from vimstab.report import display as words
from vimstab.report.display import measure_name, term
from vimstab.report.selection import (
    DEPTH_INDICES,
    compared,
    distinct,
    frequency_columns,
    is_spurious,
    measures,
    overall_rows,
    ranked_in,
    ranking,
    where,
)
from vimstab.report.study import FinishedStudy, Json

_MOST_ROWS = 40
#: The first flag here that a feature has is the one that it is shown with.
_FLAGS = ("trusted", "significant", "unconfirmed")
#: Lists in a result that have a place of their own in the report, or are too long for any.
_SHOWN_ELSEWHERE = {
    *("warnings", "stability", "forecast", "trees_needed", "contrasts"),
    *("points", "tests", "draws", "variance_shares"),
}


class Column(NamedTuple):
    heading: str
    cells: list[str]
    #: "name" for users' text, "number", "tag", or "" for our own words.
    style: str = "number"


class Grid(NamedTuple):
    title: str
    columns: list[Column]
    note: str = ""
    #: Headings across the table, by the row that each stands above.
    groups: Mapping[int, str] = {}


def feature_grid(study: FinishedStudy, measure: str, count: int) -> Grid:
    ranked = ranking(study, measure)
    top = ranked.head(count)

    def column(name: str, heading: str, write: Callable[[Any], str]) -> list[Column]:
        known = name in top.columns and top[name].is_not_null().any()
        return [Column(heading, [write(value) for value in top[name]])] if known else []

    columns = [
        *column("rank", "Rank", words.rank),
        Column("Feature", [words.shorten(name, 120) for name in top["feature"]], "name"),
        *column("score", "Score", words.number),
    ]
    if "rank_low" in top.columns:
        bounds = top.select(pl.col("rank_low").floor(), pl.col("rank_high").ceil()).iter_rows()
        spans = ["–".join(distinct(map(words.rank, pair))) for pair in bounds]
        columns.append(Column("95% of ranks", spans))
    for k, name in list(frequency_columns(study).items())[:4]:
        columns += column(name, f"In top {k}", words.percent)
    columns += column("first_rank_share", "First", words.percent)
    columns += column("q_value", "q", words.p_value)
    if "flags" in top.columns:
        held = [pl.when(pl.col("flags").list.contains(flag)).then(pl.lit(flag)) for flag in _FLAGS]
        spurious = pl.when(is_spurious(study)).then(pl.lit("stable_but_spurious"))
        flags = top.select(pl.coalesce(spurious, *held, pl.lit(""))).to_series().to_list()
        columns += [Column("Finding", flags, "tag")] if any(flags) else []
    cut = _cut(top.height, ranked.height, "features.csv")
    note = f"Ranges and percentages are over {ranked_in(study)}. {cut}"
    return Grid(f"By {measure_name(measure)}", columns, note)


def feature_grids(study: FinishedStudy) -> list[Grid]:
    return [feature_grid(study, m, 10 if at else 20) for at, m in enumerate(measures(study))]


def stability_grid(study: FinishedStudy) -> Grid | None:
    rows = overall_rows(study)
    if not rows:
        return None
    keys = distinct((row["source"], row["measure"]) for row in rows)
    sources = distinct(source for source, _ in keys)
    keys.sort(key=lambda key: sources.index(key[0]))
    lines = [where(rows, source=source, measure=measure) for source, measure in keys]
    groups = [compared(study, line[0]).capitalize() for line in lines]
    columns = [Column("Measure", [term(measure) for _, measure in keys], "whole")]
    indices = [index for index in DEPTH_INDICES if where(rows, index=index)]
    for index in indices:
        found = [next(iter(where(line, index=index)), {}) for line in lines]
        cells = [words.with_interval(row.get("mean"), row.get("ci")) for row in found]
        columns.append(Column(term(index), cells))
    meanings = " ".join(f"{term(index)}: {words.INDEX_MEANINGS[index]}." for index in indices)
    note = f"Means over pairs, with 95% intervals. {meanings} stability.csv has every row."
    return Grid("", columns, note, {groups.index(group): group for group in groups})


def further_grids(study: FinishedStudy) -> Iterator[Grid]:
    """Every other list of records in the result, so that a new kind's findings are shown too."""
    result = study.result
    if needs := result.get("trees_needed"):
        yield _trees_needed(needs)
    if contrasts := where(result.get("contrasts", []), index="kuncheva"):
        keys = ("measure", "sources", "difference", "ci", "differ")
        yield _records("Do the sources differ? (Kuncheva index)", contrasts, keys)
    if points := where(result.get("points", []), index="kuncheva"):
        yield _datasets(points)
    if tests := where(result.get("tests", []), index="kuncheva", method="spearman", datasets="all"):
        keys = ("indicator", "measure", "estimate", "p_value", "n")
        grid = _records("Spearman correlations with the Kuncheva index", tests, keys)
        yield grid._replace(note="result.json has every index, Pearson's r, and wide data apart.")
    for name, rows in result.items():
        records = isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows)
        if records and name not in _SHOWN_ELSEWHERE:
            yield _records(term(name), rows, tuple(rows[0]))


def _trees_needed(needs: list[Json]) -> Grid:
    def trees(need: Json) -> str:
        if need["ntree"] is None:
            return "out of reach"
        low, high = (words.number(end) if end else "any" for end in need["ci"] or (None, None))
        return f"{need['ntree']:,} ({low} to {high})"

    shown = distinct(need["measure"] for need in needs)
    columns = [Column("Measure", [term(measure) for measure in shown], "whole")]
    for index in DEPTH_INDICES:
        if found := {need["measure"]: need for need in where(needs, index=index)}:
            target = next(iter(found.values()))["target"]
            cells = [trees(found[m]) if m in found else words.UNDEFINED for m in shown]
            columns.append(Column(f"{term(index)} {target:g}", cells))
    note = "The forest size at which runs reach each target, with 95% intervals."
    return Grid("Trees needed", columns, note)


def _datasets(points: list[Json]) -> Grid:
    datasets: dict[str, Json] = {}
    for point in sorted(points, key=lambda point: point["features_per_sample"]):
        datasets.setdefault(point["study_id"], dict(point))[point["measure"]] = point["mean"]
    sizes = ("name", "n_samples", "n_features", "n_classes", "features_per_sample", "oob_accuracy")
    keys = (*sizes, *distinct(point["measure"] for point in points))
    return _records("Datasets and their Kuncheva indices", list(datasets.values()), keys)


def _records(title: str, rows: list[Json], keys: tuple[str, ...]) -> Grid:
    shown = rows[:_MOST_ROWS]
    columns = [_record_column(key, [row.get(key) for row in shown]) for key in keys]
    return Grid(title, columns, _cut(len(shown), len(rows), "result.json"))


def _record_column(key: str, values: list[Any]) -> Column:
    if key in ("measure", "index", "source", "indicator"):
        return Column(
            term(key), [term(value) if value else words.UNDEFINED for value in values], ""
        )
    if key == "sources":
        pairs = [", minus ".join(map(words.source_phrase, pair)).capitalize() for pair in values]
        return Column("Agreement", pairs, "")
    if key == "ci":
        spans = [" to ".join(map(_thousandths, ci)) if ci else words.UNDEFINED for ci in values]
        return Column(term(key), spans)
    if key == "p_value":
        return Column(term(key), [words.p_value(value) for value in values])
    known = [value for value in values if value is not None]
    if known and all(isinstance(v, float) for v in known) and 0.01 <= max(map(abs, known)) <= 2:
        return Column(term(key), [_thousandths(value) for value in values])
    is_text = any(isinstance(value, str | list | dict) for value in known)
    return Column(term(key), [words.cell(v) for v in values], "name" if is_text else "number")


def _thousandths(value: float | None) -> str:
    return words.index_value(value, 3)


def _cut(shown: int, total: int, file: str) -> str:
    return f"The first {shown} of {total:,}; {file} has them all." if shown < total else ""
