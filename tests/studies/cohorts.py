"""Cohorts from one population, and studies of them as a caller runs them."""

from dataclasses import replace

import numpy as np

from vimstab.datasets.dataset import build_dataset
from vimstab.datasets.design import Covariate
from vimstab.studies.kinds import parse_spec
from vimstab.studies.runner import run

TASKS = ["two classes", "three classes", "regression", "survival"]


def draw(n=80, p=60, effects=(2, 2, 2), seed=0, task="two classes"):
    """Cells, a feature a row, and the label's arguments to `cohort`."""
    rng = np.random.default_rng(seed)
    classes = {"two classes": "ab", "three classes": "abc"}.get(task, "")
    signal = np.arange(n) % len(classes) if classes else rng.normal(size=n)
    cells = rng.normal(size=(p, n))
    cells[: len(effects)] += np.array(effects).reshape(-1, 1) * signal
    if task == "survival":
        times = rng.exponential(np.exp(-2 * signal))
        return cells, {"y": times, "classes": "", "events": rng.random(n) < 0.8}
    return cells, {"y": signal, "classes": classes}


def cohort(cells, y, classes="ab", names=None, covariates=None, **options):
    names = names or [f"f{number:03}" for number in range(len(cells))]
    dataset = build_dataset(names, [np.array(cells, float)], y, tuple(classes), **options)
    own = tuple(
        Covariate(name, "technical", np.array(values, float))
        for name, values in (covariates or {}).items()
    )
    return replace(dataset, design=replace(dataset.design, covariates=own))


def sample(**shape):
    cells, label = draw(**shape)
    return cohort(cells, **label)


def batch_only(seed, n=120, p=60, discrete=False):
    """Ten features mark a batch that matches the label in 85% of the samples."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % 2
    batch = np.where(rng.random(n) < 0.85, y, 1 - y)
    cells = rng.normal(size=(p, n))
    cells[-10:] += 3 * batch
    return (np.clip(cells.round(), 0, 2) if discrete else cells), y, batch


def study(dataset, kind, second=None, n_jobs=1, ntree=100, **fields):
    spec = parse_spec({"kind": kind, "seed": 1, "runs": 3, "forest": {"ntree": ntree}, **fields})
    data = spec.study_data(dataset, second)
    return run(data, spec.resolve(data), n_jobs)
