"""What the top features look like in the samples."""

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.report.charts.model import Panel, Plot
from vimstab.report.display import finding_phrase
from vimstab.report.features import CONFIRMED, Feature, leading, names, typed
from vimstab.report.figures.relation import against_label, how_to_read
from vimstab.report.study import FinishedStudy
from vimstab.studies.kinds.replicates import ReplicatesResult

_MOST_FEATURES = 6


def top_values(study: FinishedStudy) -> Plot | None:
    # Fresh draws of a simulation have no one set of samples.
    if not study.has_data or not study.dataset or isinstance(study.result, ReplicatesResult):
        return None
    rows = typed(leading(study, _MOST_FEATURES))
    confirmed = [row for row in rows if row.finding in CONFIRMED]
    shown = confirmed or rows

    def panels() -> list[Panel]:
        return [_panel(study, *pair) for pair in zip(shown, names(shown), strict=True)]

    caption = how_to_read(study.dataset.task)
    if not confirmed:
        tested = any(row.finding for row in rows)
        doubt = "None of these was confirmed" if tested else "This study does not test them"
        caption += f" {doubt}, and the best of many features differ even by chance."
    by = "by class" if study.dataset.classes else "against the label"
    return Plot(f"Values of the top features, {by}", caption, panels)


def _panel(study: FinishedStudy, row: Feature, name: str) -> Panel:
    data = study.data
    cells, levels = _cells(data, row)
    panel = against_label(name, cells, levels, data.outcome, study.label_name)
    said = finding_phrase(row.finding), row.direction or ""
    panel.subtitle = " · ".join(filter(None, said))
    return panel


def _cells(data: Dataset, row: Feature) -> tuple[np.ndarray, tuple[str, ...]]:
    position = data.features.index(row.feature)
    [cells] = data.columns.decode(np.array([position]))
    if (row.direction or "").startswith("missing"):
        return np.isnan(cells).astype(np.float64), ("measured", "missing")
    return cells, data.levels.get(position, ())
