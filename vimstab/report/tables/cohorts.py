"""Tables of the study's design, and of samples that the ranking has not seen."""

from vimstab.report import display as words
from vimstab.report.selection import covariate_use, design_of, replication_of
from vimstab.report.study import FinishedStudy
from vimstab.report.tables.model import Column, TextTable, cut
from vimstab.studies.kinds.panel.result import PanelResult
from vimstab.studies.kinds.validation.result import ValidationResult

_MOST_ROWS = 30


def covariates(study: FinishedStudy) -> TextTable | None:
    if not (design := design_of(study)) or not design.covariates:
        return None
    rows = design.covariates[:_MOST_ROWS]
    columns = [
        Column("Covariate", [words.cell(row.name) for row in rows], "name"),
        Column("In this study", [covariate_use(design, row.name) for row in rows], "words"),
        Column("Link to the label", [words.index_value(row.association) for row in rows]),
        Column("p-value", [words.p_value(row.p_value) for row in rows]),
    ]
    more = cut(len(rows), len(design.covariates), "result.json")
    note = f"A link of 0 is none, and one of 1 is perfect. {more}"
    return TextTable("Covariates", columns, note)


def replication(study: FinishedStudy) -> TextTable | None:
    if not (found := replication_of(study)):
        return None

    def features(share: float) -> str:
        return f"{share * found.k:.0f}"

    rows = found.curve
    columns = [
        Column("Samples in each cohort", [words.number(row.n) for row in rows]),
        Column(f"In common, of {found.k}", [features(row.overlap) for row in rows]),
        Column("95% interval", [" to ".join(map(features, row.ci)) for row in rows]),
        Column("From", ["measured" if row.measured else "forecast" for row in rows], "words"),
    ]
    return TextTable("The same in numbers", columns)


def validation(study: FinishedStudy) -> TextTable | None:
    if not isinstance(study.result, ValidationResult):
        return None
    found = study.result.validation
    rows = found.cohorts[:_MOST_ROWS]
    replicated = [f"{len(r.replicated)} of {len(r.replicated) + len(r.failed)}" for r in rows]
    columns = [
        Column("Validated in", [words.cell(row.name) for row in rows], "name"),
        Column("Samples", [words.number(row.n_validation) for row in rows]),
        Column("Replicated", replicated),
        Column(f"Top {found.k} in common", [words.percent(row.overlap) for row in rows]),
        Column(words.term(found.metric), [words.with_interval(r.value, r.value_ci) for r in rows]),
    ]
    note = (
        f"Two lists drawn at random would have {words.percent(found.chance)} in common. "
        f"{cut(len(rows), len(found.cohorts), 'result.json')}"
    )
    return TextTable("By cohort", columns, note)


def panel_sizes(study: FinishedStudy) -> TextTable | None:
    if not isinstance(study.result, PanelResult):
        return None
    panel = study.result.panel
    scores = [words.with_interval(row.value, row.value_ci) for row in panel.curve]
    columns = [
        Column("Features", [words.number(row.size) for row in panel.curve]),
        Column(f"{words.term(panel.metric)} (95% interval)", scores),
    ]
    note = (
        "The verdict's figure can differ from its size's here, since each fold chose its own "
        "size. predictions.csv has each sample's own prediction."
    )
    return TextTable("Each size", columns, note)
