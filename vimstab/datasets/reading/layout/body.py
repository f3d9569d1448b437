"""Which rows under the header are data: not comments, notes, units or totals, and none ragged."""

import re
from collections import Counter
from itertools import takewhile

import numpy as np

from vimstab.datasets.reading import conventions
from vimstab.datasets.reading.columns.cell_text import (
    ANY_NUMBER,
    BELOW_DETECTION,
    FAILED_MEASUREMENT,
    MISSING,
)
from vimstab.datasets.reading.layout.head import extent, filled, first_filled, number_share
from vimstab.datasets.reading.names import as_words, fitting
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.raw_table import BLANKS, GAP, RawTable
from vimstab.datasets.reading.record import LayoutFacts
from vimstab.errors import InputError
from vimstab.wording import counted, quoted

ABOVE_HEADER = "above the header"
_MOST_RECORDED = 100
_MOST_DESCRIBING = 60
_TOTAL = re.compile(r"((grand|column) )?(totals?|sum|summe|gesamt):?", re.IGNORECASE)
# Only where rows are samples: MAX and SD can be features.
_STATISTIC = re.compile(
    r"(mean|average|avg|median|sd|sem|cv|std\.? ?(dev)?|stdev|min(imum)?|max(imum)?|count):?",
    re.IGNORECASE,
)


