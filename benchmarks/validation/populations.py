"""Simulated populations, from which any number of independent cohorts can be drawn."""

from dataclasses import dataclass

import numpy as np

from vimstab.datasets.dataset import Dataset, build_dataset
from vimstab.forest import Scores, Streams, grow, prepare, resolve_params
from vimstab.forest.measures import Measure
from vimstab.studies.designs.forest_choice import default_mtry, default_nodesize

LABELS = ("two classes", "unequal classes", "three classes", "regression", "survival")


@dataclass(frozen=True)
class Population:
    label: str
    n_features: int
    #: Of the real features, in standard deviations.
    effects: np.ndarray
    #: Between the noise of features in one block of five.
    correlation: float

    def draw(self, n: int, rng: np.random.Generator) -> Dataset:
        classes = {"three classes": "abc", "regression": "", "survival": ""}.get(self.label, "ab")
        y = np.arange(n) % len(classes) if classes else rng.normal(size=n)
        if self.label == "unequal classes":
            y = (np.arange(n) % 10 < 3).astype(int)
        p, real = self.n_features, len(self.effects)
        cells = np.sqrt(1 - self.correlation) * rng.normal(size=(p, n))
        cells += np.sqrt(self.correlation) * rng.normal(size=(p // 5, n)).repeat(5, axis=0)
        marked = y == (np.arange(real)[:, None] + 1) % len(classes) if classes else y / 2
        cells[:real] += self.effects[:, None] * marked
        events = None
        if self.label == "survival":
            times, ends = rng.exponential(np.exp(-1.5 * y)), rng.exponential(3, n)
            y, events = np.minimum(times, ends), times <= ends
        names = [f"f{number:05}" for number in range(p)]
        return build_dataset(names, [cells], y, tuple(classes), events=events)


def population(number: int, n_features: int) -> Population:
    """The labels take turns; the number and sizes of the effects are drawn."""
    rng = np.random.default_rng([1, number])
    real, largest = rng.choice([8, 15, 25, 40, 80]), rng.uniform(0.8, 1.6)
    effects = largest * np.geomspace(1, rng.uniform(0.15, 0.8), real)
    return Population(LABELS[number % len(LABELS)], n_features, effects, rng.choice([0, 0.4]))


def scores(dataset: Dataset, measure: Measure, ntree: int, seed: int) -> np.ndarray:
    params = resolve_params(
        dataset, default_mtry(dataset), default_nodesize(dataset), outputs=[measure]
    )
    return Scores(grow(prepare(dataset), params, Streams.derive(seed), 0, ntree)).measure(measure)
