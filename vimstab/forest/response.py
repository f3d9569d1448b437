"""An outcome as the kernels take it: a criterion, and a whole number for each row."""

import math
from typing import NamedTuple

import numpy as np

from vimstab.datasets.outcome import Classes, Outcome, Survival
from vimstab.forest.kernels.workspace import GINI, LOG_RANK, VARIANCE
from vimstab.forest.survival import time_codes

#: Squares of a label with a larger or smaller range would leave floating point. Its scores are
#: those of the label scaled to this range, so their ranking is right.
_MOST_EXPONENT = 460


class Response(NamedTuple):
    criterion: int
    #: Classes, time codes, or responses in equal steps.
    codes: np.ndarray
    n_classes: int = 0
    n_event_times: int = 0
    #: A power of two that brings a leaf's value near or below 1.
    reach: float = 1.0
    #: The same for a split's gain, and for a row's loss.
    gain_scale: float = 1.0
    loss_scale: float = 1.0
    #: What 1 then stands for: in a gain, in a loss, and in a prediction less `origin`.
    gain_unit: float = 1.0
    loss_unit: float = 1.0
    prediction_unit: float = 1.0
    origin: float = 0.0


def encode_response(outcome: Outcome, rows: np.ndarray) -> Response:
    """Only the labels of `rows` affect a tree."""
    draws = 2.0 ** len(rows).bit_length()
    if isinstance(outcome, Classes):
        codes, n_classes = outcome.values.astype(np.int64), len(outcome.classes)
        return Response(GINI, codes, n_classes, gain_scale=1 / draws, gain_unit=draws)
    if isinstance(outcome, Survival):
        event_times = np.unique(outcome.values[rows][outcome.events[rows]])
        reach = 2.0 ** len(event_times).bit_length()
        return Response(
            LOG_RANK,
            time_codes(outcome.values, outcome.events, event_times),
            n_event_times=len(event_times),
            reach=reach,
            # Unlike falls in impurity, a tree's statistics can add up to several times its draws.
            gain_scale=1 / (64 * draws),
            gain_unit=64 * draws,
            prediction_unit=reach,
        )
    return _encode_numbers(outcome.values, rows, draws)


def _encode_numbers(y: np.ndarray, rows: np.ndarray, draws: float) -> Response:
    """Responses keep as many bits as leave any sum of them exact: 35 for 100,000 rows."""
    used = np.sort(y[rows])
    size = math.frexp(max(-used[0], used[-1]))[1]
    # Near 1 first, so that no difference overflows or loses bits.
    lowest, highest = math.ldexp(used[0], -size), math.ldexp(used[-1], -size)
    spread = math.frexp(highest - lowest)[1]
    reach = 2.0**52 / draws
    steps = np.ldexp(np.ldexp(y.clip(used[0], used[-1]), -size) - lowest, -spread) * reach
    codes = np.rint(np.nan_to_num(steps)).astype(np.int64)
    loss_unit = 4.0 ** min(max(size + spread, -_MOST_EXPONENT), _MOST_EXPONENT)
    return Response(
        VARIANCE,
        codes - np.sort(codes[rows])[len(rows) // 2],
        reach=reach,
        gain_scale=reach**-2 / draws,
        loss_scale=reach**-2,
        gain_unit=loss_unit * draws,
        loss_unit=loss_unit,
        prediction_unit=2.0 ** min(size + spread, 1023),
        origin=float(used[len(rows) // 2]),
    )
