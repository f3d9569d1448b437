"""Which columns are numbers, categories or identifiers, and the Dataset that they make."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from vimstab.datasets.dataset import Dataset, build_dataset
from vimstab.datasets.encoding import Genotypes, block_slices
from vimstab.datasets.labels import Labels
from vimstab.datasets.name_order import alphabetical_order
from vimstab.datasets.reading.columns import identifiers
from vimstab.datasets.reading.columns.cell_text import DATE, MISSING, Markers, number_text
from vimstab.datasets.reading.columns.cells import Cells, unbox
from vimstab.datasets.reading.columns.stray_text import looks_measured
from vimstab.errors import InputError
from vimstab.wording import quoted

_GENOTYPE_BLOCK = 1 << 22
_TRUTH = {"false": 0.0, "true": 1.0}
_TEXT, _ABSENT, _BELOW = range(3)


@dataclass(frozen=True)
class ColumnRules:
    """What the caller or the format says of the columns, by position."""

    categorical: Collection[int] = ()
    #: Categorical by the format's word, which does not stop them being identifiers.
    typed_categorical: Collection[int] = ()
    #: Never taken for identifiers.
    keep: Collection[int] = ()
    missing: Markers = field(default_factory=Markers)
    below_limit: Markers = field(default_factory=Markers)
    #: False for arrays, whose callers have chosen their numeric columns already.
    numbers_can_identify: bool = True
    #: The cell texts that mean missing, beside those in `missing`.
    usual_missing: frozenset[str] = MISSING
    #: Given a column, its words and how many cells hold them: why it is no feature, or None.
    judge_text: Callable[[int, list[str], int], str | None] | None = None


class Features:
    """Surveys the cells once; only columns that hold text are then looked at one by one."""

    def __init__(
        self,
        names: list[str],
        cells: Cells,
        rules: ColumnRules,
        stray: Callable[[str, int, int, list[str]], InputError],
    ) -> None:
        """`stray(word, column, sample, every such word)` is the error for text among numbers."""
        self.names, self._cells, self._rules, self._stray = names, cells, rules, stray
        #: The reason that each such column is no feature.
        self.identifiers: dict[int, str] = {}
        self.left_out: dict[int, str] = {}
        self._strays: dict[str, tuple[int, int]] = {}
        self.levels: dict[int, tuple[str, ...]] = {}
        self.n_below_limit = 0
        self._meanings = np.array([self._meaning(word) for word in cells.words], np.int8)
        # For each column that holds text: its distinct cells' bits, and what each becomes.
        self._recodings: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self._declared = {*rules.categorical, *rules.typed_categorical}
        self._protected = {*rules.categorical, *rules.keep}
        can_identify = rules.numbers_can_identify and not cells.calls
        if can_identify or self._declared or len(cells.words) > 1:
            self._named = set(identifiers.named_as_identifiers(names)) - self._protected
            self._dated = set(identifiers.named_as_dates(names) if can_identify else ())
            self._survey()

    @property
    def kept(self) -> np.ndarray:
        return np.delete(np.arange(len(self.names)), [*self.identifiers, *self.left_out])

    def leave_out(self, column: int, reason: str) -> None:
        self.left_out[column] = reason
        self.levels.pop(column, None)

    def to_dataset(self, labels: Labels, *, keep_order: bool = False) -> Dataset:
        kept = self.kept
        names = np.array(self.names, object)[kept]
        # Encoding in the final order spares a copy. Genotypes are read from disk in their own.
        is_sorted = not (keep_order or self._cells.calls) and len(set(self.names)) == len(
            self.names
        )
        order = alphabetical_order(names.tolist()) if is_sorted else np.arange(len(kept))
        positions = (
            np.argsort(order)[np.searchsorted(kept, list(self.levels))]
            if self.levels
            else order[:0]
        )
        dataset = build_dataset(
            names[order].tolist(),
            self._blocks(kept[order]),
            labels.y,
            labels.classes,
            levels=dict(zip(positions.tolist(), self.levels.values(), strict=True)),
            events=labels.events,
            keep_order=keep_order or is_sorted,
        )
        return replace(dataset, source_positions=order[dataset.source_positions])

    def _meaning(self, word: str) -> int:
        if self._rules.below_limit.match(word):
            return _BELOW
        is_absent = word in self._rules.usual_missing or self._rules.missing.match(word)
        return _ABSENT if is_absent else _TEXT

    def _survey(self) -> None:
        everything = np.arange(len(self.names))
        singled_out = np.isin(everything, list(self._declared | self._named | self._dated))
        counting: dict[int, str] = {}
        for part in block_slices(len(everything), self._cells.n_samples):
            columns = everything[part]
            block = self._cells.block(columns)
            if self._rules.numbers_can_identify:
                counting |= identifiers.counting_columns(block, columns, len(everything))
            for at in np.flatnonzero(self._holds_text(block) | singled_out[part]):
                self._examine(int(columns[at]), block[at])
        for word, (column, sample) in self._strays.items():
            raise self._stray(word, column, sample, list(self._strays))
        self._judge_counting({at: how for at, how in counting.items() if at not in self._protected})

    def _judge_counting(self, counting: dict[int, str]) -> None:
        # Many such columns are ranks of measurements, or measurements that rise together.
        times = Counter(counting.values())
        for column, how in counting.items():
            if how != identifiers.RUNNING and (times[how] > 2 or column in self.identifiers):
                continue
            if how == identifiers.SORTED:
                raise InputError(
                    f"{quoted(self.names[column])} is whole numbers that only ever rise or fall "
                    "from sample to sample. List it in `ignore` if it is an identifier, or in "
                    "`keep` if it is a measurement that the file was sorted by.",
                    "ignore",
                )
            self.identifiers[column] = how
            self.levels.pop(column, None)

    def _holds_text(self, block: np.ndarray) -> np.ndarray:
        is_text = np.isnan(block)
        is_text[is_text] = self._meanings[unbox(block[is_text])] == _TEXT
        return is_text.any(axis=1)

    def _examine(self, column: int, cells: np.ndarray) -> None:
        bits, counts = np.unique(cells.view(np.uint64), return_counts=True)
        distinct = bits.view(np.float64)
        is_number = ~np.isnan(distinct) & ~np.isin(distinct, self._rules.missing.numbers)
        meanings = self._meanings[np.where(np.isnan(distinct), unbox(distinct), 0)]
        is_text = np.isnan(distinct) & (meanings == _TEXT)
        declared = column in self._declared
        if declared or (is_text.any() and not is_number.any()):  # "<50" is then a level
            is_text = np.isnan(distinct) & (meanings != _ABSENT)
        words = [self._cells.words[word] for word in unbox(distinct[is_text]).tolist()]
        numbers = distinct[is_number]
        n_text, n_numbers = int(counts[is_text].sum()), int(counts[is_number].sum())

        judge = None if column in self._protected else self._rules.judge_text
        if judge and n_text > n_numbers and (reason := judge(column, words, n_text)):
            self.left_out[column] = reason
            return
        measured = not declared and looks_measured(words)
        if column not in self._protected and (column in self._named or not measured):
            reason = self._why_identifier(column, words, numbers, n_text + n_numbers)
            if reason:
                self.identifiers[column] = reason
                return
        if not declared and not words:
            return
        if not declared and (measured or n_numbers):
            sample = int(
                np.isin(
                    cells.view(np.uint64), bits[np.isnan(distinct) & (meanings == _TEXT)]
                ).argmax()
            )
            word = self._cells.words[unbox(cells[sample : sample + 1])[0]]
            for stray in [word, *words]:
                self._strays.setdefault(stray, (column, sample))
            return

        texts = words + [number_text(number) for number in numbers.tolist()]
        if not declared and all(word.lower() in _TRUTH for word in words):
            codes = {word: _TRUTH[word.lower()] for word in words}
        else:
            self.levels[column] = tuple(sorted(set(texts)))
            codes = {level: code for code, level in enumerate(self.levels[column])}
        recoded = np.full(len(bits), np.nan)
        recoded[np.r_[np.flatnonzero(is_text), np.flatnonzero(is_number)]] = [
            codes[text] for text in texts
        ]
        self._recodings[column] = bits, recoded

    def _why_identifier(
        self, column: int, words: list[str], numbers: np.ndarray, n_filled: int
    ) -> str | None:
        n_distinct, whole = len(words) + len(numbers), bool((numbers == np.floor(numbers)).all())
        if not (words or self._rules.numbers_can_identify):
            return None
        # They are spelt in too many ways to give one result, and mark batches, not biology.
        if words and not len(numbers) and all(map(DATE.fullmatch, words)):
            return identifiers.DATES
        if column in self._dated and not words and identifiers.are_day_numbers(numbers):
            return identifiers.DATES
        is_text = whole and len(words) > len(numbers)
        if is_text and identifiers.text_identifies(n_distinct, n_filled, self._cells.n_samples):
            return f"text that differs in {'' if n_distinct == n_filled else 'nearly '}every row"
        name = self.names[column]
        if column in self._named and identifiers.name_fits(name, n_distinct, n_filled, whole):
            return "named as an identifier"
        return None

    def _blocks(self, kept: np.ndarray) -> Iterator[np.ndarray | Genotypes]:
        calls, rules = self._cells.calls, self._rules
        if calls and not (self._recodings or rules.missing.numbers or rules.below_limit.numbers):
            n_blocks = len(kept) * self._cells.n_samples // _GENOTYPE_BLOCK + 1
            yield from (
                Genotypes(calls(part)) for part in np.array_split(kept, min(n_blocks, len(kept)))
            )
            return
        is_recoded = np.isin(kept, list(self._recodings))
        for part in block_slices(len(kept), self._cells.n_samples):
            columns = kept[part]
            block = self._cells.block(columns)
            recoded = {}
            for at in np.flatnonzero(is_recoded[part]):
                bits, codes = self._recodings[columns[at]]
                recoded[at] = codes[np.searchsorted(bits, block[at].view(np.uint64))]
                block[at] = np.nan
            self._apply_markers(block)
            for at, codes in recoded.items():
                block[at] = codes
            yield block

    def _apply_markers(self, block: np.ndarray) -> None:
        rules = self._rules
        is_below = None
        if rules.below_limit.texts:
            is_below = np.isnan(block)
            is_below[is_below] = self._meanings[unbox(block[is_below])] == _BELOW
            is_below |= np.isin(block, rules.below_limit.numbers)
            block[is_below] = np.nan
        if rules.missing.numbers:
            block[np.isin(block, rules.missing.numbers)] = np.nan
        if is_below is not None:
            smallest = np.nan_to_num(np.fmin.reduce(block, axis=1, keepdims=True), nan=1.0)
            under = np.where(smallest > 0, smallest / 2, 2 * smallest - 1)
            np.copyto(block, under, where=is_below)
            self.n_below_limit += int(is_below.sum())