class Body:
    def __init__(self, raw: RawTable, header: int, transposed: bool, options: ReadOptions) -> None:
        self._raw, self._header, self._transposed = raw, header, transposed
        self._n_named = extent(raw.row(header))
        #: Why each other row was left out, by its position.
        self.skipped = dict.fromkeys(range(header), ABOVE_HEADER)
        if raw.is_text:
            self._skip_comments(options.comment_rows)
            if not transposed:
                self._skip_descriptions()
            self._skip_notes()
            self._skip_totals()
            if not transposed:
                self._skip_units()
            self._check_widths()
        if not len(self.rows):
            raise InputError("The file has a header but no rows of data.")

    @property
    def rows(self) -> np.ndarray:
        is_data = np.arange(len(self._raw)) > self._header
        is_data[list(self.skipped)] = False
        return np.flatnonzero(is_data)

    def facts(self, short_header: bool) -> LayoutFacts:
        numbers, skipped = self._raw.line_numbers, sorted(self.skipped.items())[-_MOST_RECORDED:]
        return {
            "header_row": int(numbers[self._header]),
            "short_header": short_header,
            "n_skipped_rows": len(self.skipped),
            "skipped_rows": [{"row": int(numbers[row]), "reason": why} for row, why in skipped],
        }

    def _skip_comments(self, choice: str | None) -> None:
        raw, rows, full = self._raw, self.rows.tolist(), []
        heading = raw.lines[self._header]
        for row in rows:
            line = raw.lines[row]
            if line == heading and not self._transposed:
                self.skipped[row] = "the header again"
            elif line[0] == "#" and line.partition(GAP)[0] not in MISSING:
                cells = raw.row(row)
                fits = extent(cells) <= self._n_named <= raw.widths[row]
                is_directive = cells[0].startswith("#q2:")  # QIIME's row of column types
                if (
                    is_directive
                    or not fits
                    or len(filled(cells)) < 2
                    or self._is_wordier(row, rows[-1])
                ):
                    self.skipped[row] = "a comment"
                elif not FAILED_MEASUREMENT.fullmatch(cells[0]):
                    full.append(row)
        if choice == "skip":
            self.skipped |= dict.fromkeys(full, "a comment")
        elif choice is None and full and 2 * len(full) < len(rows):
            raise InputError(
                f"Row {raw.line_numbers[full[0]]} starts with # but is a full row of data. Set "
                "`comment_rows` to skip or keep.",
                "comment_rows",
            )

    def _is_wordier(self, row: int, like: int) -> bool:
        return number_share(self._raw.row(row)) == 0 < number_share(self._raw.row(like))

    def _skip_notes(self) -> None:
        """Rows of one cell of text, and the short lines that sign off an export."""
        raw, rows = self._raw, self.rows
        lone = {}
        for row in rows.tolist():
            line = raw.lines[row]
            if (line[-1] in BLANKS or raw.widths[row] == 1) and GAP not in line.strip(BLANKS):
                lone[row] = line.strip(BLANKS)
        repeats = Counter(lone.values())
        for row, text in lone.items():
            if self._transposed:  # or else a feature with no values
                is_note = raw.widths[row] < self._n_named or len(text.split()) > 3
            else:
                is_note = repeats[text] == 1 and not ANY_NUMBER.fullmatch(text)
            if is_note and self._n_named > 1:
                self.skipped[row] = "a note"
        for row in self.rows[:-30:-1].tolist():
            cells = raw.row(row)
            is_short = raw.widths[row] < self._n_named or row in lone
            after_gap = raw.line_numbers[row] - raw.line_numbers[row - 1] > 1
            opening = cells[first_filled(cells)]
            if not is_short or not (opening.endswith(":") or (after_gap and " " in opening)):
                break
            self.skipped[row] = "a note"

    def _skip_descriptions(self) -> None:
        """Rows of detection limits and the like, at either end of the samples."""
        for rows in self.rows[:_MOST_DESCRIBING], self.rows[::-1][:_MOST_DESCRIBING]:
            openings = self._raw.column(0, rows)
            found = set(fitting(conventions.DESCRIBING_ROWS, as_words(openings)))
            for at in takewhile(
                found.__contains__, range(len(rows) if len(found) < len(rows) else 0)
            ):
                self.skipped[int(rows[at])] = f"it describes the features ({openings[at]})"

    def _skip_totals(self) -> None:
        raw, rows = self._raw, self.rows
        for row in rows[:-12:-1].tolist():
            cells = raw.row(row)
            column = first_filled(cells)
            word = cells[column]
            if not (
                _TOTAL.fullmatch(word) or (not self._transposed and _STATISTIC.fullmatch(word))
            ):
                break
            others = [text for text in raw.column(column, rows) if text]
            # Among first names, Max is a sample; among classes, "average" recurs.
            if others.count(word) > 1 or (word == "Max" and len(filled(cells)) == self._n_named):
                break
            self.skipped[row] = f"a summary ({word})"

    def _skip_units(self) -> None:
        """Rows just under the header that have words wherever the samples have numbers."""
        raw, rows = self._raw, self.rows
        if len(rows) < 3:
            return
        later = raw.row(int(rows[len(rows) // 2]))[:2000]
        numeric = {at for at, cell in enumerate(later) if ANY_NUMBER.fullmatch(cell)}
        for row in rows[:3].tolist():
            cells = raw.row(row)
            words = filled([cells[at] for at in numeric])
            if len(words) < max(2, len(numeric) / 2) or any(map(_stands_for_a_number, words)):
                break
            # A class or a level that later rows have too marks a sample, however spoilt.
            texts = [at for at in range(len(later)) if filled([cells[at]]) and at not in numeric][
                :10
            ]
            if any(cells[at] in raw.column(at, rows[3:200]) for at in texts):
                break
            self.skipped[row] = "units or notes under the header"

    def _check_widths(self) -> None:
        raw, rows, named = self._raw, self.rows, self._n_named
        widths = raw.widths[rows]
        for row in rows[widths != named].tolist():
            width, number = int(raw.widths[row]), raw.line_numbers[row]
            beyond = raw.lines[row].rsplit(GAP, max(width - named, 0))[1:]
            surplus = next((cell.strip() for cell in beyond if cell.strip()), "")
            if surplus and width == raw.widths[self._header]:
                raise InputError(
                    f"Row {number} has {quoted(surplus)} beyond the last named column. Name that "
                    "column or delete it; if the names stand one cell too far left, as R leaves "
                    "them over row names, move them right."
                )
            if surplus or width < named:
                raise InputError(
                    f"Row {number} has {counted(width, 'field')} but the header has {named:,}, so "
                    "the rows are ragged. Look for a cell that is missing, or a separator inside "
                    "a cell that is not in quotes."
                )


def _stands_for_a_number(word: str) -> bool:
    patterns = BELOW_DETECTION, FAILED_MEASUREMENT
    return bool(ANY_NUMBER.match(word) and not word.startswith(("10^", "1/"))) or any(
        pattern.fullmatch(word) for pattern in patterns
    )
