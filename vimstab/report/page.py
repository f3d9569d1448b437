"""The report: one HTML page that needs nothing else, and runs no script."""

import json
from base64 import b64encode
from collections.abc import Sequence
from datetime import datetime
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from vimstab.report import display as words
from vimstab.report import page_tables as tables
from vimstab.report.figures import Drawing, draw_all
from vimstab.report.methods import methods, references
from vimstab.report.provenance import DatasetDescription
from vimstab.report.study import FinishedStudy
from vimstab.report.verdict import key_figures, verdict, warnings
from vimstab.studies.kinds.audit.spec import AuditResult

#: Nothing runs and nothing is fetched, wherever the page is opened.
CONTENT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def report_html(study: FinishedStudy, drawings: Sequence[Drawing] | None = None) -> str:
    """`drawings` are the study's figures as SVG, where the caller has drawn them already."""
    paragraph = methods(study)
    return _template().render(
        study=study,
        policy=CONTENT_POLICY,
        outline=_outline(study.dataset),
        finished=_time(study.provenance.finished_at),
        verdict=verdict(study),
        key_figures=key_figures(study),
        rules=study.result.verdict.rules if isinstance(study.result, AuditResult) else [],
        drawings=draw_all(study, ["svg"]) if drawings is None else drawings,
        features=tables.feature_tables(study),
        stability=tables.stability_table(study),
        further=list(tables.further_tables(study)),
        warnings=warnings(study),
        methods=paragraph,
        references=references(paragraph),
        facts=_facts(study),
    )


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "base64": lambda image: b64encode(image).decode(),
        "printable": words.printable,
        "term": words.term,
    }
    return environment.get_template("report.html")


def _outline(dataset: DatasetDescription | None) -> list[str]:
    if dataset is None:
        return []
    classes = [f"{words.shorten(name, 30)} ({n:,})" for name, n in dataset.classes.items()]
    return [
        f"{dataset.n_samples:,} samples",
        f"{dataset.n_features:,} features",
        f"classes {words.listing(classes, 5)}" if classes else "regression",
    ]


def _facts(study: FinishedStudy) -> dict[str, str]:
    provenance, dataset = study.provenance, study.dataset
    facts = {"Study": study.id}
    if dataset:
        choices = (f"{name}: {words.cell(it)}" for name, it in dataset.reading.items() if it)
        facts |= {
            "Data": dataset.name,
            "SHA-256 of the data": dataset.sha256,
            "Read as": "; ".join(choices),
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


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"
