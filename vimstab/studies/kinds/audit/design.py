"""What the audit did about the study's design, and what it could not do."""

from vimstab.agreement.significance.combining import LEVEL
from vimstab.datasets.adjustment.counts import DEPTH
from vimstab.datasets.adjustment.covariates import usable
from vimstab.datasets.dataset import Dataset
from vimstab.studies.findings.testing import Tests
from vimstab.studies.kinds.audit.result import CovariateLink, DesignFindings
from vimstab.studies.summaries.adjustments import adjustments
from vimstab.wording import joined


def design_findings(tests: Tests) -> DesignFindings:
    design, shuffler = tests.dataset.design, tests.shuffles.shuffler
    links = [
        shuffler.cases.link(one) for one in usable(design.covariates, shuffler.cases.n_subjects)
    ]
    inseparable = [link for link in shuffler.links if link.inseparable]
    if tests.ranks.inseparable and not inseparable:
        # No one covariate leaves too little of the label, but together they do.
        inseparable = [link for link in shuffler.links if link.p_value <= LEVEL] or shuffler.links
    others = [link for link in links if link.covariate.role == "other"]
    grouped = design.subjects is not None
    return DesignFindings(
        recorded=design.recorded,
        adjusted_for=[one.name for one in shuffler.covariates],
        inseparable_from=[link.covariate.name for link in inseparable],
        follows_label=[
            link.covariate.name for link in others if link.p_value * len(others) <= LEVEL
        ],
        grouped_by=(design.grouped_by or "groups") if grouped else None,
        normalised=None if design.normalised == "none" else design.normalised,
        label_copies=list(design.label_copies),
        covariates=[
            CovariateLink(
                name=link.covariate.name,
                role=link.covariate.role,
                association=round(link.association, 3),
                p_value=float(f"{link.p_value:.3g}"),
            )
            for link in links
        ],
    )


def design_sentences(dataset: Dataset, design: DesignFindings) -> list[str]:
    said = adjustments(dataset, "audit")
    if design.inseparable_from:
        said.append(
            f"The label cannot be told apart from {joined(design.inseparable_from)}: too few "
            "samples are alike in that and differ in their label."
        )
    if design.follows_label:
        said.append(
            f"The label also goes with {joined(design.follows_label)}. That may be a consequence "
            "of the label, so it was not adjusted for; if it is a cause, name it in `covariates`."
        )
    if not design.recorded:
        said.append(
            "The design was not checked, since this dataset was stored without its covariates. "
            "Upload it again to check for batch, age and the like."
        )
    elif not set(design.adjusted_for) - {DEPTH}:
        said.append(
            "The audit could not check for batch, age or the like, since no such column was given. "
            "Any of them could explain a finding."
        )
    return said
