"""Which of a result's many rows and features a reader is shown first."""

import re
from collections.abc import Iterable

import polars as pl

from vimstab.report.display import setting_phrase, source_phrase
from vimstab.report.study import FinishedStudy
from vimstab.studies.correlation import Correlations, CorrelationTest
from vimstab.studies.kinds.audit.result import AuditResult, DesignFindings
from vimstab.studies.kinds.converge import ConvergeResult
from vimstab.studies.kinds.replication.result import Replication, ReplicationResult
from vimstab.studies.result import StabilityRow
from vimstab.wording import joined

#: The indices that look at every depth of the top list, the most telling first.
DEPTH_INDICES = ("kuncheva", "jaccard", "spearman", "mard")


def measures(study: FinishedStudy) -> list[str]:
    """The measures that rank features, the recommended one first."""
    return sorted(study.rankings, key=lambda measure: measure != _recommended(study))


def _recommended(study: FinishedStudy) -> str | None:
    match study.result:
        case AuditResult(verdict=verdict):
            return verdict.measure
        case ConvergeResult(convergence=convergence):
            return convergence.measure
    # The other kinds' tables have it first.
    return None


def ranking(study: FinishedStudy, measure: str) -> pl.DataFrame:
    return study.rankings[measure]


def distinct[Item](values: Iterable[Item]) -> list[Item]:
    return list(dict.fromkeys(values))


def depth_indices(present: Iterable[str]) -> list[str]:
    return sorted(set(present) & set(DEPTH_INDICES), key=DEPTH_INDICES.index)


def overall_rows(study: FinishedStudy) -> list[StabilityRow]:
    """For each source, measure and index, the one row that stands for the whole study.

    That is the average over settings where there is one, and else the last setting's.
    """
    chosen: dict[tuple[str, str, str], StabilityRow] = {}
    for row in study.result.stability:
        key = row.source, row.measure, row.index
        if row.index in DEPTH_INDICES and (key not in chosen or chosen[key].setting):
            chosen[key] = row
    return list(chosen.values())


def frequency_columns(study: FinishedStudy) -> dict[int, str]:
    """The columns of top-k frequencies, by k."""
    matches = (re.fullmatch(r"top_(\d+)_frequency", name) for name in study.features.columns)
    return {int(match[1]): match[0] for match in matches if match}


def ranked_in(study: FinishedStudy) -> str:
    """What the features table's spread of ranks is taken over."""
    subsampled = any(row.source == "reference" for row in study.result.stability)
    return "subsamples" if subsampled else "forests"


def compared(study: FinishedStudy, row: StabilityRow) -> str:
    """What one of the overall rows compares, and at which setting."""
    if row.setting:
        return f"{source_phrase(row.source)} ({setting_phrase(row.setting)})"
    parts = (p for p in study.result.stability if (p.source, p.index) == (row.source, row.index))
    varied = distinct(name for part in parts for name in part.setting)
    over = f" (mean over each {joined(varied)})" if varied else ""
    return source_phrase(row.source) + over


def between_runs(study: FinishedStudy, parameter: str) -> list[StabilityRow]:
    """The intrinsic rows at each value of a parameter, by rising value."""
    rows = (
        row
        for row in study.result.stability
        if row.source == "intrinsic" and parameter in row.setting and row.mean is not None
    )
    return sorted((r for r in rows if r.index in DEPTH_INDICES), key=lambda r: r.setting[parameter])


def leading_tests(result: Correlations) -> list[CorrelationTest]:
    wanted = "all", "kuncheva", "spearman"
    return [test for test in result.tests if (test.datasets, test.index, test.method) == wanted]


def replication_of(study: FinishedStudy) -> Replication | None:
    result = study.result
    return result.replication if isinstance(result, AuditResult | ReplicationResult) else None


def design_of(study: FinishedStudy) -> DesignFindings | None:
    return study.result.verdict.design if isinstance(study.result, AuditResult) else None


def covariate_use(design: DesignFindings, name: str) -> str:
    if name in design.inseparable_from:
        return "cannot be told from the label"
    return "adjusted for" if name in design.adjusted_for else "not adjusted for"
