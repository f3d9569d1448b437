"""Forests that between them take every route. As a script, prints a digest of each one's sums."""

import hashlib
import json
from dataclasses import replace

import numpy as np

from tests.forest.grown import make_dataset, packed
from vimstab.forest import Streams, grow, measures_for, prepare, resolve_params

# Rows in all, rows used, values per feature, and the categorical features.
SHAPES = [
    (7, 7, [9, 2], []),
    (200, 200, [1000] * 5, []),
    (900, 900, [3, 3, 1, 30, 150, 2], []),
    (300, 300, [5, 6, 40, 2, 3, 70], [0, 1, 3, 5]),
    (3000, 40, [900, 700, 3000], [0, 1]),
    (60_000, 240, [10**6, 4], []),
    (5000, 5000, [5, 6, 40, 3000, 3], [0, 1]),
    (150, 150, [4, *[90] * 70], [0]),
    (700, 700, [4, *[3] * 20], [0]),
]


def digests():
    found = {}
    for number, (n, used, spans, categorical) in enumerate(SHAPES):
        rng = np.random.default_rng(number)
        X = np.column_stack([rng.integers(span, size=n) for span in spans])
        ranks = (X[:, 0] % 3 + rng.integers(4, size=n)).argsort(kind="stable").argsort()
        for n_classes, events in (0, None), (2, None), (5, None), (0, rng.random(n) < 0.7):
            y = ranks * n_classes // n if n_classes else ranks
            dataset = make_dataset(X, y, categorical, regression=not n_classes, events=events)
            # Each form of cell is compiled apart. The screen by pairs needs bytes.
            form = np.uint8 if len(spans) > 50 else np.uint16
            columns = dataset.columns._replace(codes=dataset.columns.codes.astype(form))
            stored = packed(dataset) if max(spans) <= 4 else replace(dataset, columns=columns)
            training = prepare(stored, np.arange(2, used), held_out=[1, 0])
            outputs = {*measures_for(dataset.outcome), "oob", "mda_by_class"}
            params = resolve_params(dataset, len(spans), outputs=outputs)
            sums = grow(training, params, Streams.derive(1), 0, 5)
            found[f"{number}, {dataset.outcome.task}, {n_classes}"] = hashlib.sha256(
                sums.to_bytes()
            ).hexdigest()
    return found


if __name__ == "__main__":
    print(json.dumps(digests()))
