"""What is predicted. Whatever differs between kinds of label is a method here."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal, Self

import numpy as np

Task = Literal["classification", "regression", "survival"]

_MOST_BANDS = 10


@dataclass(frozen=True, eq=False)
class Outcome(ABC):
    #: One for each sample: an int32 position in `classes`, or else a float64.
    values: np.ndarray
    #: Empty unless the label names classes.
    classes: tuple[str, ...] = ()

    task: ClassVar[Task]
    default_nodesize: ClassVar[int]

    def take(self, rows: np.ndarray) -> Self:
        """The labels of `rows`, in that order. A shuffle is a permutation of the rows."""
        return replace(self, values=self.values[rows])

    def codes(self) -> np.ndarray:
        """Whole numbers, equal for samples of equal label."""
        return np.unique(self.values, return_inverse=True)[1]

    @abstractmethod
    def default_mtry(self, n_features: int) -> int: ...

    @abstractmethod
    def strata(self, subjects: np.ndarray) -> np.ndarray:
        """Each subject's stratum, from 0. Folds and subsamples keep the strata's shares."""

    @abstractmethod
    def scores(self) -> np.ndarray:
        """What a rank test correlates features with: rows with a column for each sample."""

    def effect(self, product: np.ndarray, length: np.ndarray, own: np.ndarray) -> np.ndarray:
        """From −1 to 1, given the product of centred ranks and scores, and their two lengths."""
        return product / (length * own)

    @abstractmethod
    def direction(self, row: int, rises: bool) -> str:
        """In words, that a feature's value goes with a row of `scores`."""

    @abstractmethod
    def where(self, row: int, rises: bool) -> str:
        """The samples at one end of a row of `scores`, as in "missing more ..."."""

    @abstractmethod
    def describe(self) -> str:
        """What follows "so many samples" in a methods paragraph."""


class Classes(Outcome):
    task = "classification"
    default_nodesize = 1

    def default_mtry(self, n_features: int) -> int:
        return math.isqrt(n_features)

    def strata(self, subjects: np.ndarray) -> np.ndarray:
        """A subject with several classes stands for the rarest, which most needs spreading."""
        rarity = np.argsort(np.argsort(np.bincount(self.values), kind="stable"))
        strata = np.full(subjects.max() + 1, len(rarity))
        np.minimum.at(strata, subjects, rarity[self.values])
        return np.unique(strata, return_inverse=True)[1]

    def scores(self) -> np.ndarray:
        return (self.values == np.arange(len(self.classes))[:, None]).astype(np.float64)

    def effect(self, product: np.ndarray, length: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Cliff's delta of a class against the rest: the difference of their mean ranks."""
        return product / own**2

    def direction(self, row: int, rises: bool) -> str:
        return f"higher {self.where(row, rises)}"

    def where(self, row: int, rises: bool) -> str:
        name = self.classes[row]
        return f"in class {name}" if name.isdigit() else f"in {name}"

    def describe(self) -> str:
        return f"in {len(self.classes)} classes"


@dataclass(frozen=True, eq=False)
class Numbers(Outcome):
    #: What the label was divided by, if it was too large or too small to square.
    unit: float = 1.0

    task = "regression"
    default_nodesize = 5

    def default_mtry(self, n_features: int) -> int:
        return max(n_features // 3, 1)

    def strata(self, subjects: np.ndarray) -> np.ndarray:
        means = np.bincount(subjects, self.values) / np.bincount(subjects)
        bands = min(max(len(means) // 10, 1), _MOST_BANDS)
        return np.argsort(np.argsort(means, kind="stable")) * bands // len(means)

    def scores(self) -> np.ndarray:
        counts = np.bincount(self.codes())
        return (np.cumsum(counts) - counts / 2)[self.codes()][None] / len(self.values)

    def direction(self, row: int, rises: bool) -> str:
        return f"{'rises' if rises else 'falls'} with the label"

    def where(self, row: int, rises: bool) -> str:
        return f"where the label is {'high' if rises else 'low'}"

    def describe(self) -> str:
        return "with a numeric outcome"


@dataclass(frozen=True, eq=False)
class Survival(Outcome):
    """`values` are follow-up times, each ended by the event or by censoring."""

    #: bool: whether each time ended in the event.
    events: np.ndarray = field(kw_only=True)

    task = "survival"
    default_nodesize = 3

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, values=self.values[rows], events=self.events[rows])

    def codes(self) -> np.ndarray:
        return np.unique(2 * super().codes() + self.events, return_inverse=True)[1]

    def default_mtry(self, n_features: int) -> int:
        return math.isqrt(n_features - 1) + 1

    def strata(self, subjects: np.ndarray) -> np.ndarray:
        return np.unique(np.bincount(subjects, self.events) > 0, return_inverse=True)[1]

    def scores(self) -> np.ndarray:
        """The log-rank scores: each event, less the Nelson-Aalen hazard up to its time."""
        times = super().codes()
        at_risk = np.cumsum(np.bincount(times)[::-1])[::-1]
        return (self.events - np.cumsum(np.bincount(times, self.events) / at_risk)[times])[None]

    def direction(self, row: int, rises: bool) -> str:
        return f"{'higher' if rises else 'lower'} risk"

    def where(self, row: int, rises: bool) -> str:
        return f"at {self.direction(row, rises)}"

    def describe(self) -> str:
        return f"with a follow-up time, which ended in the event for {self.events.sum():,}"


def outcome_of(
    y: np.ndarray, classes: tuple[str, ...], events: np.ndarray | None = None
) -> Outcome:
    """Positions in `classes`, times with their `events`, or else numbers."""
    if events is not None:
        return Survival(np.array(y, np.float64), events=np.array(events, bool))
    return Classes(np.array(y, np.int32), classes) if classes else Numbers(np.array(y, np.float64))
