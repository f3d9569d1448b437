"""A Parquet file, with the names of its columns as a first row. Its numbers never become text."""

from pathlib import Path

import numpy as np
import polars as pl
import polars.selectors as cs

from vimstab.datasets.encoding import block_slices
from vimstab.datasets.reading.columns.cell_text import number_text, tidy
from vimstab.datasets.reading.columns.cells import CellMatrix, Cells
from vimstab.datasets.reading.columns.frames import as_frame, as_texts, frame_cells
from vimstab.datasets.reading.columns.numbers import NumberStyle
from vimstab.datasets.reading.formats.format import Format
from vimstab.datasets.reading.formats.unpacking import refusing_damage
from vimstab.datasets.reading.limits import check_shape
from vimstab.datasets.reading.options import ReadLimits
from vimstab.datasets.reading.raw_table import GAP, RawTable
from vimstab.errors import InputError
from vimstab.wording import quoted


class ParquetTable(RawTable):
    is_text = False

    def __init__(self, path: Path, limits: ReadLimits) -> None:
        with refusing_damage("Parquet file", pl.exceptions.PolarsError):
            self._frame = _load(path, limits)
        header = GAP.join(name.replace(GAP, " ") for name in self._frame.columns)
        super().__init__([(0, header)], limits, {"format": "parquet"})
        self.line_numbers = np.arange(self._frame.height + 1)
        self.widths = np.full(len(self.line_numbers), self.width)
        self.categorical = as_frame(self._frame).categorical

    def row(self, row: int) -> list[str]:
        return super().row(0) if row == 0 else _spell(list(self._frame.row(row - 1)))

    def column(self, column: int, rows: np.ndarray) -> list[str]:
        series = self._frame.to_series(column)
        texts = [tidy(series.name), *_spell(series.to_list())]
        return [texts[row] for row in rows.tolist()]

    def sample(self, rows: np.ndarray, columns: np.ndarray) -> pl.Series:
        return pl.Series(dtype=pl.String)

    def cells(
        self, rows: np.ndarray, columns: np.ndarray, style: NumberStyle, transposed: bool
    ) -> Cells:
        cells = frame_cells(as_frame(self._frame[:, columns.tolist()]), rows - 1, style)
        if not transposed:
            return cells
        matrix = CellMatrix(len(rows), len(columns))
        for part in block_slices(len(columns), len(rows)):
            matrix.put(slice(None), part, cells.block(np.arange(part.start, part.stop)).T)
        return Cells(matrix.block, cells.words, len(columns))


def _load(path: Path, limits: ReadLimits) -> pl.DataFrame:
    scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    schema = scan.collect_schema()
    check_shape(scan.select(pl.len()).collect().item() + 1, len(schema), limits)
    for name, dtype in schema.items():
        if dtype.is_nested():
            raise InputError(
                f"The column {quoted(name)} holds lists or records, not single values."
            )
    # By way of its shortest spelling, a float32 becomes the number that a CSV of it would hold.
    frame = scan.with_columns(cs.by_dtype(pl.Float32).cast(pl.String).cast(pl.Float64)).collect()
    # As text, infinity is met with the same error and options as in any other format.
    return pl.DataFrame(
        [
            series.cast(pl.String)
            if series.dtype == pl.Float64 and np.isinf(series.to_numpy()).any()
            else series
            for series in frame.get_columns()
        ]
    )


def _spell(cells: list[object]) -> list[str]:
    spelt = [number_text(cell) if isinstance(cell, float) else cell for cell in cells]
    return [tidy(text) for text in as_texts(np.fromiter(spelt, object))]


FORMAT = Format(
    "Parquet",
    lambda source: source.start.startswith(b"PAR1\x15"),
    lambda source: ParquetTable(source.path, source.limits),
)
