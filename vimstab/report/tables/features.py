"""Tables with a row for each feature."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import polars as pl

from vimstab.report import display as words
from vimstab.report.display import UNDEFINED, measure_name
from vimstab.report.features import Feature, leading, named, typed, with_finding
from vimstab.report.features import names as short_names
from vimstab.report.selection import (
    distinct,
    frequency_columns,
    measures,
    ranked_in,
    ranking,
    replication_of,
)
from vimstab.report.study import FinishedStudy
from vimstab.report.tables.model import Column, TextTable, cut
from vimstab.studies.kinds.panel.result import PanelResult

_MOST_ROWS = 20


def top_features(study: FinishedStudy, count: int = _MOST_ROWS, brief: bool = False) -> TextTable:
    """By the chosen measure. A `brief` one fits a terminal."""
    measure, top = measures(study)[0], leading(study, count)
    rows = typed(top)
    columns = [_ranks(rows), _names(rows), *_findings(rows)]
    tested = len(columns) > 2
    if not (tested and (brief or _validation(rows))):
        columns += _column("Score", (row.score for row in rows), words.number)
    if not brief:
        columns += _validation(rows) + _new_cohort(study, rows)
    notes = []
    if [row.rank for row in rows] != sorted(row.rank for row in rows):
        notes.append("Features that passed their tests come first, however they rank.")
    if not tested:
        columns += _spread(study, top, brief)
        notes.append(f"Ranges and shares are over {ranked_in(study)}.")
    notes.append(cut(len(rows), ranking(study, measure).height, "features.csv"))
    return TextTable(f"Top features by {measure_name(measure)}", columns, " ".join(notes))


def by_each_measure(study: FinishedStudy) -> list[TextTable]:
    """How steady the ranks are, unless `top_features` says so already."""
    tables = []
    for at, measure in enumerate(measures(study)):
        top = ranking(study, measure).head(10)
        rows = typed(top)
        if at or _findings(rows):
            columns = [_ranks(rows), _names(rows), *_findings(rows)[:1]]
            columns += _column("Score", (row.score for row in rows), words.number)
            note = f"Ranges and shares are over {ranked_in(study)}."
            tables.append(
                TextTable(f"By {measure_name(measure)}", columns + _spread(study, top), note)
            )
    return tables


def confounded(study: FinishedStudy) -> TextTable | None:
    if not (rows := with_finding(study, "confounded", 10)):
        return None
    columns = [
        _names(rows),
        Column("Explained by", [words.cell(row.confounded_by) for row in rows], "name"),
        *_column("Effect before", (row.effect_unadjusted for row in rows), words.index_value),
        *_column("Effect after", (row.effect for row in rows), words.index_value),
    ]
    total = (ranking(study, measures(study)[0])["finding"] == "confounded").sum()
    note = (
        f"A change of sign is a change of direction. {cut(len(rows), int(total), 'features.csv')}"
    )
    return TextTable("Confounded features", columns, note)


def panel_members(study: FinishedStudy) -> TextTable | None:
    if not isinstance(study.result, PanelResult) or not study.result.panel.features:
        return None
    panel = study.result.panel
    rows = named(study, panel.features[:_MOST_ROWS])
    shares = {member.feature: member.frequency for member in panel.members}
    columns = [
        _names(rows),
        *_findings(rows),
        Column("Chosen in", [words.percent(shares.get(row.feature)) for row in rows]),
    ]
    note = (
        "The share of folds that chose each member. One that is seldom chosen has stand-ins, or "
        f"is there by chance. {cut(len(rows), len(panel.features), 'result.json')}"
    )
    return TextTable("The panel", columns, note)


def _column(heading: str, values: Iterable[Any], write: Callable[[Any], str]) -> list[Column]:
    """No column where the study has none of these values."""
    cells = list(values)
    return [Column(heading, list(map(write, cells)))] if set(cells) - {None} else []


def _ranks(rows: list[Feature]) -> Column:
    return Column("Rank", [words.rank(row.rank) for row in rows])


def _names(rows: list[Feature]) -> Column:
    return Column("Feature", [words.shorten(name, 80) for name in short_names(rows)], "name")


def _findings(rows: list[Feature]) -> list[Column]:
    columns = []
    if any(row.finding for row in rows):
        tags = ["" if row.finding == "none" else row.finding or "" for row in rows]
        columns.append(Column("Finding", tags, "tag"))
    if any(row.direction for row in rows):
        columns.append(Column("Direction", [words.cell(row.direction) for row in rows], "words"))
    columns += _column("Effect", (row.effect for row in rows), words.index_value)
    return columns + _column("q-value", (row.q_value for row in rows), words.p_value)


def _validation(rows: list[Feature]) -> list[Column]:
    return [
        *_column("Effect in validation", (r.validation_effect for r in rows), words.index_value),
        *_column("q-value in validation", (r.validation_q_value for r in rows), words.p_value),
        *_column("Rank in validation", (r.validation_rank for r in rows), words.rank),
    ]


def _new_cohort(study: FinishedStudy, rows: list[Feature]) -> list[Column]:
    if not (found := replication_of(study)) or all(r.replication_chance is None for r in rows):
        return []
    chances = [words.percent(row.replication_chance) for row in rows]
    return [
        Column(f"Chance of top {found.k} in a new cohort", chances),
        Column("Its rank there", [_span(row.new_rank_low, row.new_rank_high) for row in rows]),
    ]


def _spread(study: FinishedStudy, top: pl.DataFrame, brief: bool = False) -> list[Column]:
    rows, frequencies = typed(top), list(frequency_columns(study).items())
    middle = len(frequencies) // 2
    columns = [Column("95% of ranks", [_span(row.rank_low, row.rank_high) for row in rows])]
    for k, name in frequencies[middle : middle + 1] if brief else frequencies[:4]:
        columns += _column(f"In top {k}", top[name], words.percent)
    return columns + _column("First", (row.first_rank_share for row in rows), words.percent)


def _span(low: float | None, high: float | None) -> str:
    if low is None or high is None:
        return UNDEFINED
    return "–".join(distinct(map(words.rank, (math.floor(low), math.ceil(high)))))
