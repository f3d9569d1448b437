"""The importance measures: every fact about one, but for the kernel that tallies it."""

from typing import Literal, NamedTuple

from vimstab.datasets.outcome import Outcome

Measure = Literal[
    "mda", "mda_scaled", "mdg", "mda_per_use", "mda_conditional", "air", "mda_balanced"
]


class MeasureFacts(NamedTuple):
    #: As the middle of a sentence has it.
    name: str
    #: What each tree adds up for it. Measures that share a tally differ in `average`.
    tally: Measure
    #: A fall in impurity, or a rise in the error out of bag.
    unit: Literal["gain", "loss"]
    average: Literal["per_tree", "per_use", "standard_errors"]
    #: Whether it needs work beyond growing the trees and permuting once.
    costs_extra: bool
    #: For a methods paragraph, with its citation.
    description: str
    needs_classes: bool = False


MEASURES: dict[Measure, MeasureFacts] = {
    "mda": MeasureFacts(
        name="MDA",
        tally="mda",
        unit="loss",
        average="per_tree",
        costs_extra=False,
        description="the mean decrease in out-of-bag accuracy on permuting a feature (MDA)",
    ),
    "mda_scaled": MeasureFacts(
        name="scaled MDA",
        tally="mda",
        unit="loss",
        average="standard_errors",
        costs_extra=False,
        description="MDA over its standard error (scaled MDA)",
    ),
    "mdg": MeasureFacts(
        name="MDG",
        tally="mdg",
        unit="gain",
        average="per_tree",
        costs_extra=False,
        description="the mean decrease in node impurity (MDG)",
    ),
    "mda_per_use": MeasureFacts(
        name="MDA per use",
        tally="mda",
        unit="loss",
        average="per_use",
        costs_extra=False,
        description="MDA over only the trees that use a feature (Meng et al. 2009)",
    ),
    "mda_conditional": MeasureFacts(
        name="conditional MDA",
        tally="mda_conditional",
        unit="loss",
        average="per_tree",
        costs_extra=True,
        description="conditional MDA (Strobl et al. 2008)",
    ),
    "air": MeasureFacts(
        name="AIR",
        tally="air",
        unit="gain",
        average="per_tree",
        costs_extra=True,
        description="the actual impurity reduction (AIR; Nembrini et al. 2018)",
    ),
    "mda_balanced": MeasureFacts(
        name="balanced MDA",
        tally="mda_balanced",
        unit="loss",
        average="per_tree",
        costs_extra=False,
        description="the mean decrease in out-of-bag balanced accuracy (Janitza et al. 2013)",
        needs_classes=True,
    ),
}


def measures_for(outcome: Outcome) -> list[Measure]:
    """The measures that have a meaning for this kind of label."""
    return [name for name, facts in MEASURES.items() if outcome.classes or not facts.needs_classes]
