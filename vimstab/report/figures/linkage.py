"""Correlation among the top features, which lets them stand in for one another."""

import numpy as np

from vimstab.datasets.linkage import r_squared
from vimstab.report.charts.model import LARGE, Axis, Panel, Plot, Style
from vimstab.report.display import measure_name
from vimstab.report.features import names, typed
from vimstab.report.selection import measures, ranking
from vimstab.report.study import FinishedStudy

_MOST_FEATURES = 25
#: For each fifth of the range of r², and last for what is undefined.
_SHADES = (
    Style("#eaf2fa", "r² under 0.2", filled=True),
    Style("#b9d6ec", "0.2 to 0.4", filled=True),
    Style("#6fafd8", "0.4 to 0.6", filled=True),
    Style("#2b7bba", "0.6 to 0.8", filled=True),
    Style("#0a3d75", "over 0.8", filled=True),
    Style("#b9bfc7", "undefined", filled=True),
)


def heat_map(study: FinishedStudy) -> Plot | None:
    """After Nicodemus 2011, Fig. 2."""
    if not study.has_data:
        return None
    measure = measures(study)[0]
    rows = typed(ranking(study, measure).head(_MOST_FEATURES))
    if len(rows) < 2:
        return None

    def panels() -> list[Panel]:
        data = study.data
        r2 = r_squared(data, np.array([data.features.index(row.feature) for row in rows]))
        order = _neighbours_together(np.nan_to_num(r2))
        return [_panel(r2[np.ix_(order, order)], names([rows[at] for at in order]))]

    caption = (
        f"Squared correlation (r²) between the best {len(rows)} features by "
        f"{measure_name(measure)}, with alike features side by side. The features of a dark block "
        "share their importance and trade places from run to run, so read them as one finding."
    )
    return Plot("Correlation among the top features", caption, panels)


def _neighbours_together(r2: np.ndarray) -> list[int]:
    """From the best feature, step each time to the most alike of those that are left."""
    order, left = [0], list(range(1, len(r2)))
    while left:
        order.append(left.pop(int(r2[order[-1], left].argmax())))
    return order


def _panel(r2: np.ndarray, labels: list[str]) -> Panel:
    x = Axis("The same features, by number", (0.5, len(labels) + 0.5), whole=True)
    y = Axis(rows=[f"{label} · {number}" for number, label in enumerate(labels, 1)])
    panel = Panel("", x, y, width=LARGE, height=min(max(300 / len(labels), 13.5), 36))
    shades = np.where(np.isnan(r2), len(_SHADES) - 1, np.digitize(r2, [0.2, 0.4, 0.6, 0.8]))
    for shade, style in enumerate(_SHADES):
        down, across = np.nonzero(shades == shade)
        corners = 0.46 * np.array([[-1, 1, 1, -1], [-1, -1, 1, 1]])
        panel.draw(1 + across[:, None] + corners[0], down[:, None] + corners[1], style)
    return panel
