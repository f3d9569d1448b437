"""The studies whose digests are pinned. `python -m tests.studies.pinned` records them anew."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from vimstab.datasets.dataset import build_dataset
from vimstab.datasets.design import Covariate, Design
from vimstab.datasets.outcome import Survival
from vimstab.datasets.simulations import BinaryModel, simulate
from vimstab.forest import ENGINE_VERSION
from vimstab.studies.digest import digest
from vimstab.studies.kinds import parse_spec
from vimstab.studies.runner import run

PINS = Path(__file__).with_name("pinned.json")
EVERY_MEASURE = ["mda", "mda_scaled", "mdg", "mda_per_use", "mda_conditional", "air"]


def mixed(n_classes, groups=None):
    """Measurements, counts and a category, with gaps. No class makes it a regression."""
    rng = np.random.default_rng(1)
    label = np.arange(180) % max(n_classes, 2)
    cells = rng.integers(0, 1000, (24, 180)) / 100
    cells[:3] += np.array([[6], [4], [2]]) * label
    cells[3], cells[4] = rng.integers(0, 3, 180), rng.integers(0, 5, 180)
    cells[5, ::7] = np.nan
    names = [f"f{number:02}" for number in range(len(cells))]
    y = label if n_classes else cells[0] + cells[1]
    levels = {4: tuple("vwxyz")}
    return build_dataset(names, [cells], y, tuple("abc"[:n_classes]), levels=levels, groups=groups)


def survival():
    dataset = mixed(0)
    return replace(dataset, outcome=Survival(dataset.y, events=np.arange(180) % 3 > 0))


SITE = Covariate("site", "technical", np.arange(180) // 60 * 1.0)
DATA = {
    "two classes": lambda: mixed(2),
    "three classes": lambda: mixed(3),
    "regression": lambda: mixed(0),
    "subjects": lambda: mixed(2, np.arange(180) % 60),
    "sites": lambda: replace(mixed(2), design=Design(covariates=(SITE,))),
    "survival": survival,
    "simulation": lambda: simulate(BinaryModel(seed=1, cases=60, controls=60)),
}
STUDIES = {
    "intrinsic, two classes": {"runs": 3, "measures": EVERY_MEASURE},
    "intrinsic, three classes": {"runs": 3, "measures": EVERY_MEASURE},
    "intrinsic, regression": {"runs": 3, "measures": EVERY_MEASURE},
    "ntree_sweep, two classes": {"runs": 3, "values": [7, 20, 45]},
    "mtry_sweep, three classes": {"runs": 3},
    "data_perturbation, subjects": {"runs": 2, "folds": 3},
    "subsample, regression": {"subsamples": 4},
    "replicates, simulation": {"subsamples": 3, "replicates": 3},
    "sources, two classes": {"runs": 3},
    "converge, two classes": {"runs": 3, "max_ntree": 200},
    "label_permutation, subjects": {"runs": 3, "shuffles": 20},
    "intrinsic, survival": {"runs": 3, "measures": EVERY_MEASURE},
    "replication, three classes": {"runs": 3, "splits": 2},
    "panel, regression": {"runs": 3, "folds": 3, "repeats": 1, "max_size": 5},
    "validation, sites": {"runs": 3, "cohort": "site"},
    "audit, sites": {"runs": 3, "shuffles": 20, "subsamples": 4},
    "audit, two classes": {"runs": 3, "shuffles": 20, "subsamples": 4},
    "audit, regression": {"runs": 3, "shuffles": 20, "subsamples": 4},
}


def digest_of(name):
    kind, data = name.split(", ")
    dataset = DATA[data]()
    spec = parse_spec({"kind": kind, "seed": 1, "forest": {"ntree": 40}, **STUDIES[name]})
    data = spec.study_data(dataset)
    return digest(run(data, spec.resolve(data)))


if __name__ == "__main__":
    pins = {"engine": ENGINE_VERSION, "digests": {name: digest_of(name) for name in STUDIES}}
    PINS.write_text(json.dumps(pins, indent=2) + "\n")
