"""An audit's findings, read from its features table so that the two cannot differ."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import polars as pl

from vimstab.forest import Measure
from vimstab.studies.findings.flags import Finding, flagged
from vimstab.studies.kinds.audit.result import (
    Confounded,
    DesignFindings,
    Findings,
    Prediction,
    Spurious,
)
from vimstab.studies.kinds.replication.result import Replication
from vimstab.studies.result import StabilityRow, TreesNeeded

#: A measure is biased if rankings from unrelated shuffles agree better than this.
NULL_AGREEMENT = 0.1


class Agreement(NamedTuple):
    """One measure's Kuncheva index between runs, between subsamples and between shuffles."""

    intrinsic: StabilityRow
    data: StabilityRow
    null: StabilityRow


def without_forest_noise(data: float, intrinsic: float) -> float:
    """Kuncheva's index between subsamples, as endless forests would give it.

    Independent noises multiply the correlation between scores, and two top lists from scores that
    correlate at ρ agree at about 1 − (2/π) arccos ρ (exactly so for the top half of normal scores).
    """
    both, forest = (math.cos(math.pi / 2 * (1 - max(index, 0))) for index in (data, intrinsic))
    return 1 - 2 / math.pi * math.acos(min(both / forest, 1))


def find(
    tables: Sequence[pl.DataFrame],
    agreement: Mapping[Measure, Agreement],
    needs: Sequence[TreesNeeded],
    target: float,
    replication: Replication | None,
    *,
    prediction: Prediction,
    design: DesignFindings,
    blocks: list[list[str]],
    leads: list[str],
) -> Findings:
    """`tables` and `agreement` have an entry for each measure, the chosen one first."""
    measure, chosen = next(iter(agreement.items()))
    intrinsic, data = chosen.intrinsic.mean, chosen.data.mean
    limit = None if intrinsic is None or data is None else without_forest_noise(data, intrinsic)
    spurious = [
        Spurious(**row)
        for table in tables
        for row in flagged(table, "stable_but_spurious")[list(Spurious.model_fields)].to_dicts()
    ]

    def named(finding: Finding) -> list[str]:
        return flagged(tables[0], finding)["feature"].to_list()

    significant, (_, ci, chance) = named("significant"), prediction.headline
    return Findings(
        predicts=ci and ci[0] > chance and prediction.beats_shuffles,
        prediction=prediction,
        measure=measure,
        biased_measures=[
            name
            for name, own in agreement.items()
            if (own.null.mean or 0) > NULL_AGREEMENT or any(one.measure == name for one in spurious)
        ],
        significant=significant,
        trusted=named("trusted"),
        borderline=named("borderline"),
        confounded=[
            Confounded(feature=feature, covariate=covariate)
            for feature, covariate in flagged(tables[0], "confounded")[
                "feature", "confounded_by"
            ].rows()
        ],
        design=design,
        trusted_blocks=blocks,
        leads=leads,
        n_significant=len(significant),
        unconfirmed=named("unconfirmed"),
        spurious=spurious,
        ntree=chosen.intrinsic.setting["ntree"],
        target=target,
        trees_needed=next(
            (need.ntree for need in needs if (need.measure, need.index) == (measure, "kuncheva")),
            None,
        ),
        intrinsic_stability=intrinsic,
        data_stability=data,
        data_stability_without_forest_noise=limit,
        more_trees_would_help=None if intrinsic is None else intrinsic < target,
        more_samples_would_help=replication is None or replication.overlap < replication.target,
    )
