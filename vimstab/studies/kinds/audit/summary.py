"""From an audit's forests and tests to its tables and verdict, which all tell one story."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from vimstab.agreement.pairing import all_pairs
from vimstab.forest import Measure
from vimstab.pauses import meanwhile
from vimstab.studies.designs.subsamples import add_subsample_rows
from vimstab.studies.findings.flags import (
    AgainstShuffles,
    Finding,
    against_shuffles,
    finding_columns,
    finding_masks,
    flag_columns,
    significance,
)
from vimstab.studies.findings.testing import FIRST, Tests
from vimstab.studies.kinds.audit import trust
from vimstab.studies.kinds.audit.design import design_findings
from vimstab.studies.kinds.audit.prediction import judge_prediction
from vimstab.studies.kinds.audit.result import Verdict
from vimstab.studies.kinds.audit.rules import rules
from vimstab.studies.kinds.audit.sentences import Narrator
from vimstab.studies.kinds.audit.verdict import Agreement, find
from vimstab.studies.kinds.replication.findings import replicate
from vimstab.studies.plan import Grown
from vimstab.studies.result import StabilityRow, Summary
from vimstab.studies.spec import StudySpec
from vimstab.studies.summaries.building import build_summary, out_of_bag
from vimstab.studies.summaries.feature_table import STEADY, measure_features, score_matrix
from vimstab.studies.summaries.forecasts import forecast_measures
from vimstab.studies.summaries.stability_table import Compared, StabilityTable


class Contests(NamedTuple):
    """The subsamples so far whose forests had the contenders alone."""

    places: trust.Places
    subsamples: int

    def frequencies(self, tests: Tests) -> np.ndarray:
        return trust.frequencies(self.places, max(self.subsamples, 1), tests.dataset.n_features)

    def held(self, tests: Tests) -> trust.Trust:
        return trust.trust(tests, self.frequencies(tests)[0], max(self.subsamples, 1))


def summarise(
    spec: StudySpec, target: float, chosen: Measure, grown: Grown, tests: Tests, contests: Contests
) -> Summary:
    dataset, ntree = tests.dataset, grown["subsamples"][0].scores.n_trees
    runs, resampled = grown.at("runs", ntree), grown["subsamples"][1:]
    measures = sorted(spec.measures, key=lambda measure: measure != chosen)
    table = StabilityTable(spec.top_k, spec.select_k)
    agreement, compared = {}, {}
    for measure in measures:
        agreement[measure], compared[measure] = _compare(measure, table, grown, tests)

    full = [run.scores for run in runs]
    forecasts = meanwhile(
        partial(forecast_measures, measures, spec.top_k, target, full, table.rows, dataset)
    )
    held, frequencies = contests.held(tests), contests.frequencies(tests)
    steady = frequencies[0] >= STEADY if contests.subsamples else compared[chosen].steady
    spurious = np.any([one.spurious for one in compared.values()], axis=0)
    masks: dict[Finding, np.ndarray] = {"trusted": held.trusted}
    masks |= finding_masks(tests, spurious, steady, held.nearly)
    findings = finding_columns(tests, masks)
    scores = {measure: score_matrix(runs, measure).mean(axis=0) for measure in measures}
    replicated = replicate(
        grown, chosen, scores[chosen], len(runs) * ntree, tests.shortlist, dataset.n_samples
    )
    features = []
    for measure, own in compared.items():
        flags = flag_columns(tests, masks | {"stable_but_spurious": own.spurious})
        extra = {**findings, **own.columns, **flags}
        if measure == chosen and replicated:
            extra |= replicated.columns
        if measure == chosen and contests.subsamples:
            extra |= zip(
                map("top_{}_frequency".format, spec.select_k), frequencies[1:], strict=True
            )
        matrix = score_matrix(resampled, measure)
        rows = measure_features(
            dataset, measure, matrix, spec.select_k, score=scores[measure], extra=extra
        )
        features.append(_with_blocks_in_step(rows, spec.select_k))

    forecast, needs = forecasts()
    elsewhere = np.any([compared[measure].steady for measure in measures], axis=0)
    leads = trust.candidates(tests) & elsewhere & ~compared[chosen].steady & ~held.trusted
    replication = replicated.block if replicated else None
    found = find(
        features,
        agreement,
        needs,
        target,
        replication,
        prediction=judge_prediction(tests, runs, grown[FIRST]),
        design=design_findings(tests),
        blocks=trust.trusted_blocks(tests, score_matrix(resampled, chosen), held.trusted),
        leads=[dataset.features[at] for at in np.flatnonzero(leads)],
    )
    narrator = Narrator(found, features[0], replication, tests)
    return build_summary(
        spec,
        dataset,
        table,
        features,
        [*grown["runs"], *grown["subsamples"]],
        oob=out_of_bag(dataset, runs),
        forecast=forecast,
        trees_needed=needs,
        significance=significance(tests, features),
        replication=replication,
        verdict=Verdict(
            **dict(found),
            sentences=narrator.sentences(),
            answers=narrator.answers(),
            rules=rules(tests.shortlist, target),
        ),
    )


def _compare(
    measure: Measure, table: StabilityTable, grown: Grown, tests: Tests
) -> tuple[Agreement, AgainstShuffles]:
    """Add one measure's stability rows to `table`, and set its scores beside the shuffles'."""
    for size in sorted({run.scores.n_trees for run in grown["runs"]}):
        real = score_matrix(grown.at("runs", size), measure)
        ranked = table.rank(measure, real)
        intrinsic = table.add("intrinsic", {"ntree": size}, ranked, all_pairs(len(real)))
    resampled = score_matrix(grown["subsamples"], measure)
    ranked = table.rank(measure, resampled)
    _, data = add_subsample_rows(table, ranked, len(resampled) - 1, {"ntree": size})
    shuffled = score_matrix(grown[FIRST], measure)
    setting = {"ntree": tests.alike.scores.n_trees}
    null = table.add("null", setting, table.rank(measure, shuffled), all_pairs(len(shuffled)))
    agreement = Agreement(*map(_kuncheva, (intrinsic, data, null)))
    return agreement, against_shuffles(tests, measure, shuffled, resampled[1:])


def _kuncheva(compared: Compared) -> StabilityRow:
    return next(row for row in compared.rows if row.index == "kuncheva")


def _with_blocks_in_step(rows: pl.DataFrame, select_k: Sequence[int]) -> pl.DataFrame:
    """A block is in a top k at least as often as its member, however that was counted."""
    return rows.with_columns(
        pl.when(pl.col("block").is_null())
        .then(f"top_{k}_frequency")
        .otherwise(pl.max_horizontal(f"top_{k}_frequency", f"block_top_{k}_frequency"))
        .alias(f"block_top_{k}_frequency")
        for k in select_k
    )
