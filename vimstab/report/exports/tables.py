"""A study's tables as CSV, in chunks, with every digit and with no cell a formula."""

import io
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from vimstab.forest import Measure
from vimstab.report.study import FinishedStudy, Json, ScoreBlock
from vimstab.studies.kinds.panel.result import PanelResult
from vimstab.studies.result import StabilityRow, setting_text

CHUNK_ROWS = 100_000
_STABILITY_COLUMNS = (
    *("source", "setting", "measure", "index", "mean", "variance", "ci_low", "ci_high", "n_pairs"),
    *("whisker_low", "q1", "median", "q3", "whisker_high", "notch_low", "notch_high"),
)

# What a spreadsheet would evaluate (also in full-width forms), unless it is just a number.
_FORMULA = r"^([\t\r]|\s*[=+\-@＝＋－＠])"
_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"


def features_csv(study: FinishedStudy) -> Iterator[bytes]:
    return _csv(_cells(part) for part in _parts(study.features))


def pairs_csv(study: FinishedStudy) -> Iterator[bytes]:
    return _csv(_cells(part) for part in _parts(study.pairs))


def stability_csv(study: FinishedStudy) -> Iterator[bytes]:
    rows = [_flat_stability(row) for row in study.result.stability]
    frame = pl.DataFrame(rows, schema=_STABILITY_COLUMNS, infer_schema_length=None)
    return _csv([_cells(frame)])


def scores_csv(study: FinishedStudy) -> Iterator[bytes]:
    measures = study.spec.measures if study.spec else []
    header = pl.DataFrame(schema=["setting", "run", "feature", *measures])
    return _csv(chain([header], _score_frames(study, measures)))


def predictions_csv(study: FinishedStudy) -> Iterator[bytes]:
    rows = study.result.panel.predictions if isinstance(study.result, PanelResult) else []
    flat = [
        row.model_dump(exclude={"votes"}, exclude_none=True)
        | {f"votes_{name}": share for name, share in (row.votes or {}).items()}
        for row in rows
    ]
    return _csv([_cells(pl.DataFrame(flat, infer_schema_length=None))])


Writer = Callable[[FinishedStudy], Iterator[bytes]]

#: Those that every kind has.
TABLES: dict[str, Writer] = {
    "features.csv": features_csv,
    "stability.csv": stability_csv,
    "pairs.csv": pairs_csv,
    "scores.csv": scores_csv,
}


def tables_of(kind: str) -> dict[str, Writer]:
    return TABLES | ({"predictions.csv": predictions_csv} if kind == "panel" else {})


def read_features_csv(path: Path) -> pl.DataFrame:
    """The table that `features_csv` wrote, with its names and flags as they were."""
    words = "feature", "display_name", "confounded_by", "flags"
    text = dict.fromkeys(words, pl.String)
    table = pl.read_csv(path, schema_overrides=text, infer_schema_length=None, glob=False)
    if "flags" in table.columns:
        table = table.with_columns(pl.col("flags").fill_null("").str.split(";"))
    bare = pl.col(pl.String).str.strip_prefix("'")
    return table.with_columns(pl.when(_is_formula(bare)).then(bare).otherwise(pl.col(pl.String)))


def _score_frames(study: FinishedStudy, measures: list[Measure]) -> Iterator[pl.DataFrame]:
    if study.load_dataset is None:
        return
    names = _cells(pl.DataFrame({"feature": study.load_dataset().features})).to_series()
    # Narrow data has thousands of short blocks, and a frame for each would cost more than its rows.
    batch: list[ScoreBlock] = []
    for block in study.score_blocks():
        batch.append(block)
        if len(batch) * len(names) >= CHUNK_ROWS:
            yield _score_frame(batch, names, measures)
            batch = []
    if batch:
        yield _score_frame(batch, names, measures)


def _score_frame(
    blocks: list[ScoreBlock], names: pl.Series, measures: list[Measure]
) -> pl.DataFrame:
    block_of_row, feature_of_row = np.divmod(np.arange(len(blocks) * len(names)), len(names))
    settings = [setting_text({**block.setting, "ntree": block.scores.n_trees}) for block in blocks]
    absent = np.full(len(names), np.nan)
    scores = {
        measure: np.concatenate(
            [b.scores.measure(measure) if measure in b.scores.outputs else absent for b in blocks]
        )
        for measure in measures
    }
    keys = {
        "setting": pl.Series(settings).gather(block_of_row),
        "run": pl.Series([block.run for block in blocks]).gather(block_of_row),
        "feature": names.gather(feature_of_row),
    }
    return pl.DataFrame(keys | scores, nan_to_null=True)


def _flat_stability(row: StabilityRow) -> Json:
    flat: Json = dict(row) | dict(row.box or {}) | {"setting": setting_text(row.setting)}
    flat["ci_low"], flat["ci_high"] = row.ci or (None, None)
    flat["notch_low"], flat["notch_high"] = row.box.notch if row.box else (None, None)
    return {column: flat.get(column) for column in _STABILITY_COLUMNS}


def _parts(frame: pl.DataFrame) -> Iterable[pl.DataFrame]:
    return frame.iter_slices(CHUNK_ROWS) if frame.height else [frame]


def _cells(frame: pl.DataFrame) -> pl.DataFrame:
    """One plain value a cell. Headers too may hold users' text, such as a class's name."""
    headers = pl.select(_defused(pl.lit(pl.Series(frame.columns, dtype=pl.String)))).to_series()
    return frame.select(
        _plain(pl.nth(at), dtype).alias(header)
        for at, (header, dtype) in enumerate(zip(headers, frame.dtypes, strict=True))
    )


def _plain(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype.is_float():
        return column.fill_nan(None)
    if isinstance(dtype, pl.List | pl.Array):
        joined = column.cast(pl.List(pl.String)).list.join(";")
        return _defused(joined.replace("", None))
    if isinstance(dtype, pl.String | pl.Categorical | pl.Enum):
        return _defused(column.cast(pl.String))
    return column


def _is_formula(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)


def _defused(text: pl.Expr) -> pl.Expr:
    return pl.when(_is_formula(text)).then("'" + text).otherwise(text)


def _csv(frames: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    for number, frame in enumerate(frames):
        chunk = io.BytesIO()
        frame.write_csv(chunk, include_header=number == 0)
        yield chunk.getvalue()
