"""Studies with several runs under each of several settings: Wang 2016, Figures 2 to 9."""

from collections.abc import Sequence

from vimstab.agreement.pairing import Unit, all_pairs, between_settings, within_settings
from vimstab.datasets.dataset import Dataset
from vimstab.studies.plan import Readoff
from vimstab.studies.result import Summary
from vimstab.studies.spec import StudySpec, pair_count
from vimstab.studies.summaries.building import build_summary
from vimstab.studies.summaries.feature_table import measure_features, score_matrix
from vimstab.studies.summaries.stability_table import StabilityTable


def grid_pairs(n_settings: int, runs: int) -> int:
    return (n_settings + 1) * pair_count(runs) + pair_count(n_settings)


def summarise_grid(
    spec: StudySpec,
    dataset: Dataset,
    readoffs: Sequence[Readoff],
    *,
    source: str,
    name: str,
    values: Sequence[int],
    leave_out: Unit = "run",
    ranked_over: slice = slice(None),
) -> Summary:
    """`readoffs` hold the runs of each of the `values` of setting `name` in turn.

    The features table is made from those in `ranked_over`.
    """
    table = StabilityTable(spec.top_k, spec.select_k)
    features = []
    for measure in spec.measures:
        matrix = score_matrix(readoffs, measure)
        ranked = table.rank(measure, matrix)
        for position, value in enumerate(values):
            table.add(
                "intrinsic", {name: value}, ranked, all_pairs(spec.runs, position * spec.runs)
            )
        within = table.add("intrinsic", {}, ranked, within_settings(len(values), spec.runs))
        between = table.add(source, {}, ranked, between_settings(values, spec.runs, leave_out))
        # The difference needs both sides to leave out the same thing.
        paired = within_settings(len(values), spec.runs, leave_out)
        table.contrast(within._replace(pairing=paired), between)
        features.append(measure_features(dataset, measure, matrix[ranked_over], spec.select_k))
    return build_summary(spec, dataset, table, features, readoffs)
