"""The report: one HTML page that needs nothing else, and runs no script."""

import json
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from importlib.metadata import version
from typing import NamedTuple

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

import vimstab
from vimstab.cache_folder import cache_folder
from vimstab.report import display as words
from vimstab.report.charts import layout, svg
from vimstab.report.charts.model import MEDIUM, Style, shared_legend
from vimstab.report.exports.tables import tables_of
from vimstab.report.figures import Drawing, Section, draw_all
from vimstab.report.glossary import Glossary
from vimstab.report.methods import methods, references
from vimstab.report.provenance import DatasetDescription
from vimstab.report.study import FinishedStudy
from vimstab.report.tables import cohorts, features, stability
from vimstab.report.tables.model import TextTable
from vimstab.report.verdict import answers, further_findings, verdict, warnings
from vimstab.studies.kinds.audit.result import AuditResult
from vimstab.wording import counted, joined

#: Nothing runs and nothing is fetched, wherever the page is opened.
CONTENT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"

_HEADINGS: dict[Section, str] = {
    "result": "The result",
    "features": "The top features",
    "design": "The study's design",
    "replication": "In a new cohort",
    "stability": "How steady the ranking is",
}


class _Part(NamedTuple):
    id: Section
    heading: str
    sentences: list[str]
    drawings: list[Drawing]
    tables: list[TextTable]


def report_html(
    study: FinishedStudy, drawings: Sequence[Drawing] | None = None, served: bool = False
) -> str:
    """A report that is `served` links to the routes beside its own."""
    paragraph = methods(study)
    return _template().render(
        study=study,
        policy=CONTENT_POLICY,
        served=served,
        downloads=list(tables_of(study.kind)) if study.dataset else [],
        glossary=Glossary(),
        outline=_outline(study),
        finished=_time(study.provenance.finished_at),
        answers=answers(study),
        verdict=verdict(study),
        warnings=warnings(study),
        parts=_parts(study, draw_all(study) if drawings is None else drawings),
        methods=paragraph,
        references=references(paragraph),
        rules=study.result.verdict.rules if isinstance(study.result, AuditResult) else [],
        facts=_facts(study),
    )


def _parts(study: FinishedStudy, drawings: Sequence[Drawing]) -> list[_Part]:
    tables: dict[Section, list[TextTable | None]] = {
        "result": [
            cohorts.validation(study),
            features.panel_members(study),
            cohorts.panel_sizes(study),
            *stability.of_own_kind(study),
        ],
        "features": [features.top_features(study) if study.features.height else None],
        "design": [cohorts.covariates(study), features.confounded(study)],
        "replication": [cohorts.replication(study)],
        "stability": [*stability.agreement(study), *features.by_each_measure(study)],
    }
    parts = [
        _Part(
            section,
            heading,
            further_findings(study) if section == "stability" else [],
            [drawing for drawing in drawings if drawing.section == section],
            [table for table in tables[section] if table],
        )
        for section, heading in _HEADINGS.items()
    ]
    # A study of replication alone leads with it.
    parts.sort(key=lambda part: part.id != study.kind)
    return [part for part in parts if part.drawings or part.tables]


@cache
def _template() -> Template:
    # Jinja notices a change to a template, but not to itself or to the options below.
    folder = cache_folder("templates", f"{vimstab.__version__}-{version('jinja2')}")
    environment = Environment(
        loader=PackageLoader(__package__),
        bytecode_cache=FileSystemBytecodeCache(folder) if folder else None,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "legend": shared_legend,
        "legend_entry": _legend_entry,
        "printable": words.printable,
        "svg": lambda picture, description: Markup(svg.inline(picture, description)),
        "term": words.term,
    }
    return environment.get_template("report.html")


def _legend_entry(style: Style) -> Markup:
    return Markup(svg.inline(layout.legend([style], MEDIUM)))


def _outline(study: FinishedStudy) -> list[str]:
    if (dataset := study.dataset) is None:
        return []
    classes = [f"{words.shorten(name, 30)} ({n:,})" for name, n in dataset.classes.items()]
    outcome = joined(classes, 5) if classes else "a number"
    if dataset.n_events is not None:
        outcome = f"a follow-up time, with {counted(dataset.n_events, 'event')}"
    facts = [
        counted(dataset.n_samples, "sample"),
        counted(dataset.n_features, "feature"),
        f"{words.shorten(study.label_name, 40)}: {outcome}",
    ]
    if second := study.provenance.second_dataset:
        facts.append(
            f"validated in {second.name or 'other data'} ({counted(second.n_samples, 'sample')})"
        )
    return facts


def _facts(study: FinishedStudy) -> dict[str, str]:
    provenance = study.provenance
    facts = {"Study": study.id}
    for name, dataset in (("Data", study.dataset), ("Second data", provenance.second_dataset)):
        if dataset:
            facts |= {
                name: dataset.name,
                f"{name}: SHA-256": dataset.sha256,
                f"{name}: read as": _reading(dataset),
                "Simulation": json.dumps(dataset.simulation) if dataset.simulation else None,
            }
    seconds = provenance.cpu_seconds
    facts |= {
        "Spec": json.dumps(study.documents.spec, ensure_ascii=False),
        "Versions": ", ".join(f"{name} {at}" for name, at in provenance.versions.items()),
        "Started": _time(provenance.started_at),
        "Finished": _time(provenance.finished_at),
        "Processor time": f"{words.number(seconds)} s" if seconds else None,
    }
    return {name: fact for name, fact in facts.items() if fact}


def _reading(dataset: DatasetDescription) -> str:
    """The list of every column is too long for this, and repeats the rest."""
    choices = ((name, it) for name, it in dataset.reading.items() if it and name != "columns")
    return "; ".join(f"{name}: {words.cell(choice)}" for name, choice in choices)


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"
