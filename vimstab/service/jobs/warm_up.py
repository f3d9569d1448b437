"""A tiny study run before the first real one, which then waits for no compiler and no import."""

import numpy as np

from vimstab.datasets.dataset import build_dataset
from vimstab.forest import warm
from vimstab.studies.kinds import parse_spec
from vimstab.studies.runner import run


def warm_up() -> None:
    warm()
    cells = np.random.default_rng(0).random((8, 20))
    dataset = build_dataset(list("abcdefgh"), [cells], np.arange(20) % 2, ["no", "yes"])
    spec = parse_spec({"kind": "intrinsic", "runs": 3, "seed": 0, "forest": {"ntree": 20}})
    run(dataset, spec.resolve(dataset))
