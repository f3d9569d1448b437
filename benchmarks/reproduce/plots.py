"""The reproduction's plots. Each paints one figure."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vimstab.report.charts.model import BLUE, GREY, INK, ORANGE

from . import canvas
from .experiments import Json
from .findings import (
    MEASURES,
    Findings,
    contrast,
    curve,
    features,
    intrinsic,
    is_wide,
    truth,
    width,
)


def _style(study: Json) -> Json:
    if is_wide(study):
        return {"color": ORANGE, "marker": "s", "label": "more features than samples"}
    return {"color": BLUE, "marker": "o", "label": "fewer features than samples"}


def _by_measure(figure: Figure, x_label: str) -> list[tuple[str, Axes]]:
    plots = list(zip(MEASURES, canvas.panels(figure, 2, height=2.6), strict=True))
    for measure, plot in plots:
        plot.set(title=measure.upper(), xlabel=x_label, ylabel="Kuncheva index", ylim=(0, 1.03))
    return plots


def ntree(findings: Findings, figure: Figure) -> None:
    for measure, plot in _by_measure(figure, "trees"):
        for study in findings.wang("ntree-sweep").values():
            means = curve(study, "ntree", measure)
            plot.plot(means.keys(), means.values(), lw=0.8, ms=2.5, **_style(study))
        canvas.log_axis(plot.xaxis, 50, 50_000)
    canvas.legend(figure)


def mtry(findings: Findings, figure: Figure) -> None:
    for measure, plot in _by_measure(figure, "mtry as a share of its default"):
        for study in findings.wang("mtry-sweep").values():
            means = curve(study, "mtry", measure)
            shares = np.array(list(means)) / study["spec"]["forest"]["mtry"]
            plot.plot(shares, means.values(), lw=0.8, ms=2.5, **_style(study))
    canvas.legend(figure)


def shape(findings: Findings, figure: Figure) -> None:
    studies = findings.wang("intrinsic").values()
    for measure, plot in _by_measure(figure, "features / samples"):
        for study in studies:
            plot.plot(width(study), intrinsic(study, measure), ls="", **_style(study))
        plot.autoscale(axis="y")
        canvas.log_axis(plot.xaxis, min(map(width, studies)), max(map(width, studies)))
    canvas.legend(figure)


def sources(findings: Findings, figure: Figure) -> None:
    designs = {"data-perturbation": "folds", "ntree-sweep": "ntree", "mtry-sweep": "mtry"}
    plots = canvas.named_panels(figure, len(designs), list(findings.wang("intrinsic")), pitch=0.24)
    for (design, source), plot in zip(designs.items(), plots, strict=True):
        boxes = [contrast(study, "mda")["boxes"] for study in findings.wang(design).values()]
        for side, (label, colour) in enumerate(
            [("between runs (upper)", BLUE), ("between settings (lower)", ORANGE)]
        ):
            plot.bxp(
                [_box_numbers(pair[side]) for pair in boxes],
                np.arange(len(boxes)) + 0.42 * side - 0.21,
                widths=0.36,
                orientation="horizontal",
                patch_artist=True,
                shownotches=True,
                showcaps=False,
                showfliers=False,
                manage_ticks=False,
                boxprops={"facecolor": colour, "edgecolor": colour, "lw": 0.6},
                whiskerprops={"color": colour, "lw": 0.8},
                medianprops={"color": INK, "lw": 0.6},
                label=label,
            )
        plot.set(title=source, xlabel="Kuncheva index of MDA", xlim=(-0.03, 1.03))
    canvas.legend(figure)


def _box_numbers(box: Json) -> Json:
    names = {
        "whislo": "whisker_low",
        "q1": "q1",
        "med": "median",
        "q3": "q3",
        "whishi": "whisker_high",
    }
    low, high = box["notch"]
    return {theirs: box[ours] for theirs, ours in names.items()} | {"cilo": low, "cihi": high}


def frequencies(findings: Findings, figure: Figure) -> None:
    plots = iter(canvas.panels(figure, 4, columns=2, height=2))
    for measure in reversed(MEASURES):
        for kind in "equal", "varied":
            plot, table = (
                next(plots),
                features(findings.subsample(f"binary-{kind}-frequencies"), measure),
            )
            plot.vlines(
                table["rank"], table["rank_min"], table["rank_max"], GREY, lw=1, label="range"
            )
            plot.plot(table["rank"], table["rank_median"], "o", color=BLUE, ms=3, label="median")
            title = f"{measure.upper()}, {kind} frequencies"
            plot.set(title=title, xlabel="rank on all samples", ylabel="rank in subsamples")
    canvas.legend(figure)


def linkage(findings: Findings, figure: Figure) -> None:
    plots = canvas.panels(figure, 2, height=3.4, below=0.35, left=0.4, right=0.8)
    for plot, around in zip(plots, findings.linkage, strict=True):
        image = plot.imshow(np.array(around["r2"], float), cmap="Greys", vmin=0, vmax=1)
        alone = around["feature"] == truth(findings.subsample("snp-null"))["isolated"]
        at = [around["features"].index(around["feature"])]
        plot.set_title(f"Around the {'isolated' if alone else 'causal'} SNP")
        plot.set_xticks(at, [around["feature"]])
        plot.set_yticks(at, [""])
    figure.colorbar(image, cax=plot.inset_axes((1.04, 0, 0.04, 1)), label="r²")


PLOTS = [ntree, mtry, shape, sources, frequencies, linkage]
