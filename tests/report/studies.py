"""Small real studies to report on."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from vimstab.datasets.dataset import build_dataset
from vimstab.datasets.design import Covariate, Design
from vimstab.datasets.simulations import BinaryModel, simulate
from vimstab.in_process import run_locally
from vimstab.report.provenance import describe_dataset
from vimstab.studies.correlation import CorrelatedStudy, correlate
from vimstab.studies.kinds import KINDS, parse_spec
from vimstab.studies.stored import Documents

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>'
AWKWARD_NAMES = [
    MARKUP,
    r"$\frac{a}{$ costs $5",
    "=1+1",
    "TNF-α",
    "NA",
    "_hidden\x07\x1b[31m",
    "遺伝子",
    "a very long name " * 30,
]
SMALL = {
    "audit": {"subsamples": 10, "shuffles": 20},
    "converge": {"max_ntree": 400},
    "data_perturbation": {"folds": 3},
    "label_permutation": {"shuffles": 20},
    "ntree_sweep": {"values": [10, 30, 100]},
    "panel": {"folds": 3, "repeats": 1},
    "replication": {"splits": 4},
    "validation": {"cohort": f"{MARKUP} batch"},
    "replicates": {"replicates": 3, "subsamples": 3},
    "subsample": {"subsamples": 5},
}


def make_dataset(names=AWKWARD_NAMES, samples=60, classes=("<b>ill</b>", "=well")):
    """The first three features carry the signal."""
    rng = np.random.default_rng(len(names))
    y = np.arange(samples) % 2
    cells = rng.normal(size=(len(names), samples))
    cells[:3] += 1.5 * y
    return build_dataset(names, [cells], y if classes else cells[0] + y, classes)


def with_batches(dataset):
    """Two batches that partly follow the label."""
    samples = np.arange(dataset.n_samples)
    batches = ((samples % 2 == 0) == (samples // 2 % 3 > 0)).astype(float)
    batch = Covariate(f"{MARKUP} batch", "technical", batches, ("<b>first</b>", "second"))
    return replace(dataset, design=Design(covariates=(batch,)))


def make_study(dataset, name="study.csv", **spec):
    return run_locally(dataset, parse_spec({"seed": 1} | spec), origin={"name": name})


@cache
def small_study(kind):
    if kind == "correlations":
        return _correlations()
    dataset = (
        simulate(BinaryModel(seed=1)) if kind == "replicates" else with_batches(make_dataset())
    )
    spec = {"kind": kind, "runs": 3, "forest": {"ntree": 40}} | SMALL.get(kind, {})
    return make_study(dataset, f"{MARKUP}.csv", **spec)


def _correlations():
    members = []
    for width in (4, 20, 100, 500):
        dataset = make_dataset([f"g{at}" for at in range(width)], samples=30)
        study = make_study(dataset, kind="intrinsic", runs=3, forest={"ntree": 40})
        sizes = describe_dataset(dataset)
        identity = str(width), str(width), f"{MARKUP} {width}"
        shape = sizes["n_features"], sizes["n_samples"], 2
        members.append(
            CorrelatedStudy(*identity, *shape, study.documents.spec, study.documents.result)
        )
    return replace(
        study,
        documents=Documents(
            {"kind": "correlations", "study_ids": [member.study_id for member in members]},
            correlate(members).model_dump(mode="json"),
        ),
        provenance=study.provenance.model_copy(update={"dataset": None, "seed": None}),
        features=pl.DataFrame(),
        pairs=pl.DataFrame(),
        load_dataset=None,
        score_blocks=tuple,
    )


EVERY_KIND = [*KINDS, "correlations"]
