"""Long tables, with a row for each sample and analyte, as a LIMS or Olink exports them."""

from functools import cache
from itertools import chain

import numpy as np

from vimstab.datasets.labels import first_seen_codes
from vimstab.datasets.reading import conventions
from vimstab.datasets.reading.columns.cell_text import MISSING
from vimstab.datasets.reading.columns.identifiers import named_as_identifiers
from vimstab.datasets.reading.layout.body import Body
from vimstab.datasets.reading.layout.head import Head, extent, number_share
from vimstab.datasets.reading.limits import check_shape
from vimstab.datasets.reading.names import as_words, best_fitting, find_names, fitting, matching
from vimstab.datasets.reading.options import ReadLimits, ReadOptions
from vimstab.datasets.reading.raw_table import GAP, RawTable
from vimstab.datasets.reading.table import Table
from vimstab.errors import InputError
from vimstab.wording import listed, quoted

_MOST_COLUMNS = 100
_NOT_LONG = "If each row is a sample of its own, set `layout` to samples_in_rows."


def long_table(head: Head, options: ReadOptions, limits: ReadLimits) -> Table | None:
    """None if the table is not long. Unasked, its headings and its shape must both say so."""
    header, asked = head.likely_header, options.layout == "long"
    names = head.raw.row(header)[: extent(head.raw.row(header))]
    if not asked and (options.layout or not 3 <= len(names) <= _MOST_COLUMNS):
        return None
    words = as_words(names)
    analytes = _named(options.feature_names, names, asked, "feature_names") or [
        at for pattern in conventions.ANALYTES for at in fitting(pattern, words)
    ]
    values = _named(options.values, names, asked, "values") or best_fitting(
        conventions.USUAL_VALUES, names
    )
    ids = _named(options.id_column, names, False, "id_column") or named_as_identifiers(names)
    if not asked and bool(analytes) + bool(values) + bool(ids) < 2:
        return None
    opening = [head.below(header, at) for at in (ids or analytes)[:5]]
    if not asked and all(
        len(set(cells)) == len(cells) == len(head.raw) - header - 1 for cells in opening
    ):
        return None
    long = _Long(head, header, names, options)
    found = long.keys(ids or list(range(len(names))), analytes or long.text_columns(values))
    if found is None:
        if asked:
            raise InputError(
                "No two columns of the long table name each row's sample and analyte. Name them "
                "in `id_column` and `feature_names`.",
                "id_column",
                names,
            )
        return None
    sample, analyte = found
    long.mark_controls(sample)
    varying = [at for at in range(len(names)) if not long.follows(at, sample)]
    if not asked and options.label and set(matching(options.label, names)) & set(varying):
        return None
    values = [at for at in values if at in varying] or [
        at for at in varying if not long.follows(at, analyte) and number_share(long.texts(at)) > 0.5
    ]
    if not values and not asked:
        return None
    if len(values) != 1:
        choices = [names[at] for at in values or varying]
        raise InputError(
            f"The table has a row for each {quoted(names[sample])} and {quoted(names[analyte])}. "
            f"Name the column of measurements in `values`, such as {listed(choices)}. {_NOT_LONG}",
            "values",
            choices,
        )
    return long.pivot(sample, analyte, values[0], varying, limits)


def _named(wanted: str | None, names: list[str], must: bool, option: str) -> list[int]:
    if not wanted:
        return []
    return find_names(wanted, names, option) if must else matching(wanted, names)


