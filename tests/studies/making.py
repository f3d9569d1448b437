"""Small datasets and studies for the tests."""

import numpy as np

from vimstab.datasets.dataset import build_dataset
from vimstab.studies.kinds import parse_spec
from vimstab.studies.runner import run


def table(cells, y, classes="ab", **options):
    """`cells` has a feature a row; the features are named f00, f01 and so on."""
    names = [f"f{number:02}" for number in range(len(cells))]
    return build_dataset(names, [np.array(cells, float)], y, tuple(classes), **options)


def signal_data(sizes=(30, 30), features=12, seed=0, classes="abcdefghij", **options):
    """Noise, but for the first three features, whose effects fall in order."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    cells = np.random.default_rng(seed).normal(size=(features, len(y)))
    cells[:3] += np.array([[3], [2], [1]]) * y
    return table(cells, y, classes[: len(sizes)], **options)


def resolved(dataset, kind, ntree=30, **fields):
    forest = {"ntree": ntree, **fields.pop("forest", {})}
    return parse_spec({"kind": kind, "seed": 1, "forest": forest, **fields}).resolve(dataset)


def study(dataset, kind, ntree=30, **fields):
    return run(dataset, resolved(dataset, kind, ntree, **fields))


def row(result, source, measure="mda", index="kuncheva", **setting):
    (found,) = (
        each
        for each in result.stability
        if (each.source, each.measure, each.index, each.setting)
        == (source, measure, index, setting)
    )
    return found


def feature(summary, name, measure="mda"):
    return summary.features.filter(feature=name, measure=measure).row(0, named=True)


def warnings(summary):
    return {notice.code: notice.message for notice in summary.result.warnings}
