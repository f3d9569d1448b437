"""Correlation among the top features, which lets them stand in for one another."""

from typing import TYPE_CHECKING

import numpy as np

from vimstab.datasets.linkage import r_squared
from vimstab.report.display import measure_name
from vimstab.report.figures import canvas
from vimstab.report.figures.canvas import WIDTH, Plot
from vimstab.report.selection import measures, ranking
from vimstab.report.study import FinishedStudy

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_FEATURES = 25


def heat_map(study: FinishedStudy) -> Plot | None:
    """After Nicodemus 2011, Fig. 2."""
    load_dataset = study.load_dataset
    if load_dataset is None or study.features.is_empty():
        return None
    measure = measures(study)[0]
    names = ranking(study, measure)["feature"].head(_MOST_FEATURES).to_list()
    if len(names) < 2:
        return None

    def paint(figure: "Figure") -> None:
        dataset = load_dataset()
        positions = np.array([dataset.features.index(name) for name in names])
        r2 = r_squared(dataset, positions)
        order = _neighbours_together(np.nan_to_num(r2))
        _paint(figure, r2[np.ix_(order, order)], [names[at] for at in order])

    caption = (
        f"Squared correlation between the best {len(names)} features by {measure_name(measure)}, "
        "with alike features side by side and columns numbered as the rows are. The features of a "
        "dark block share their importance and trade places from run to run, so read them as one "
        "finding. Grey is undefined."
    )
    return Plot("Correlation among the top features", caption, paint)


def _neighbours_together(r2: np.ndarray) -> list[int]:
    """From the best feature, step each time to the most alike of those that are left."""
    order, left = [0], list(range(1, len(r2)))
    while left:
        order.append(left.pop(int(r2[order[-1], left].argmax())))
    return order


def _paint(figure: "Figure", r2: np.ndarray, names: list[str]) -> None:
    from matplotlib import colormaps

    labels = canvas.axis_names(names)
    side = min(0.17 * _MOST_FEATURES, 0.4 * len(names))
    margin = canvas.text_inches(labels) + 0.45
    left, height = max((WIDTH - side + margin - 0.8) / 2, margin), side + 0.45
    figure.set_size_inches(WIDTH, height)
    bottom, tall = 0.35 / height, side / height
    plot = figure.add_axes((left / WIDTH, bottom, side / WIDTH, tall))
    shades = colormaps["Blues"].with_extremes(bad="#b9bfc7")
    edges = np.arange(len(names) + 1) - 0.5
    mesh = plot.pcolormesh(edges, edges, r2, cmap=shades, vmin=0, vmax=1, ec="white", lw=0.4)
    plot.invert_yaxis()
    plot.set_axis_off()
    canvas.row_labels(plot, labels, inset=0.28 / side)
    away = 0.13 * len(names) / side
    for at in range(len(names)):
        for x, y in ((at, edges[-1] + away), (edges[0] - away, at)):
            plot.text(x, y, str(at + 1), size=7, color=canvas.GREY, ha="center", va="center")
    scale = figure.add_axes(((left + side + 0.2) / WIDTH, bottom, 0.13 / WIDTH, tall))
    figure.colorbar(mesh, cax=scale, ticks=[0, 0.5, 1]).outline.set_visible(False)
    scale.set_ylabel("r²", rotation=0, labelpad=10, va="center")
