"""Time one forest of a Python package, with MDG only. Usage: forests.py FOLDER PACKAGE NTREE"""

import json
import sys
import time
from pathlib import Path

import numpy as np

#: oneDAL's generator has 6,024 streams, and it takes one for each tree of a forest.
MOST_TREES = 6000


def scikit_learn(X: np.ndarray, y: np.ndarray, ntree: int, about: dict) -> None:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    if about["classification"]:
        model = RandomForestClassifier(ntree, max_features=about["mtry"])
    else:
        model = RandomForestRegressor(ntree, max_features=about["mtry"], min_samples_split=6)
    model.fit(X, y).feature_importances_.sum()


def onedal(X: np.ndarray, y: np.ndarray, ntree: int, about: dict) -> None:
    import daal4py

    daal4py.daalinit(1)
    options = {
        "nTrees": ntree,
        "featuresPerNode": about["mtry"],
        "varImportance": "MDI",
        "method": "hist",
        "fptype": "float",
        "minObservationsInLeafNode": 1,
    }
    if about["classification"]:
        classes = max(int(y.max()) + 1, 2)
        model = daal4py.decision_forest_classification_training(classes, **options)
    else:
        model = daal4py.decision_forest_regression_training(minObservationsInSplitNode=6, **options)
    model.compute(X, y[:, None]).variableImportance.sum()


def main(folder: Path, package: str, ntree: int) -> None:
    about = json.loads((folder / "about.json").read_text())
    X = np.fromfile(folder / "x.bin").reshape(about["p"], about["n"]).T.astype(np.float32, "C")
    y = np.fromfile(folder / "y.bin").astype(np.float32)
    grow = {"scikit-learn": scikit_learn, "oneDAL": onedal}[package]
    grow(X[:50], y[:50], 1, about)  # so that imports are not timed
    started = time.perf_counter()
    for done in range(0, ntree, MOST_TREES):
        grow(X, y, min(ntree - done, MOST_TREES), about)
    print(time.perf_counter() - started)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
