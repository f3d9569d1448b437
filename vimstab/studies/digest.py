"""One hash over all that a study found, by which a rerun is known to have reproduced it."""

import hashlib
from collections.abc import Iterator

import polars as pl

from vimstab.pauses import with_pauses
from vimstab.studies.result import Summary

_ROWS_HASHED_AT_ONCE = 1 << 16


def digest(summary: Summary) -> str:
    sha256 = hashlib.sha256(summary.result.model_dump_json().encode())
    for table in (summary.features, summary.pairs):
        sha256.update(repr([table.height, *table.columns]).encode())
        for rows in with_pauses(table.iter_slices(_ROWS_HASHED_AT_ONCE)):
            for part in _as_bytes(rows):
                sha256.update(part)
    for readoff in with_pauses(summary.scores):
        sha256.update(readoff.scores.sums.to_bytes())
    return sha256.hexdigest()


def _as_bytes(rows: pl.DataFrame) -> Iterator[bytes | memoryview]:
    """Numbers go in as they are held, since writing them as text takes five times as long."""
    for column in rows:
        if column.dtype.is_numeric():
            yield column.cast(pl.Float64).to_numpy().data
        else:
            is_list = column.dtype == pl.List
            text = column.list.join("\2") if is_list else column.cast(pl.String)
            yield text.fill_null("\1").str.join("\0").cast(pl.Binary).item()
