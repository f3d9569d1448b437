"""A file's cells by row and column, before anything is known of what they mean."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from vimstab.datasets.reading.columns.cell_text import tidy
from vimstab.datasets.reading.columns.cells import CellMatrix, Cells, Vocabulary
from vimstab.datasets.reading.columns.numbers import NumberStyle, parse_cells
from vimstab.datasets.reading.limits import check_shape
from vimstab.datasets.reading.options import ReadLimits
from vimstab.datasets.reading.record import FileFacts
from vimstab.errors import InputError, TooLargeError
from vimstab.wording import quoted

#: Stands between the cells of a line, whatever the file used. It is ASCII's unit separator.
GAP = "\x1f"
BLANKS = GAP + " \t\u00a0\ufeff\x1a"
_BATCH_CELLS = 1 << 19
_SAMPLE_CELLS = 20_000
_SAMPLE_ROWS = 40
_MOST_WORDS = 2_000_000


class RawTable:
    """Each row is one string, split only when asked: a string a cell takes far more memory.

    Empty rows are left out; `line_numbers` has the others' places in the file.
    """

    #: False where the format leaves no room for titles, notes or ragged rows.
    is_text = True
    #: The columns whose type says that they are categories.
    categorical: Sequence[int] = ()

    def __init__(
        self, records: Iterable[tuple[int, str]], limits: ReadLimits, facts: FileFacts
    ) -> None:
        #: How the file was read, for the record.
        self.facts = facts
        self.lines: list[str] = []
        numbers: list[int] = []
        widths: list[int] = []
        self.width = most_rows = 0
        for number, line in records:
            if line[:1] in BLANKS and not line.strip(BLANKS):
                continue
            width = line.count(GAP) + 1
            if width > self.width or len(widths) >= most_rows:
                self.width = max(width, self.width)
                check_shape(len(widths) + 1, self.width, limits)
                most_rows = min(limits.max_rows, limits.max_cells // self.width)
            self.lines.append(line)
            numbers.append(number)
            widths.append(width)
        if not self.lines:
            raise InputError("The file is empty.")
        self.line_numbers, self.widths = np.array(numbers), np.array(widths)

    def __len__(self) -> int:
        return len(self.widths)

    def row(self, row: int) -> list[str]:
        """Always `width` cells."""
        line = self._padded(row)
        return list(map(str.strip if line.isascii() else tidy, line.split(GAP)))

    def column(self, column: int, rows: np.ndarray) -> list[str]:
        lines = self._padded_lines(rows)
        from_end = self.width - column
        if column < from_end:
            return [tidy(line.split(GAP, column + 1)[column]) for line in lines]
        return [tidy(line.rsplit(GAP, from_end)[-from_end]) for line in lines]

    def shift_right(self, row: int) -> None:
        self.lines[row] = GAP + self.lines[row]
        self.widths[row] += 1

    def set_row(self, row: int, cells: list[str]) -> None:
        self.lines[row], self.widths[row] = GAP.join(cells), len(cells)

    def sample(self, rows: np.ndarray, columns: np.ndarray) -> pl.Series:
        """Cells from all over the table, enough to tell how it writes numbers."""
        wanted = max(_SAMPLE_ROWS, _SAMPLE_CELLS // self.width)
        rows = rows[:: -(-len(rows) // min(wanted, max(4, _BATCH_CELLS // self.width)))]
        texts = self._texts(rows, columns)
        return texts.sample(_SAMPLE_CELLS, seed=0) if len(texts) > _SAMPLE_CELLS else texts

    def cells(
        self, rows: np.ndarray, columns: np.ndarray, style: NumberStyle, transposed: bool
    ) -> Cells:
        """Parse these cells. Features are `rows` if `transposed`, else `columns`."""
        shape = (len(rows), len(columns)) if transposed else (len(columns), len(rows))
        matrix, vocabulary = CellMatrix(*shape), Vocabulary()
        for part, texts in self._batches(rows, columns):
            batch = parse_cells(texts, style, vocabulary).reshape(-1, len(columns))
            if len(vocabulary) > _MOST_WORDS + 4 * shape[1]:
                raise TooLargeError(
                    f"The table holds over {_MOST_WORDS:,} different texts, such as "
                    f"{quoted(vocabulary.words[-1])}. Measurements must be plain numbers; check "
                    "`decimal`, and list columns of remarks in `ignore`.",
                    "decimal",
                )
            if transposed:
                matrix.put(part, slice(None), batch)
            else:
                matrix.put(slice(None), part, batch.T)
        return Cells(matrix.block, vocabulary.words, shape[1])

    def release(self) -> None:
        """Free the text once its cells are parsed, before the dataset takes its own memory."""
        self.lines = []

    def _padded(self, row: int) -> str:
        return self.lines[row] + GAP * int(self.width - self.widths[row])

    def _padded_lines(self, rows: np.ndarray) -> Iterator[str]:
        even = (self.widths[rows] == self.width).all()
        return map(self.lines.__getitem__ if even else self._padded, rows.tolist())

    def _batches(self, rows: np.ndarray, columns: np.ndarray) -> Iterator[tuple[slice, pl.Series]]:
        """A thread splits the next rows while the caller parses these."""
        step = max(_BATCH_CELLS // self.width, 1)
        with ThreadPoolExecutor(1) as splitter:
            coming = splitter.submit(self._texts, rows[:step], columns)
            for start in range(0, len(rows), step):
                texts = coming.result()
                if len(following := rows[start + step : start + 2 * step]):
                    coming = splitter.submit(self._texts, following, columns)
                yield slice(start, start + step), texts

    def _texts(self, rows: np.ndarray, columns: np.ndarray) -> pl.Series:
        # All cells as one Polars column: a column for each feature costs more than its parsing.
        texts = pl.Series([GAP.join(self._padded_lines(rows))]).str.split(GAP).explode()
        wanted = np.zeros(self.width, bool)
        wanted[columns] = True
        return texts.filter(pl.Series(np.tile(wanted, len(rows))))
