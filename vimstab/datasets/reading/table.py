"""A raw table once it is known which way its samples run."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from vimstab.datasets.reading.columns.cell_text import MISSING
from vimstab.datasets.reading.columns.cells import Cells
from vimstab.datasets.reading.columns.identifiers import named_as_identifiers
from vimstab.datasets.reading.columns.numbers import NumberStyle
from vimstab.datasets.reading.raw_table import RawTable
from vimstab.datasets.reading.record import LayoutFacts
from vimstab.wording import quoted

# For identifiers that have no heading of their own.
ROW_NAMES = "(row names)"
SAMPLE_NAMES = "(sample names)"
_LEADING = 10


@dataclass
class Table:
    """A variable is a column of the raw table or, if `transposed`, a row. Any may be a feature."""

    raw: RawTable
    transposed: bool
    names: list[str]
    #: Each variable's and each sample's position in the raw table, ascending.
    variables: np.ndarray
    samples: np.ndarray
    #: What is said of each sample but is never a feature: it may serve as label or group.
    annotations: dict[str, list[str]] = field(default_factory=dict)
    #: The annotation that names the samples, if the format or the layout tells.
    id_name: str | None = None
    #: The variables that the format declares to be categorical.
    categorical: list[int] = field(default_factory=list)
    #: The annotations of which the same is declared.
    nominal: set[str] = field(default_factory=set)
    #: The annotations that came from a sample sheet.
    from_sheet: set[str] = field(default_factory=set)
    default_label: str | None = None
    #: The cell texts that mean missing.
    missing: frozenset[str] = MISSING
    #: With features in rows: the heading of each of the raw table's columns.
    headings: list[str] = field(default_factory=list)
    #: What the format says of each variable apart from its cells, such as its gene's symbol.
    described: dict[str, list[str]] = field(default_factory=dict)
    #: Choices made so far, for the record.
    facts: LayoutFacts = field(default_factory=LayoutFacts)

    @property
    def feature_names(self) -> str:
        """The heading of the column that names the features, where they are rows."""
        return self.facts.get("feature_names") or ""

    def texts(self, variable: int) -> list[str]:
        position = int(self.variables[variable])
        if not self.transposed:
            return self.raw.column(position, self.samples)
        row = self.raw.row(position)
        return [row[column] for column in self.samples.tolist()]

    def descriptions(self) -> list[str]:
        """The headings of whatever describes the features."""
        others = np.setdiff1d(np.arange(len(self.headings)), self.samples if self.headings else [])
        return [*self.described, *(self.headings[at] for at in others.tolist())]

    def description(self, heading: str) -> list[str]:
        """A text for each variable."""
        if heading in self.described:
            return self.described[heading]
        return self.raw.column(self.headings.index(heading), self.variables)

    def keep_samples(self, kept: np.ndarray) -> None:
        """`kept` is a mask."""
        if kept.all():
            return
        positions = np.flatnonzero(kept).tolist()
        self.samples = self.samples[kept]
        self.annotations = {
            name: [texts[at] for at in positions] for name, texts in self.annotations.items()
        }

    def sample_of(self, variables: np.ndarray) -> pl.Series:
        return self.raw.sample(*self._rows_and_columns(variables))

    def cells(self, variables: np.ndarray, style: NumberStyle) -> Cells:
        return self.raw.cells(*self._rows_and_columns(variables), style, self.transposed)

    def named_samples(self) -> list[str]:
        """Their identifiers, as far as these show before the cells are parsed. Else empty."""
        if self.id_name:
            return self.annotations[self.id_name]
        return next((self.texts(at) for at in named_as_identifiers(self.names[:_LEADING])), [])

    def sample_place(self, sample: int) -> str:
        position = self.samples[sample]
        if self.transposed:
            return f"column {position + 1}"
        return f"row {self.raw.line_numbers[position]}"

    def cell_place(self, variable: int, sample: int) -> str:
        name = quoted(self.names[variable])
        named = (
            f" (sample {quoted(self.annotations[self.id_name][sample])})" if self.id_name else ""
        )
        if not self.transposed:
            return f"{self.sample_place(sample)}{named}, column {name}"
        row = self.raw.line_numbers[self.variables[variable]]
        return f"row {row} (feature {name}), {self.sample_place(sample)}{named}"

    def _rows_and_columns(self, variables: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        positions = self.variables[variables]
        return (positions, self.samples) if self.transposed else (self.samples, positions)
