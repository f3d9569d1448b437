"""From the forests on disjoint parts to the forecast for a new cohort, in numbers and words."""

from typing import NamedTuple

import numpy as np

from vimstab.agreement.ranks import mid_ranks
from vimstab.agreement.replication.curve import forecast_overlap, one_cohort_interval, size_needed
from vimstab.agreement.replication.fit import depths_for, fit, overlap_error
from vimstab.agreement.replication.new_ranks import new_ranks
from vimstab.forest import Measure
from vimstab.studies.kinds.replication.parts import measure_parts
from vimstab.studies.kinds.replication.result import OverlapAtSize, Replication
from vimstab.studies.plan import Grown
from vimstab.studies.summaries.forecasts import round_up

DEFAULT_TARGET = 0.7
#: The cohort sizes that are forecast, as multiples of the one at hand.
_MULTIPLES = (1, 1.5, 2, 3, 4, 6, 10)


class Replicated(NamedTuple):
    block: Replication
    #: For the features table, in the order of the features.
    columns: dict[str, np.ndarray]


def replicate(
    grown: Grown,
    measure: Measure,
    score: np.ndarray,
    trees: int,
    k: int,
    n_samples: int,
    target: float = DEFAULT_TARGET,
) -> Replicated | None:
    """`score` ranks the features on all samples, from so many `trees` in all.

    None if `grown` has no groups from `plan_parts`.
    """
    p = len(score)
    depths = depths_for(k, p)
    measured = measure_parts(grown, measure, depths, trees)
    if not measured:
        return None
    fitted = fit(measured, depths, k, p)
    curve = []
    for size in reversed(measured):
        overlap = round(float(size.overlap[np.searchsorted(depths, k)]), 3)
        ci = one_cohort_interval(overlap, float(overlap_error(np.array(k), size.n_pairs)), k)
        n = round(n_samples * size.fraction)
        curve.append(OverlapAtSize(n=n, overlap=overlap, ci=ci, measured=True))
    for multiple in _MULTIPLES:
        overlap, ci = forecast_overlap(fitted, multiple, k)
        n = round(n_samples * multiple)
        curve.append(OverlapAtSize(n=n, overlap=overlap, ci=ci, measured=False))
    needed, low, high = (
        None if multiple is None else round_up(multiple * n_samples)
        for multiple in size_needed(fitted, target)
    )
    own = curve[len(measured)]
    block = Replication(
        measure=measure,
        k=k,
        n=n_samples,
        overlap=own.overlap,
        ci=own.ci,
        chance=k / p,
        curve=curve,
        target=target,
        samples_needed=needed,
        samples_needed_ci=(low, high),
    )
    there = new_ranks(fitted, mid_ranks(score[None])[0].astype(np.float64), k)
    columns = {
        "replication_chance": there.chance,
        "new_rank_low": there.low,
        "new_rank_high": there.high,
    }
    return Replicated(block, columns)


def overlap_sentence(found: Replication) -> str:
    k = found.k
    if k == 1:
        return (
            f"The best feature has a chance of about {found.overlap:.0%} to be the best in another "
            f"{found.n:,} samples from the same population."
        )
    expected, low, high = (round(k * share) for share in (found.overlap, *found.ci))
    by_chance = round(k * found.chance)
    chance = f" Lists drawn at random would share {by_chance}." if by_chance else ""
    return (
        f"Expect about {expected} of these {k} top features to be in the top {k} of another "
        f"{found.n:,} samples from the same population (likely {low} to {high}).{chance}"
    )


def samples_sentence(found: Replication) -> str:
    aim = f"to share {found.target:.0%} of their top {found.k}"
    low, high = found.samples_needed_ci
    if found.samples_needed is not None:
        span = f"at least {low:,}" if high is None else f"likely {low:,} to {high:,}"
        return f"Two cohorts need about {found.samples_needed:,} samples each {aim} ({span})."
    if found.overlap >= found.target:
        return f"Cohorts of this size can be expected {aim}, or more."
    least = f"at least {low:,}" if low and low > found.n else "more"
    return (
        f"Two cohorts would need {least} samples each {aim}. The exact number is out of sight, "
        f"and none will do if fewer than {found.k} features stand out."
    )
