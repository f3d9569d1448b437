"""Which of a result's many rows and features a reader is shown first."""

import re
from collections.abc import Iterable
from typing import Any

import polars as pl

from vimstab.report.display import listing, setting_phrase, source_phrase
from vimstab.report.study import FinishedStudy, Json

#: The indices that look at every depth of the top list, the most telling first.
DEPTH_INDICES = ("kuncheva", "jaccard", "spearman", "mard")


def measures(study: FinishedStudy) -> list[str]:
    """The measures that rank features, the recommended one first."""
    if "measure" not in study.features.columns:
        return []
    present = study.features["measure"].unique(maintain_order=True).to_list()
    chosen = study.result.get("verdict") or study.result.get("convergence") or {}
    return sorted(present, key=lambda measure: measure != chosen.get("measure"))


def ranking(study: FinishedStudy, measure: str) -> pl.DataFrame:
    return study.features.filter(pl.col("measure") == measure)


def leading_features(study: FinishedStudy) -> list[str]:
    """The best by the first measure, then the few that only another measure puts on top."""
    first, *others = measures(study)
    names = ranking(study, first)["feature"].head(15).to_list()
    for measure in others:
        names += ranking(study, measure)["feature"].head(3).to_list()
    return distinct(names)


def rows_of(study: FinishedStudy, measure: str, names: list[str]) -> pl.DataFrame:
    wanted = pl.DataFrame({"feature": names})
    return wanted.join(ranking(study, measure), on="feature", how="left", maintain_order="left")


def where(rows: Iterable[Json], **wanted: Any) -> list[Json]:
    return [row for row in rows if all(row.get(key) == value for key, value in wanted.items())]


def distinct(values: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(values))


def overall_rows(study: FinishedStudy) -> list[Json]:
    """For each source, measure and index, the one row that stands for the whole study.

    That is the average over settings where there is one, and else the last setting's.
    """
    chosen: dict[tuple[str, str, str], Json] = {}
    for row in study.result.get("stability", []):
        key = row["source"], row["measure"], row["index"]
        if row["index"] in DEPTH_INDICES and (key not in chosen or chosen[key]["setting"]):
            chosen[key] = row
    return list(chosen.values())


def frequency_columns(study: FinishedStudy) -> dict[int, str]:
    """The columns of top-k frequencies, by k."""
    matches = (re.fullmatch(r"top_(\d+)_frequency", name) for name in study.features.columns)
    return {int(match[1]): match[0] for match in matches if match}


def ranked_in(study: FinishedStudy) -> str:
    """What the features table's spread of ranks is taken over."""
    subsampled = where(study.result.get("stability", []), source="reference")
    return "subsamples" if subsampled else "forests"


def compared(study: FinishedStudy, row: Json) -> str:
    """What one of the overall rows compares, and at which setting."""
    if row["setting"]:
        return f"{source_phrase(row['source'])} ({setting_phrase(row['setting'])})"
    parts = where(study.result["stability"], source=row["source"], index=row["index"])
    varied = distinct(name for part in parts for name in part["setting"])
    over = f" (mean over each {listing(varied)})" if varied else ""
    return source_phrase(row["source"]) + over


def between_runs(study: FinishedStudy, parameter: str) -> list[Json]:
    """The intrinsic rows at each value of a parameter, which becomes a field of the row."""
    rows = where(study.result.get("stability", []), source="intrinsic")
    return along([row | row["setting"] for row in rows], parameter)


def along(rows: list[Json], parameter: str) -> list[Json]:
    known = (row for row in rows if parameter in row and row["mean"] is not None)
    return sorted((r for r in known if r["index"] in DEPTH_INDICES), key=lambda r: r[parameter])


def is_spurious(study: FinishedStudy) -> pl.Expr:
    """A verdict clears a feature that its own measure finds significant, and so do we."""
    flagged = pl.col("flags").list.contains("stable_but_spurious")
    if not (verdict := study.result.get("verdict")):
        return flagged
    condemned = pl.Series([one["feature"] for one in verdict["spurious"]], dtype=pl.String)
    return flagged & pl.col("feature").is_in(condemned.implode())
