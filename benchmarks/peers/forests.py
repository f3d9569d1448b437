"""Time forests of a Python package, on one thread. Usage: forests.py FOLDER PACKAGE

Each line of input is a number of trees, and is answered with the seconds that they took.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

#: oneDAL's generator has 6,024 streams, and it takes one for each tree of a forest.
MOST_ONEDAL_TREES = 6000
#: Grows so many trees.
Grow = Callable[[int], object]


def scikit_learn(X: np.ndarray, y: np.ndarray, about: dict) -> Grow:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    X = X.astype(np.float32, "C")
    if about["task"] == "classification":
        model = RandomForestClassifier(max_features=about["mtry"])
    else:
        model = RandomForestRegressor(max_features=about["mtry"], min_samples_split=6)
    return lambda ntree: model.set_params(n_estimators=ntree).fit(X, y).feature_importances_


def onedal(X: np.ndarray, y: np.ndarray, about: dict) -> Grow:
    import daal4py

    daal4py.daalinit(1)
    X, y = X.astype(np.float32, "C"), y.astype(np.float32)[:, None]
    options = {
        "featuresPerNode": about["mtry"],
        "varImportance": "MDI",
        "method": "hist",
        "fptype": "float",
        "minObservationsInLeafNode": 1,
    }
    if about["task"] == "classification":
        training = daal4py.decision_forest_classification_training
        options["nClasses"] = int(y.max()) + 1
    else:
        training = daal4py.decision_forest_regression_training
        options["minObservationsInSplitNode"] = 6

    def grow(ntree: int) -> None:
        for done in range(0, ntree, MOST_ONEDAL_TREES):
            training(nTrees=min(ntree - done, MOST_ONEDAL_TREES), **options).compute(X, y)

    return grow


def pyfru(X: np.ndarray, y: np.ndarray, about: dict) -> Grow:
    import pyarrow as pa
    from pyfru import RandomForestClassifier, RandomForestRegressor

    # Levels go in as numbers, since pyfru panics on some categorical tables.
    table = pa.table({f"x{at}": own for at, own in enumerate(X.T)})
    has_classes = about["task"] == "classification"
    classes = pa.array(y.astype(int).astype(str)).dictionary_encode()
    labels = pa.chunked_array([classes if has_classes else y])
    forest = RandomForestClassifier if has_classes else RandomForestRegressor

    def grow(ntree: int) -> object:
        model = forest(
            ntree, about["mtry"], save_forest=False, calculate_importance=True, threads=1
        )
        model.fit(table, labels)
        return model.importance()

    return grow


def comprisk(X: np.ndarray, y: np.ndarray, about: dict) -> Grow:
    """Its defaults, which are faster than exact trees: binned values and times, depth 15.

    Only the growing is timed, since its importance takes minutes on thousands of features.
    """
    from comprisk import CompetingRiskForest

    X, events = np.ascontiguousarray(X), np.fromfile(about["folder"] / "events.bin").astype(int)

    def grow(ntree: int) -> object:
        model = CompetingRiskForest(ntree, max_features=about["mtry"], n_jobs=1, device="cpu")
        return model.fit(X, y, events)

    return grow


PACKAGES = {"scikit-learn": scikit_learn, "oneDAL": onedal, "pyfru": pyfru, "comprisk": comprisk}


def main(folder: Path, package: str) -> None:
    about = json.loads((folder / "about.json").read_text()) | {"folder": folder}
    X = np.fromfile(folder / "x.bin").reshape(about["p"], about["n"]).T
    grow = PACKAGES[package](X, np.fromfile(folder / "y.bin"), about)
    for line in sys.stdin:
        started = time.perf_counter()
        grow(int(line))
        print(time.perf_counter() - started, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
