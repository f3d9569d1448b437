"""An outcome as the kernels take it: a criterion, and a whole number for each row."""

import math
from typing import NamedTuple

import numpy as np

from vimstab.datasets.outcome import Classes, Outcome
from vimstab.forest.kernels.workspace import GINI, VARIANCE


class Response(NamedTuple):
    criterion: int
    #: Classes, or responses as whole multiples of `step` that all lie within `reach` of each other.
    codes: np.ndarray
    n_classes: int = 0
    step: float = 1.0
    reach: float = 1.0


def encode_response(outcome: Outcome, rows: np.ndarray) -> Response:
    if isinstance(outcome, Classes):
        return Response(GINI, outcome.values.astype(np.int64), len(outcome.classes))
    return _encode_numbers(outcome.values, rows)


def _encode_numbers(y: np.ndarray, rows: np.ndarray) -> Response:
    """Responses keep as many bits as leave any sum of them exact: 35 for 100,000 rows."""
    lowest, highest = y[rows].min(), y[rows].max()
    reach = 2.0 ** (52 - len(rows).bit_length())
    step = math.ldexp(1 / reach, math.frexp(highest - lowest)[1])
    codes = np.rint((y.clip(lowest, highest) - lowest) / step).astype(np.int64)
    return Response(VARIANCE, codes - np.sort(codes[rows])[len(rows) // 2], 0, step, reach)
