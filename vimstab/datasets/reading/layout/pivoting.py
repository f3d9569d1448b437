"""A long table's columns as codes, and its rows turned into a row for each sample."""

from functools import cache
from itertools import chain

import numpy as np

from vimstab.datasets.labels import first_seen_codes
from vimstab.datasets.reading import conventions
from vimstab.datasets.reading.columns.cell_text import MISSING, folded, however_typed
from vimstab.datasets.reading.layout.body import Body
from vimstab.datasets.reading.layout.head import Head, number_share
from vimstab.datasets.reading.limits import check_shape
from vimstab.datasets.reading.names import as_words, fits, fitting
from vimstab.datasets.reading.options import ReadLimits, ReadOptions
from vimstab.datasets.reading.raw_table import GAP, RawTable
from vimstab.datasets.reading.table import SAMPLE_NAMES, Table
from vimstab.errors import InputError
from vimstab.wording import quoted

_SPELLINGS = 10
NOT_LONG = "If each row is a sample of its own, set `layout` to samples_in_rows."


class LongTable:
    def __init__(self, head: Head, header: int, names: list[str], options: ReadOptions) -> None:
        self._raw, self._names = head.raw, names
        self._body = Body(head.raw, header, False, options)
        self._rows, self._n_columns = self._body.rows, len(names)
        self.codes = cache(lambda column: first_seen_codes(self.texts(column)).astype(np.int64))
        self._is_control = np.zeros(len(self._rows), bool)

    def __len__(self) -> int:
        return len(self._rows)

    def settle(self, sample: int, analyte: int) -> None:
        """Drops rows that lack either, such as one of units."""
        named = [
            id_ not in MISSING and bool(name)
            for id_, name in zip(self.texts(sample), self.texts(analyte), strict=True)
        ]
        if not all(named):
            unnamed = self._rows[~np.array(named)].tolist()
            self._body.skipped |= dict.fromkeys(unnamed, "no sample or no analyte")
            self._rows = self._body.rows
            self.codes.cache_clear()
        # Controls are run on every plate under one name, so their rows need not agree.
        controls = fitting(conventions.QUALITY_CONTROLS, as_words(self.texts(sample)))
        self._is_control = np.isin(np.arange(len(self._rows)), controls)

    def texts(self, column: int, rows: np.ndarray | slice = slice(None)) -> list[str]:
        if column == self._n_columns:
            return self._added[rows].tolist()
        return self._raw.column(column, self._rows[rows])

    def n_distinct(self, column: int) -> int:
        return _n_distinct(self.codes(column))

    def text_columns(self, but: list[int]) -> list[int]:
        columns = (at for at in range(len(self._names)) if at not in but)
        return [at for at in columns if number_share(self.texts(at, slice(1000))) < 0.5]

    def follows(self, column: int, key: int) -> bool:
        """Whether rows that agree in `key` agree in `column`, wherever that is filled in."""
        codes = self.codes(column)
        firsts = np.unique(codes, return_index=True)[1]
        if len(firsts) > 2 * self.n_distinct(key) + _SPELLINGS:
            return False
        texts = self.texts(column, firsts)
        judged = np.array([text not in MISSING for text in texts], bool)[codes] & ~self._is_control
        keys, said = (
            self.codes(key)[judged],
            first_seen_codes(map(however_typed, texts))[codes[judged]],
        )
        return _n_distinct(_paired(keys, said)) == _n_distinct(keys)

    def _by_key(self, column: int, keys: np.ndarray) -> list[str]:
        """For each key, the first of its cells that is filled in."""
        found = [""] * (keys.max() + 1)
        for key, text in zip(keys.tolist(), self.texts(column), strict=True):
            if found[key] in MISSING:
                found[key] = text
        return found

    def with_occasions(self, sample: int, analyte: int, occasions: list[int]) -> int:
        """If a subject's analytes repeat by visit, a new column that names each visit's sample."""
        keys, pairs = [sample], _paired(self.codes(sample), self.codes(analyte))
        for occasion in occasions:
            finer = _paired(np.unique(pairs, return_inverse=True)[1], self.codes(occasion))
            if occasion != analyte and _n_distinct(finer) > 1.2 * _n_distinct(pairs):
                keys, pairs = [*keys, occasion], finer
        if len(keys) == 1:
            return sample
        self._added = np.array([*map(" ".join, zip(*map(self.texts, keys), strict=True))], object)
        self._names.append(SAMPLE_NAMES)
        return len(self._names) - 1

    def keys(
        self, samples: list[int], analytes: list[int], may_repeat: bool
    ) -> tuple[int, int] | None:
        """The columns that both repeat, and that between them best tell the rows apart."""
        n_rows, best, most = len(self._rows), None, 0
        for analyte in analytes[:5]:
            for sample in samples[:10]:
                sizes = _n_distinct(self.codes(sample)), _n_distinct(self.codes(analyte))
                n_pairs = _n_distinct(_paired(self.codes(sample), self.codes(analyte)))
                # Most samples have several analytes, and most analytes several samples.
                is_grid = min(sizes) > 1 and n_pairs >= 1.8 * max(sizes)
                is_grid &= may_repeat or 4 * n_pairs >= n_rows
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
        for at in fitting(conventions.UNITS, as_words(names)):
            self._check_units(at, analyte, features)
        ids, headings = self.texts(sample, sample_rows), self.texts(analyte, feature_rows)
        texts = np.array(self.texts(value), object)
        cells = np.full((len(ids), len(headings)), "", object)
        if fits(conventions.COUNTS, names[value]) and "0" not in texts:
            cells[:] = "0"
            cells[samples, features] = ""
        is_filled = np.array([text not in MISSING for text in texts], bool)
        cells[samples[is_filled], features[is_filled]] = texts[is_filled]
        line_numbers = self._raw.line_numbers[self._rows]
        was_overwritten = (cells[samples, features] != texts) & is_filled & ~self._is_control
        for row in np.flatnonzero(was_overwritten)[:1]:
            raise InputError(
                f"{quoted(ids[samples[row]])} has {quoted(headings[features[row]])} more than "
                f"once, with different values, as in row {line_numbers[row]}. Give each repeat "
                f"its own identifier, or name another `id_column`. {NOT_LONG}",
                "id_column",
                names,
            )
        lines = (GAP.join([id_, *row]) for id_, row in zip(ids, cells.tolist(), strict=True))
        numbers = line_numbers[sample_rows].tolist()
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
                name: self._by_key(at, samples)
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
            | {"layout": "long", "feature_names": names[analyte], "values": names[value]}
            | {"annotation_columns": [names[at] for at in varying if at not in (analyte, value)]},
        )

    def _check_units(self, column: int, analyte: int, features: np.ndarray) -> None:
        usual = self._by_key(column, features)
        for row, unit in enumerate(self.texts(column)):
            first = usual[features[row]]
            if unit != first and unit not in MISSING and folded(unit) != folded(first):
                raise InputError(
                    f"{quoted(self.texts(analyte)[row])} is in {quoted(first)}, but in "
                    f"{quoted(unit)} in row {self._raw.line_numbers[self._rows[row]]}. Convert "
                    "its values to one unit."
                )


def _paired(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    return these * (those.max(initial=0) + 1) + those


def _n_distinct(codes: np.ndarray) -> int:
    return len(np.unique(codes))
