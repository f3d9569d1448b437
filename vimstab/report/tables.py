"""A study's tables as CSV, in chunks, with every digit and with no cell a formula."""

import io
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import numpy as np
import polars as pl

from vimstab.report.study import FinishedStudy, Json, ScoreBlock

CHUNK_ROWS = 100_000

# What a spreadsheet would evaluate (also in full-width forms), unless it is just a number.
_FORMULA = r"^([\t\r]|\s*[=+\-@＝＋－＠])"
_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"


def features_csv(study: FinishedStudy) -> Iterator[bytes]:
    return _csv(_cells(part) for part in _parts(study.features))


def pairs_csv(study: FinishedStudy) -> Iterator[bytes]:
    return _csv(_cells(part) for part in _parts(study.pairs))


def stability_csv(study: FinishedStudy) -> Iterator[bytes]:
    rows = [_flat_stability(row) for row in study.result.get("stability", [])]
    empty = ("source", "setting", "measure", "index", "mean", "variance", "ci_low", "ci_high")
    frame = pl.DataFrame(rows, infer_schema_length=None) if rows else pl.DataFrame(schema=empty)
    return _csv([_cells(frame)])


def scores_csv(study: FinishedStudy) -> Iterator[bytes]:
    measures = list(study.spec.get("measures", ()))
    header = pl.DataFrame(schema=["setting", "run", "feature", *measures])
    return _csv(chain([header], _score_frames(study, measures)))


TABLES: dict[str, Callable[[FinishedStudy], Iterator[bytes]]] = {
    "features.csv": features_csv,
    "stability.csv": stability_csv,
    "pairs.csv": pairs_csv,
    "scores.csv": scores_csv,
}


def _score_frames(study: FinishedStudy, measures: list[str]) -> Iterator[pl.DataFrame]:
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


def _score_frame(blocks: list[ScoreBlock], names: pl.Series, measures: list[str]) -> pl.DataFrame:
    block_of_row, feature_of_row = np.divmod(np.arange(len(blocks) * len(names)), len(names))
    settings = [_json({**block.setting, "ntree": block.scores.n_trees}) for block in blocks]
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


def _flat_stability(row: Json) -> Json:
    flat: Json = {}
    for name, value in row.items():
        if name == "ci":
            flat["ci_low"], flat["ci_high"] = value or (None, None)
        else:
            flat[name] = _json(value) if isinstance(value, dict | list) else value
    return flat


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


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
    if isinstance(dtype, pl.Struct):
        return column.struct.json_encode()
    if isinstance(dtype, pl.List | pl.Array):
        joined = column.cast(pl.List(pl.String)).list.join(";")
        return _defused(joined.replace("", None))
    if isinstance(dtype, pl.String | pl.Categorical | pl.Enum):
        return _defused(column.cast(pl.String))
    return column


def _defused(text: pl.Expr) -> pl.Expr:
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return pl.when(is_formula).then("'" + text).otherwise(text)


def _csv(frames: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    for number, frame in enumerate(frames):
        chunk = io.BytesIO()
        frame.write_csv(chunk, include_header=number == 0)
        yield chunk.getvalue()
