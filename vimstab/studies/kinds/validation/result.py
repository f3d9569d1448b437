"""What a validation study says.

The features table ranks the features of the first dataset. In the rows of `validation.measure`
it adds:

| column | meaning |
|---|---|
| finding | replicated, failed, absent, or none for a feature that was not carried over |
| direction, effect | its link to the label in the first dataset |
| validation_rank | its rank in the second; with `cohort`, the median over those left out |
| validation_direction, validation_effect | its link there, the effect for the same class |
| validation_q_value | its false discovery rate there, among the features carried over |
| cohorts_carried, cohorts_replicated | in how many of `validation.cohorts` it was, and did |
"""

from pydantic import Field

from vimstab.studies.result import Result
from vimstab.studies.summaries.performance import Performance


class Transfer(Performance):
    """The performance is that of a forest from the discovery samples, on the others."""

    overlap: float = Field(description="The share of the two top k that is in common.")
    replicated: list[str] = Field(
        description="Carried over, and significant again in the same direction. Best first."
    )
    failed: list[str] = Field(description="Carried over, and not so.")


class HeldOutCohort(Transfer):
    name: str
    n_discovery: int
    n_validation: int


class Validation(Transfer):
    """With several cohorts, the figures are their means."""

    measure: str
    k: int = Field(description="The length of the shortlist that is carried over.")
    chance: float = Field(description="The share that two lists drawn at random have in common.")
    n_matched: int = Field(description="The features that both datasets have.")
    absent: list[str] = Field(description="Features that the second dataset lacks. Best first.")
    cohorts: list[HeldOutCohort] = Field(description="The second dataset, or each cohort left out.")


class ValidationResult(Result):
    validation: Validation
    sentences: list[str]