class _Long:
    def __init__(self, head: Head, header: int, names: list[str], options: ReadOptions) -> None:
        self._raw, self._names = head.raw, names
        self._body = Body(head.raw, header, False, options)
        self._rows = self._body.rows
        self.codes = cache(lambda column: first_seen_codes(self.texts(column)).astype(np.int64))
        self._is_control = np.zeros(len(self._rows), bool)

    def mark_controls(self, sample: int) -> None:
        """They are run on every plate under one name, so their rows need not agree."""
        self._is_control[fitting(conventions.QUALITY_CONTROLS, as_words(self.texts(sample)))] = True

    def texts(self, column: int, rows: np.ndarray | slice = slice(None)) -> list[str]:
        return self._raw.column(column, self._rows[rows])

    def text_columns(self, but: list[int]) -> list[int]:
        columns = (at for at in range(len(self._names)) if at not in but)
        return [at for at in columns if number_share(self.texts(at, slice(1000))) < 0.5]

    def follows(self, column: int, key: int) -> bool:
        """Whether rows that agree in `key` agree in `column`."""
        keys, codes = (self.codes(at)[~self._is_control] for at in (key, column))
        return _n_distinct(_paired(keys, codes)) == _n_distinct(keys)

    def keys(self, samples: list[int], analytes: list[int]) -> tuple[int, int] | None:
        """The columns that both repeat, and that between them best tell the rows apart."""
        n_rows, best, most = len(self._rows), None, 0
        for analyte in analytes[:5]:
            for sample in samples[:10]:
                sizes = _n_distinct(self.codes(sample)), _n_distinct(self.codes(analyte))
                n_pairs = _n_distinct(_paired(self.codes(sample), self.codes(analyte)))
                # Most samples have several analytes, and most analytes several samples.
                is_grid = min(sizes) > 1 and n_pairs >= 1.8 * max(sizes) and 4 * n_pairs >= n_rows
                if is_grid and n_pairs > 1.2 * most:
                    best, most = (sample, analyte), n_pairs
        return best

    def pivot(
        self, sample: int, analyte: int, value: int, varying: list[int], limits: ReadLimits
    ) -> Table:
        names, samples, features = self._names, self.codes(sample), self.codes(analyte)
        for key in fitting(conventions.ANALYTE_KEYS, as_words(names)):
            features = _paired(features, self.codes(key)) if key in varying else features
        features = first_seen_codes(features.tolist()).astype(np.int64)
        sample_rows, feature_rows = (
            np.unique(own, return_index=True)[1] for own in (samples, features)
        )
        check_shape(len(sample_rows) + 1, len(feature_rows) + 1, limits)
        ids, headings = self.texts(sample, sample_rows), self.texts(analyte, feature_rows)
        texts = np.array(self.texts(value), object)
        cells = np.full((len(ids), len(headings)), "", object)
        is_filled = np.array([text not in MISSING for text in texts], bool)
        cells[samples[is_filled], features[is_filled]] = texts[is_filled]
        for row in np.flatnonzero(
            (cells[samples, features] != texts) & is_filled & ~self._is_control
        )[:1]:
            raise InputError(
                f"{quoted(ids[samples[row]])} has {quoted(headings[features[row]])} more than "
                f"once, "
                f"with different values, as in row {self._raw.line_numbers[self._rows[row]]}. Give "
                f"each repeat its own identifier, or name another `id_column`. {_NOT_LONG}",
                "id_column",
                names,
            )
        lines = (GAP.join([id_ or "?", *row]) for id_, row in zip(ids, cells.tolist(), strict=True))
        numbers = self._raw.line_numbers[self._rows[sample_rows]].tolist()
        records = chain(
            [(0, GAP.join([names[sample] or "id", *headings]))], zip(numbers, lines, strict=True)
        )
        raw = RawTable(records, limits, self._raw.facts)
        return Table(
            raw,
            False,
            headings,
            np.arange(1, len(headings) + 1),
            np.arange(1, len(ids) + 1),
            annotations={
                name: self.texts(at, sample_rows)
                for at, name in enumerate(names)
                if at == sample or (name and at not in varying)
            },
            id_name=names[sample],
            described={
                names[at]: self.texts(at, feature_rows)
                for at in varying
                if self.follows(at, analyte)
            },
            facts=self._body.facts(False)
            | {"layout": "long", "feature_names": names[analyte], "values": names[value]},
        )


def _paired(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    return these * (those.max(initial=0) + 1) + those


def _n_distinct(codes: np.ndarray) -> int:
    return len(np.unique(codes))
