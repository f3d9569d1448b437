"""What made a result, in the same words for the service and for a run in process."""

import platform
from functools import cache
from importlib.metadata import version

import vimstab
from vimstab.datasets.dataset import Dataset
from vimstab.report.study import Json

# The libraries that a number in a result passes through.
_LIBRARIES = ("numpy", "numba", "llvmlite", "scipy", "polars", "scikit-learn")


@cache
def versions() -> Json:
    from vimstab.forest import ENGINE_VERSION

    return {
        "vimstab": vimstab.__version__,
        "engine": ENGINE_VERSION,
        "python": platform.python_version(),
        **{library: version(library) for library in _LIBRARIES},
    }


def describe_dataset(dataset: Dataset) -> Json:
    return {
        "task": dataset.outcome.task,
        "n_samples": dataset.n_samples,
        "n_features": dataset.n_features,
        "n_missing": dataset.n_missing,
        "n_categorical": len(dataset.levels),
        "n_groups": dataset.design.n_subjects,
        "classes": dataset.class_counts,
        "simulation": None if dataset.simulation is None else dict(dataset.simulation),
    }
