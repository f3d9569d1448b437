"""Follow-up times as whole numbers, and Harrell's concordance."""

import numpy as np

from vimstab.forest.kernels.concordance import sum_signs
from vimstab.jit import kernel


def time_codes(times: np.ndarray, events: np.ndarray, event_times: np.ndarray) -> np.ndarray:
    """Twice the number of `event_times` up to each time, and one more if it was censored.

    So a sample that is censored at the time of another's event counts as outliving it.
    """
    return 2 * np.searchsorted(event_times, times, "right").astype(np.int64) + ~events


def concordance(times: np.ndarray, events: np.ndarray, risks: np.ndarray) -> float:
    """The share of comparable pairs in which the earlier event has the higher risk.

    Tied risks count a half. Samples whose risk is NaN are left out. NaN if no pair is comparable.
    """
    known = ~np.isnan(risks)
    times, events = np.asarray(times)[known], np.asarray(events, bool)[known]
    codes = time_codes(times, events, np.unique(times[events]))
    order = np.argsort(codes)
    distinct, ranks = np.unique(np.asarray(risks)[known][order], return_inverse=True)
    signs, pairs = _sum_signs(codes[order], ranks, len(distinct))
    return 0.5 + signs / (2 * pairs) if pairs else np.nan


@kernel
def _sum_signs(codes: np.ndarray, ranks: np.ndarray, n_ranks: int) -> tuple[int, int]:
    return sum_signs(codes, ranks, len(codes), np.empty(2 * n_ranks + 1, np.int32), n_ranks)
