"""What an audit says. A field with a default is one that results of format 1 lack."""

from typing import Literal

from pydantic import Field

from vimstab.agreement.significance.bias_causes import Cause
from vimstab.agreement.significance.combining import LEVEL
from vimstab.datasets.design import Normalisation, Role
from vimstab.forest import Measure
from vimstab.studies.findings.flags import Significance
from vimstab.studies.kinds.replication.result import Replication
from vimstab.studies.result import Interval, Record, Result


class Rule(Record):
    name: str
    rule: str


class Prediction(Record):
    metric: Literal["accuracy", "r_squared", "concordance"]
    value: float | None = Field(description="Out of bag.")
    baseline: float = Field(description="The commonest class's share; else 0, or 0.5 in survival.")
    p_value: float | None = Field(description="Of the AUC, R² or concordance, against shuffles'.")
    auc: float | None = Field(None, description="The mean over classes of each against the rest.")
    auc_ci: Interval | None = None
    balanced_accuracy: float | None = None
    r_squared: float | None = None
    r_squared_ci: Interval | None = None
    concordance: float | None = None
    concordance_ci: Interval | None = None

    @property
    def headline(self) -> tuple[float | None, Interval | None, float]:
        """The figure by which prediction is judged, its interval, and its value by chance."""
        return {
            "accuracy": (self.auc, self.auc_ci, 0.5),
            "r_squared": (self.r_squared, self.r_squared_ci, 0.0),
            "concordance": (self.concordance, self.concordance_ci, 0.5),
        }[self.metric]

    @property
    def beats_shuffles(self) -> bool:
        return self.p_value is not None and self.p_value <= LEVEL


class Spurious(Record):
    feature: str
    measure: Measure
    likely_causes: list[Cause]


class Confounded(Record):
    feature: str
    covariate: str


class CovariateLink(Record):
    name: str
    role: Role
    association: float = Field(description="Its multiple correlation with the label, from 0 to 1.")
    p_value: float


class DesignFindings(Record):
    recorded: bool = Field(description="False if the dataset was stored without its covariates.")
    adjusted_for: list[str]
    inseparable_from: list[str] = Field(description="If there is any, nothing is significant.")
    follows_label: list[str] = Field(description="Not adjusted for: they may be consequences.")
    grouped_by: str | None
    normalised: Normalisation | None = Field(description="Null if the cells were not scaled.")
    label_copies: list[str]
    covariates: list[CovariateLink]


class Findings(Record):
    predicts: bool | None = Field(description="Better than chance, and than shuffled labels.")
    prediction: Prediction
    measure: Measure = Field(description="The measure that suits the data; ranks refer to it.")
    biased_measures: list[Measure]
    significant: list[str] = Field([], description="Linked to the label, given the design.")
    trusted: list[str] = Field(description="Those that also hold their rank. Both are best first.")
    borderline: list[str] = Field([], description="Another seed could change their finding.")
    confounded: list[Confounded] = Field([], description="Linked only if the design is ignored.")
    design: DesignFindings | None = None
    trusted_blocks: list[list[str]] = Field(description="Correlated features that trade places.")
    leads: list[str] = Field(description="Significant, and steady only by another measure.")
    n_significant: int
    unconfirmed: list[str]
    spurious: list[Spurious] = Field(description="Under any measure; none is significant.")
    ntree: int = Field(description="The size of the forests whose stability is given.")
    target: float
    trees_needed: int | None = Field(description="Null where no forecast reaches the target.")
    intrinsic_stability: float | None = Field(description="Kuncheva's index between runs.")
    data_stability: float | None = Field(description="Kuncheva's index between subsamples.")
    data_stability_without_forest_noise: float | None
    more_trees_would_help: bool | None
    more_samples_would_help: bool | None


class Answers(Record):
    """The verdict's plainest sentences, by the question that they answer."""

    signal: list[str]
    features: list[str]
    design: list[str]
    replication: list[str]
    next_steps: list[str]


class Verdict(Findings):
    sentences: list[str]
    answers: Answers | None = None
    rules: list[Rule]


class AuditResult(Result):
    verdict: Verdict
    significance: Significance
    replication: Replication | None = Field(None, description="Null if samples are too few.")
