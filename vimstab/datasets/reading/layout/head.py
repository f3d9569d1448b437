"""The first rows of a raw table, where its header has to be."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from vimstab.datasets.reading.columns.cell_text import ANY_NUMBER, MISSING
from vimstab.datasets.reading.columns.identifiers import named_as_identifiers
from vimstab.datasets.reading.raw_table import RawTable

_MOST_ROWS = 300
_FEWEST_ROWS = 6
_MOST_CELLS = 100_000
_JUDGED_CELLS = 500


def filled(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if cell not in MISSING]


def number_share(cells: Sequence[str]) -> float:
    judged = filled(cells[:: len(cells) // _JUDGED_CELLS + 1])
    return sum(bool(ANY_NUMBER.fullmatch(cell)) for cell in judged) / max(len(judged), 1)


def distinct_share(cells: Sequence[str]) -> float:
    judged = filled(cells)
    return len(set(judged)) / max(len(judged), 1)


def counts_from_one(cells: Sequence[str]) -> bool:
    """Whether these are row numbers, as R (from 1) and pandas (from 0) write them."""
    return any(
        all(cell == str(number) for number, cell in enumerate(cells, first)) for first in (0, 1)
    )


def extent(cells: Sequence[str]) -> int:
    """One past the last cell that is not empty."""
    return next((at + 1 for at in range(len(cells) - 1, -1, -1) if cells[at]), 0)


def first_filled(cells: Sequence[str]) -> int:
    return next((at for at, cell in enumerate(cells) if cell), 0)


class Head:
    def __init__(self, raw: RawTable) -> None:
        self.raw = raw
        # Of opening comments, only the last few could be a header.
        plain = (row for row, line in enumerate(raw.lines) if not line.startswith("#"))
        start = max(next(plain, 0) - 3, 0)
        widths = raw.widths[start:]
        #: The commonest number of fields in a row that has several; the larger, in a tie.
        self.usual_width = int(widths.max() - np.bincount(widths, widths > 1)[::-1].argmax())
        #: Each row by its position. Titles of any length do not use up the allowance.
        self.rows: dict[int, list[str]] = {}
        self.fills: dict[int, int] = {}
        self._aligned: set[int] = set()
        n_cells = 0
        wide_enough = start + np.flatnonzero(2 * widths >= self.usual_width)[:_MOST_ROWS]
        for row in wide_enough.tolist():
            cells = self.rows[row] = raw.row(row)
            self.fills[row] = len(cells) - cells.count("")
            n_cells += self.fills[row]
            if n_cells > _MOST_CELLS and len(self.rows) >= _FEWEST_ROWS:
                break
        # A long comment may split into more pieces than the table has columns.
        self.fullest = max(
            (fill for row, fill in self.fills.items() if raw.widths[row] <= self.usual_width + 1),
            default=0,
        )

    def is_full(self, row: int, share: float = 0.8) -> bool:
        fill = self.fills[row]
        return fill > 1 and (fill >= share * self.fullest or fill >= self.fullest - 1)

    def is_comment(self, row: int) -> bool:
        return self.rows[row][0].startswith("#")

    @cached_property
    def likely_header(self) -> int:
        """With nothing else to go by: the first full row, unless a fuller row of text follows."""
        full = [row for row in self.rows if self.is_full(row)]
        plain = [row for row in full if not self.is_comment(row)]
        if not plain:
            return full[0] if full else 0
        header = plain[0]
        if header - 1 in full and number_share(self.rows[header][1:]) > 0.5:
            return header - 1  # a header may start with #, as "#OTU ID" does
        above = [row for row in full if row < header]
        titled = named_as_identifiers([self.rows[row][0].lstrip("#") for row in above])
        if titled and not named_as_identifiers(self.rows[header][:1]):
            return above[titled[-1]]  # QIIME's "#SampleID", over cells of text
        for row in plain[1:10]:
            if number_share(self.rows[row]) > 0.3:
                if first_filled(self.rows[row]) > 1:  # still above the names, as run order is
                    continue
                break
            is_narrow_note = self.fills[header] <= 2 and self.rows[row][0] != ""
            if self.fills[row] > self.fills[header] + (not is_narrow_note):
                header = row
        return header

    def below(self, row: int, column: int, most: int = 1000) -> list[str]:
        most = min(most, max(50, 20_000_000 // self.raw.width))
        return self.raw.column(column, np.arange(row + 1, min(row + 1 + most, len(self.raw))))

    def unlike(self, row: int) -> np.ndarray:
        """The later rows of the head, but for copies of this one and the row just under it."""
        later = [at for at, cells in self.rows.items() if at > row + 1 and cells != self.rows[row]]
        return np.array(later, int)

    def align_short_header(self, header: int) -> bool:
        """R's write.table gives row names no heading, which leaves the header one field short."""
        raw, named = self.raw, extent(self.rows[header])
        if raw.widths[header] != self.usual_width - 1:
            return header in self._aligned
        body = [row for row in self.rows if row > header and raw.widths[row] == self.usual_width]
        if not any(extent(self.rows[row]) == named + 1 for row in body):
            return False
        names = raw.column(0, np.array(body))
        measured = number_share(names) > 0.5 and any("." in name or "," in name for name in names)
        if len(set(names)) < 0.8 * len(names) or (
            measured and number_share(self.rows[body[0]][-1:]) == 0
        ):
            return False
        raw.shift_right(header)
        self._aligned.add(header)
        self.rows[header] = raw.row(header)
        return True
