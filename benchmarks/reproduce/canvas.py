"""The look of the reproduction's plots, and where Matplotlib is set up and run."""

import io
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from vimstab.report.charts.model import GREY, INK, PALE
from vimstab.report.display import shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_STRIPE = "#f4f6f9"

WIDTH = 9.5
_COLUMNS = 3
_PNG_DPI = 200
_ROW_LABEL: dict[str, Any] = {"size": 8.5, "ha": "right", "va": "center"}
_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    # A fixed place saves measuring every tick label to find one.
    "axes.titley": 1.0,
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    "grid.color": PALE,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    "lines.markersize": 4.5,
    "text.color": INK,
    # Users' names may hold dollar signs.
    "text.parse_math": False,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "xtick.labelsize": 8,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
    "ytick.labelsize": 8,
}


def render(paint: Callable[[Figure], None]) -> bytes:
    """As a PNG."""
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(_STYLE, after_reset=True):
        figure, image = Figure(), io.BytesIO()
        paint(figure)
        figure.savefig(image, format="png", dpi=_PNG_DPI)
    return image.getvalue()


def panels(
    figure: Figure,
    count: int,
    *,
    height: float = 2.2,
    columns: int = _COLUMNS,
    left: float = 0.7,
    gap: float = 0.65,
    below: float = 0.55,
    right: float = 0.2,
    strip: float = 0.35,
) -> list[Axes]:
    """A grid of plots with margins in inches, under a strip for the legend.

    Matplotlib's own layout engines draw everything twice to measure it.
    """
    columns = min(count, columns)
    rows = -(-count // columns)
    title = 0.3
    total = strip + rows * (title + height + below)
    width = (WIDTH - left - right - gap * (columns - 1)) / columns
    figure.set_size_inches(WIDTH, total)
    plots = []
    for row, column in (divmod(at, columns) for at in range(count)):
        x = left + column * (width + gap)
        y = below + (rows - 1 - row) * (title + height + below)
        plots.append(figure.add_axes((x / WIDTH, y / total, width / WIDTH, height / total)))
    return plots


def legend(figure: Figure) -> None:
    """One legend above all the plots, each label once."""
    handles: dict[str, Any] = {}
    for plot in figure.axes:
        for handle, label in zip(*plot.get_legend_handles_labels(), strict=True):
            handles.setdefault(label, handle)
    figure.legend(
        handles.values(),
        list(handles),
        loc="upper center",
        ncols=len(handles) or 1,
        borderaxespad=0.2,
    )


def log_axis(axis: Any, low: float, high: float, narrow: bool = False) -> None:
    """Plain numbers on a logarithmic axis, whose default labels are set as mathematics."""
    from matplotlib.ticker import NullLocator

    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    for steps in ((1, 2, 3, 5), (1, 2, 5), (1, 3), (1,)):
        ticks = [s * 10.0**e for e in range(-6, 8) for s in steps if low <= s * 10.0**e <= high]
        if len(ticks) <= (4 if narrow else 6):
            break
    labels = [f"{t / 1000:,g}k" if narrow and t >= 1000 else f"{t:,.7g}" for t in ticks]
    axis.set_ticks(ticks, labels)
    axis.set_minor_locator(NullLocator())


def named_panels(
    figure: Figure, count: int, names: Sequence[str], pitch: float = 0.19, **margins: Any
) -> list[Axes]:
    """Plots side by side with a row for each name, the first at the top."""
    labels = axis_names(names)
    plots = panels(
        figure,
        count,
        height=pitch * (len(names) + 0.2),
        left=text_inches(labels) + 0.2,
        gap=0.3,
        **margins,
    )
    for at, plot in enumerate(plots):
        plot.set_ylim(len(names) - 0.4, -0.6)
        plot.set_yticks([])
        plot.spines["left"].set_visible(False)
        across = plot.get_yaxis_transform()
        plot.hlines(
            range(0, len(names), 2), 0, 1, _STRIPE, lw=72 * pitch, transform=across, zorder=0
        )
        if at % _COLUMNS == 0:
            row_labels(plot, labels)
    return plots


def row_labels(plot: Axes, labels: Sequence[str], inset: float = 0.025) -> None:
    """Plain text beside the plot: a tick with a label takes five times as long to draw."""
    for row, label in enumerate(labels):
        plot.text(-inset, row, label, transform=plot.get_yaxis_transform(), **_ROW_LABEL)


def axis_names(names: Sequence[str]) -> list[str]:
    """Shortened, but by less where that would make two of them the same."""
    for longest in (32, 48):
        labels = [shorten(name, longest) for name in names]
        if len(set(labels)) == len(labels):
            break
    return labels


def text_inches(labels: Sequence[str]) -> float:
    """The width of the longest label, within what leaves the plots their room."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(size=_ROW_LABEL["size"])
    widths = (text_to_path.get_text_width_height_descent(label, font, False)[0] for label in labels)
    return min(max(widths) / 72, WIDTH / 2)
