"""What a panel study says.

In the rows of `panel.measure`, the features table adds:

| column | meaning |
|---|---|
| in_panel | whether it is one of `panel.features` |
| panel_frequency | the share of folds that chose it for a panel of that size |
"""

from pydantic import Field

from vimstab.studies.result import Record, Result
from vimstab.studies.summaries.performance import Performance


class PanelSize(Performance):
    """The best `size` features of each fold's own ranking, on the samples that it held out."""

    size: int


class Member(Record):
    feature: str
    frequency: float = Field(description="The share of folds that chose it for a panel this size.")


class RocCurve(Record):
    positive: str = Field(description="The class that is told from the rest.")
    false_positive_rate: list[float]
    true_positive_rate: list[float]


class HeldOutPrediction(Record):
    """By panels and forests that were chosen and grown without this sample or its subject."""

    sample: str = Field(description="Its identifier, or else its number from 1.")
    observed: str | float = Field(description="Its class, value or follow-up time.")
    event: bool | None = None
    predicted: str | float = Field(description="A class, a value or a risk.")
    votes: dict[str, float] | None = Field(None, description="Each class's share of the trees.")


class Panel(Performance):
    """The performance is that of the whole procedure, the choice of size included."""

    measure: str
    features: list[str] = Field(description="Chosen on all samples. Best first.")
    members: list[Member]
    curve: list[PanelSize]
    roc: list[RocCurve] = Field(description="One for two classes, or one a class; else none.")
    predictions: list[HeldOutPrediction]


class PanelResult(Result):
    panel: Panel
    sentences: list[str]
