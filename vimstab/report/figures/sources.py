"""Where a ranking's instability comes from."""

from typing import TYPE_CHECKING

from vimstab.report.display import percent, source_phrase, term
from vimstab.report.figures import canvas
from vimstab.report.figures.canvas import BLUE, GREEN, INK, ORANGE, PURPLE, SKY, Plot
from vimstab.report.selection import depth_indices, distinct, overall_rows
from vimstab.report.study import FinishedStudy
from vimstab.studies.kinds.sources import SourcesResult
from vimstab.studies.result import StabilityRow

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FILLS = ((SKY, ""), (ORANGE, "/////"), (GREEN, "||||"), (PURPLE, "xxxx"))


def notched_boxes(study: FinishedStudy) -> Plot | None:
    """After Wang 2016, Figs. 4 to 9."""
    rows = [row for row in overall_rows(study) if row.box]
    sources = distinct(row.source for row in rows)
    if len(sources) < 2:
        return None
    shown = distinct(row.measure for row in rows)

    def paint(figure: "Figure") -> None:
        indices = depth_indices(row.index for row in rows)
        plots = canvas.panels(figure, len(indices), columns=2, height=1.8, left=0.5, below=0.4)
        slot = 0.8 / len(sources)
        for plot, index in zip(plots, indices, strict=True):
            for number, source in enumerate(sources):
                group = [row for row in rows if (row.index, row.source) == (index, source)]
                label = source_phrase(source).removeprefix("between ").capitalize()
                shift = (number - (len(sources) - 1) / 2) * slot
                places = [shown.index(row.measure) + shift for row in group]
                _boxes(plot, group, places, 0.75 * slot, number, label)
            labels = [term(m).replace(" ", "\n" if len(shown) > 4 else " ", 1) for m in shown]
            plot.set_xticks(range(len(shown)), labels)
            plot.set(title=term(index), xlim=(-0.5, len(shown) - 0.5))
            plot.grid(axis="y")
            plot.locator_params(axis="y", nbins=5)
        canvas.legend(figure)

    caption = (
        "Agreement between pairs of rankings, by what differs between the two. Higher is steadier, "
        "except for MARD. Boxes span the quartiles and whiskers reach 1.5 times that range. Pairs "
        "share forests, so the notches about the medians do not test a difference."
    )
    if "null" in sources:
        caption += " Rankings that agree although the labels are shuffled show a measure's bias."
    return Plot("Sources of instability side by side", caption, paint)


def _boxes(
    plot: "Axes",
    rows: list[StabilityRow],
    places: list[float],
    width: float,
    number: int,
    label: str,
) -> None:
    """All of one source's boxes as three collections: Matplotlib's bxp makes six artists a box."""
    from matplotlib.collections import PolyCollection

    boxes = [row.box for row in rows if row.box]
    outlines = []
    for x, box in zip(places, boxes, strict=True):
        # With few pairs a notch is taller than its box, and would fold the outline over.
        low, high = max(box.notch[0], box.q1), min(box.notch[1], box.q3)
        side = [(2, box.q1), (2, low), (1, box.median), (2, high), (2, box.q3)]
        both = side + [(-reach, y) for reach, y in reversed(side)]
        outlines.append([(x + reach * width / 4, y) for reach, y in both])
    ends = [box.whisker_low for box in boxes], [box.whisker_high for box in boxes]
    plot.vlines(places, *ends, INK, lw=0.7, zorder=1.6)
    colour, hatch = _FILLS[number % len(_FILLS)]
    plot.add_collection(
        PolyCollection(
            outlines,
            facecolor=colour,
            edgecolor=INK,
            hatch=hatch,
            hatchcolor="white",
            lw=0.6,
            label=label,
            zorder=2,
        )
    )
    starts, stops = ([x + sign * width / 4 for x in places] for sign in (-1, 1))
    plot.hlines([box.median for box in boxes], starts, stops, INK, lw=1.3, zorder=3)


def variance_shares(study: FinishedStudy) -> Plot | None:
    if not isinstance(study.result, SourcesResult):
        return None
    rows = [row for row in study.result.variance_shares if row.share is not None]
    if not rows:
        return None

    def paint(figure: "Figure") -> None:
        shown, sources = distinct(r.measure for r in rows), distinct(r.source for r in rows)
        plots = canvas.named_panels(
            figure, len(shown), [term(s) for s in sources], pitch=0.36, strip=0
        )
        for plot, measure in zip(plots, shown, strict=True):
            for row in (row for row in rows if row.measure == measure):
                at, share = sources.index(row.source), row.share or 0
                low, high = row.ci or (share, share)
                plot.barh(at, 100 * share, 0.55, color=SKY, edgecolor=BLUE, lw=0.6)
                plot.hlines(at, 100 * low, 100 * high, INK, lw=1.2)
                plot.text(100 * min(high, 1) + 3, at, percent(share), va="center", size=8.5)
            plot.set(title=term(measure), xlabel="Share of variance (%)", xlim=(0, 120))
            plot.set_xticks(range(0, 101, 25))

    caption = (
        "The variance of the scores between runs, split among a forest's three random steps: "
        "drawing each tree's samples, drawing candidates at each node, and permuting a feature to "
        "score it. Lines are 95% intervals."
    )
    return Plot("What makes runs differ", caption, paint)
