"""For formats that hold numbers and never text."""

from collections.abc import Callable

import numpy as np
import polars as pl

from vimstab.datasets.reading.columns.cell_text import number_text
from vimstab.datasets.reading.columns.cells import Cells
from vimstab.datasets.reading.columns.numbers import NumberStyle
from vimstab.datasets.reading.options import ReadLimits
from vimstab.datasets.reading.raw_table import RawTable
from vimstab.datasets.reading.record import FileFacts
from vimstab.datasets.reading.table import SAMPLE_NAMES, Table
from vimstab.errors import InputError

MISSING_CALL = 3
_GENOTYPES = np.array([0, 1, 2, np.nan])


class Matrix(RawTable):
    """A sample a row, with no header."""

    is_text = False

    def __init__(
        self,
        shape: tuple[int, int],
        read: Callable[[np.ndarray], np.ndarray],
        facts: FileFacts,
        *,
        are_genotypes: bool = False,
    ) -> None:
        """`read(columns)` gives a new array, a column a row.

        Genotypes are uint8 counts of either allele, or MISSING_CALL.
        """
        if 0 in shape:
            raise InputError(f"The file holds {shape[0]:,} samples and {shape[1]:,} features.")
        super().__init__([(0, "no header")], ReadLimits(), facts)
        self._read = (lambda columns: _of_minor_allele(read(columns))) if are_genotypes else read
        self._are_genotypes = are_genotypes
        self.width, self.line_numbers = shape[1], np.arange(1, shape[0] + 1)
        self.widths = np.full(shape[0], self.width)

    def column(self, column: int, rows: np.ndarray) -> list[str]:
        numbers = self._numbers(np.array([column]))[0, rows].tolist()
        return [number_text(number) if number == number else "" for number in numbers]

    def sample(self, rows: np.ndarray, columns: np.ndarray) -> pl.Series:
        return pl.Series(dtype=pl.String)

    def cells(
        self, rows: np.ndarray, columns: np.ndarray, style: NumberStyle, transposed: bool
    ) -> Cells:
        def of_rows(block: np.ndarray) -> np.ndarray:
            return (
                np.ascontiguousarray(block) if len(rows) == len(self) else block.take(rows, axis=1)
            )

        return Cells(
            lambda wanted: of_rows(self._numbers(columns[wanted])),
            [""],
            len(rows),
            (lambda wanted: of_rows(self._read(columns[wanted]))) if self._are_genotypes else None,
        )

    def as_table(self, features: list[str], ids: list[str] | None = None) -> Table:
        if len(features) != self.width or (ids is not None and len(ids) != len(self)):
            raise InputError("The file's names do not fit the shape of its matrix.")
        table = Table(self, False, features, np.arange(self.width), np.arange(len(self)))
        if ids is not None:
            table.annotations[SAMPLE_NAMES], table.id_name = ids, SAMPLE_NAMES
        return table

    def _numbers(self, columns: np.ndarray) -> np.ndarray:
        if self._are_genotypes:
            return _GENOTYPES[self._read(columns)]
        numbers = np.array(self._read(columns), np.float64)
        if np.isinf(numbers).any():
            raise InputError("The matrix holds infinity. Replace it with a number, or with NaN.")
        numbers[np.isnan(numbers)] = np.nan  # a NaN's spare bits could pass for a word
        return numbers


def _of_minor_allele(calls: np.ndarray) -> np.ndarray:
    """Files differ in which allele they count, and must give the same scores all the same."""
    is_none, is_both = calls == 0, calls == 2
    excess = is_both.view(np.int8) - is_none.view(np.int8)
    surplus = excess.sum(axis=1, dtype=np.int32)
    tied = np.flatnonzero(surplus == 0)  # then the first homozygote has none
    surplus[tied] = excess[tied, (excess[tied] != 0).argmax(axis=1)]
    flipped = np.flatnonzero(surplus > 0)
    calls[flipped] ^= (is_none[flipped] | is_both[flipped]).view(np.uint8) * np.uint8(2)
    return calls


def variant_name(id_: str, chromosome: str, position: str, *alleles: str) -> str:
    """The same in a VCF and a .bim, so that the two give the same scores."""
    return id_ if id_ not in ("", ".") else f"{chromosome}:{position}:{':'.join(sorted(alleles))}"
