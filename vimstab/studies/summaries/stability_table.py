"""A result's stability rows, with the pairs behind them and the contrasts between them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from vimstab.agreement.indices import RANGES, Rankings
from vimstab.agreement.jackknife import average_pairs, jackknife_interval, leave_one_out
from vimstab.agreement.pairing import Pairing
from vimstab.datasets.encoding import block_slices
from vimstab.errors import Notice
from vimstab.pauses import with_pauses
from vimstab.studies.plan import Setting
from vimstab.studies.result import Box, Contrast, StabilityRow, setting_text

# A difference this small is rounding, even where the interval has no width.
_ROUNDING = 1e-12


class Ranked(NamedTuple):
    measure: str
    rankings: Rankings


class Compared(NamedTuple):
    """One source's rows for one measure, and the comparisons that each row averages."""

    rows: list[StabilityRow]
    comparisons: list[np.ndarray]
    pairing: Pairing


class StabilityTable:
    """For each measure, `rank` its score matrix and then `add` each source of instability."""

    def __init__(self, top_k: int, select_k: Sequence[int]) -> None:
        self.rows: list[StabilityRow] = []
        self.contrasts: list[Contrast] = []
        self.warnings: list[Notice] = []
        self._top_k, self._select_k = top_k, select_k
        self._names: list[tuple[str, str, str, str]] = []
        self._labels: list[np.ndarray] = []
        self._values: list[np.ndarray] = []

    def rank(self, measure: str, matrix: np.ndarray) -> Ranked:
        rankings = Rankings(matrix, self._top_k, self._select_k)
        tied = int(rankings.all_tied.sum())
        if rankings.n_features == 1:
            message = "One feature makes no ranking, so the stability indices are undefined."
            self.warnings = [Notice("one_feature", message)]
        elif tied:
            message = (
                f"Every feature has the same {measure} score in {tied} of {len(matrix)} rankings. "
                "Those rank nothing, and count as agreeing only by chance."
            )
            self.warnings.append(Notice("all_scores_tied", message))
        return Ranked(measure, rankings)

    def add(
        self, source: str, setting: Setting, ranked: Ranked, pairing: Pairing, overlap: bool = False
    ) -> Compared:
        """Add a row for each index; with `overlap`, also the share of each top k in common."""
        compared = Compared([], [], pairing)
        for (index, k), comparisons in with_pauses(ranked.rankings.compare(pairing).items()):
            if overlap or index != "overlap":
                held = setting if k is None else {**setting, "k": k}
                row = self.add_row(source, held, ranked.measure, index, comparisons, pairing)
                compared.rows.append(row)
                compared.comparisons.append(comparisons)
        return compared

    def add_row(
        self,
        source: str,
        setting: Setting,
        measure: str,
        index: str,
        comparisons: np.ndarray,
        pairing: Pairing,
    ) -> StabilityRow:
        found = average_pairs(comparisons, pairing, RANGES[index])
        row = StabilityRow(
            source=source,
            setting=setting,
            measure=measure,
            index=index,
            mean=found.mean,
            variance=found.variance,
            ci=found.ci,
            n_pairs=found.n_pairs,
            box=notched_box(found.values),
        )
        self.rows.append(row)
        self._names.append((source, setting_text(setting), measure, index))
        self._labels.append(pairing.labels)
        self._values.append(found.values)
        return row

    def contrast(self, first: Compared, second: Compared) -> None:
        """Set two sources side by side. Their pairings must leave out the same units."""
        seconds = {
            row.index: (row, comparisons)
            for row, comparisons in zip(second.rows, second.comparisons, strict=True)
        }
        for a, comparisons_a in zip(first.rows, first.comparisons, strict=True):
            if "k" in a.setting:
                continue
            b, comparisons_b = seconds[a.index]
            difference = ci = None
            if a.mean is not None and b.mean is not None:
                difference = a.mean - b.mean
                left_out = leave_one_out(comparisons_a, first.pairing)
                left_out -= leave_one_out(comparisons_b, second.pairing)
                ci = jackknife_interval(difference, left_out)
            self.contrasts.append(
                Contrast(
                    measure=a.measure,
                    index=a.index,
                    sources=(a.source, b.source),
                    means=(a.mean, b.mean),
                    boxes=(a.box, b.box),
                    difference=difference,
                    ci=ci,
                    differ=None if ci is None else ci[0] > _ROUNDING or ci[1] < -_ROUNDING,
                )
            )

    def pairs(self) -> pl.DataFrame:
        schema = dict.fromkeys(["source", "setting", "measure", "index"], pl.String)
        names = pl.DataFrame(self._names, schema, orient="row")
        counts, parts = [len(values) for values in self._values], []
        for rows in block_slices(len(names), max(counts)):
            owner = np.repeat(np.arange(rows.start, rows.stop), counts[rows])
            a, b = np.concatenate(self._labels[rows], axis=1)
            values = pl.Series(np.concatenate(self._values[rows]), nan_to_null=True)
            parts.append(names[owner].with_columns(a=a, b=b, value=values))
        return pl.concat(parts)


def notched_box(values: np.ndarray) -> Box | None:
    """The box of the values that are not NaN, as in Wang, Yang & Luo 2016."""
    rising = np.sort(values[~np.isnan(values)])
    if not len(rising):
        return None
    places = np.arange(len(rising))
    q1, median, q3 = np.interp(np.array([0.25, 0.5, 0.75]) * places[-1], places, rising).tolist()
    spread = q3 - q1
    within = rising[(rising >= q1 - 1.5 * spread) & (rising <= q3 + 1.5 * spread)]
    notch = 1.57 * spread / len(rising) ** 0.5
    return Box(
        whisker_low=within.min(initial=q1),
        q1=q1,
        median=median,
        q3=q3,
        whisker_high=within.max(initial=q3),
        notch=(median - notch, median + notch),
    )
