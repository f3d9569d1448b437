"""One column of the data against the label, in the plot that suits the two."""

from collections.abc import Sequence

import numpy as np

from vimstab.datasets.outcome import Outcome, Survival
from vimstab.report.charts.model import BLUE, COLOURS, INK, Axis, Panel, Style
from vimstab.report.display import number

#: A column with no more distinct values than this is drawn as categories, as genotypes are.
_FEW_VALUES = 4
_MOST_LEVELS = 6
_MOST_CLASSES = 12
_MOST_POINTS = 400
_GOLDEN = 0.6180339887


def against_label(
    title: str, cells: np.ndarray, levels: Sequence[str], outcome: Outcome, label: str
) -> Panel:
    """`cells` are numbers or positions in `levels`, and NaN where missing."""
    known = np.flatnonzero(~np.isnan(cells))
    missing = f" ({len(cells) - len(known):,} missing)" if len(known) < len(cells) else ""
    cells, outcome = cells[known], outcome.take(known)
    distinct = np.unique(cells)
    if not levels and len(distinct) <= _FEW_VALUES:
        cells, levels = np.searchsorted(distinct, cells), [number(value) for value in distinct]
    if isinstance(outcome, Survival):
        groups = _commonest(cells, levels, _MOST_LEVELS) if levels else _halves(cells)
        return survival_curves(title, groups, outcome, label + missing)
    if outcome.classes:
        classes = _commonest(outcome.values, outcome.classes, _MOST_CLASSES)
        if levels:
            return _shares(title, classes, _commonest(cells, levels, _MOST_LEVELS), missing)
        return _strips(title, classes, cells, "Value" + missing)
    if levels:
        groups = _commonest(cells, levels, _MOST_CLASSES)
        return _strips(title, groups, outcome.values, label + missing)
    return scatter(title, cells, outcome.values, _value_axis(cells, "Value" + missing), Axis(label))


def _commonest(codes: np.ndarray, names: Sequence[str], most: int) -> dict[str, np.ndarray]:
    """A mask of the samples of each name, with the rarest as one if there are too many."""
    counts = np.bincount(codes.astype(np.int64), minlength=len(names))
    by_count = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    shown = np.sort(by_count if len(by_count) <= most else by_count[: most - 1])
    masks = {names[code]: codes == code for code in shown}
    if len(shown) < len(by_count):
        masks[f"{len(by_count) - len(shown):,} others"] = ~np.isin(codes, shown)
    return masks


def _halves(cells: np.ndarray) -> dict[str, np.ndarray]:
    if not len(cells):
        return {}
    median = np.median(cells)
    high = cells > median if median < cells.max() else cells == median
    return {"Lower": ~high, "Higher": high}


def _sized(groups: dict[str, np.ndarray]) -> list[str]:
    return [f"{name} ({mask.sum():,})" for name, mask in groups.items()]


def _value_axis(cells: np.ndarray, title: str) -> Axis:
    """Logarithmic for counts and abundances, whose few large values would flatten the rest."""
    positive = cells[cells > 0]
    if len(positive) < 2 or cells.min() < 0 or positive.max() < 20 * np.quantile(positive, 0.25):
        return Axis(title)
    zero_at = float(positive.min()) / 3 if len(positive) < len(cells) else None
    return Axis(f"{title}, log scale", log=True, zero_at=zero_at)


def _thinned(values: np.ndarray, most: int) -> np.ndarray:
    """The positions of evenly spaced quantiles, the extremes among them, in the samples' order."""
    steps = np.linspace(0, len(values) - 1, min(len(values), most)).round().astype(np.int64)
    return np.sort(np.argsort(values, kind="stable")[steps])


def _strips(title: str, groups: dict[str, np.ndarray], values: np.ndarray, name: str) -> Panel:
    height = min(44, max(150 / max(len(groups), 1), 18))
    panel = Panel(title, _value_axis(values, name), Axis(rows=_sized(groups)), height=height)
    for row, mask in enumerate(groups.values()):
        own, colour = values[mask], COLOURS[row % len(COLOURS)]
        low, median, high = np.quantile(own, [0.25, 0.5, 0.75])
        shown = own[_thinned(own, _MOST_POINTS // len(groups))]
        # Spread without random numbers, so that a report is the same bytes every time.
        spread = 0.6 * (np.arange(len(shown)) * _GOLDEN % 1 - 0.5)
        panel.bar(row, low, high, Style(colour, opacity=0.18), 0.8)
        panel.draw(shown, row + spread, Style(colour, marker="circle", radius=2, opacity=0.65))
        panel.draw(median, [row - 0.4, row + 0.4], Style(INK, width=2))
    return panel


def _shares(
    title: str, classes: dict[str, np.ndarray], levels: dict[str, np.ndarray], missing: str
) -> Panel:
    x = Axis(f"Share of samples{missing}", (0, 1), percent=True)
    height = min(36, max(150 / max(len(classes), 1), 18))
    panel = Panel(title, x, Axis(rows=_sized(classes)), height=height, own_legend=True)
    for row, in_class in enumerate(classes.values()):
        start = 0.0
        for colour, (level, mask) in zip(COLOURS, levels.items(), strict=False):
            share = float(mask[in_class].mean())
            panel.bar(row, start, start + share, Style(colour, level, opacity=0.85), 0.72)
            start += share
    return panel


def scatter(title: str, x: np.ndarray, y: np.ndarray, x_axis: Axis, y_axis: Axis) -> Panel:
    panel = Panel(title, x_axis, y_axis, height=130)
    shown = _thinned(x, _MOST_POINTS)
    panel.draw(x[shown], y[shown], Style(BLUE, marker="circle", radius=2.2, opacity=0.55))
    return panel


def kaplan_meier(times: np.ndarray, events: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct time, and the estimated share that is still free of the event after it."""
    distinct, at, leaving = np.unique(times, return_inverse=True, return_counts=True)
    at_risk = np.cumsum(leaving[::-1])[::-1]
    return distinct, np.cumprod(1 - np.bincount(at, events) / at_risk)


def survival_curves(
    title: str, groups: dict[str, np.ndarray], outcome: Survival, label: str
) -> Panel:
    y = Axis("Share without the event", (0, 1), percent=True)
    panel = Panel(title, Axis(label), y, height=130, own_legend=True)
    for at, (name, mask) in enumerate(zip(_sized(groups), groups.values(), strict=True)):
        times, events = outcome.values[mask], outcome.events[mask]
        steps, free = kaplan_meier(times, events)
        shown = _thinned(steps, _MOST_POINTS)
        across, down = np.repeat([0, *steps[shown]], 2)[1:], np.repeat([1, *free[shown]], 2)[:-1]
        panel.draw(across, down, Style(COLOURS[at], name, 1.8, dashed=at % 2 == 1))
        censored = times[~events][_thinned(times[~events], _MOST_POINTS // 4)]
        ticks = Style(COLOURS[at], marker="tick", radius=2.5, opacity=0.6)
        panel.draw(censored, free[np.searchsorted(steps, censored)], ticks)
    return panel


def how_to_read(outcome_task: str) -> str:
    return {
        "classification": "Each point is a sample, the box holds the middle half of a class, and "
        "the dark line is its median. Categories are shown as shares of each class.",
        "regression": "Each point is a sample. For categories, the box holds the middle half of "
        "the labels and the dark line is their median.",
        "survival": "Kaplan-Meier curves give the share still free of the event over time, for "
        "samples above and below the median, or in each category. A tick is a sample whose "
        "follow-up ended without the event.",
    }[outcome_task]
