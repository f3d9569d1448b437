"""Arrays and data frames as cells. pandas and Polars are used only if the caller brought them."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from vimstab.datasets.encoding import block_slices
from vimstab.datasets.reading.columns.cells import CellMatrix, Cells, Vocabulary
from vimstab.errors import InputError

if TYPE_CHECKING:
    from vimstab.datasets.reading.columns.numbers import NumberStyle

_MOST_COPIED = 1 << 24


class Frame(NamedTuple):
    #: None for a bare array.
    names: list[str] | None
    n_samples: int
    is_numeric: np.ndarray
    #: Columns whose type says that they are categories.
    categorical: list[int]
    #: Given numeric columns' positions, a copy of their cells as float64, a column a row.
    numbers: Callable[[np.ndarray], np.ndarray]
    #: Given other columns' positions, their cells as objects, a sample a row.
    objects: Callable[[np.ndarray], np.ndarray]


def as_frame(X: Any) -> Frame:
    if hasattr(X, "iloc") and hasattr(X, "columns"):
        return _from_pandas(X)
    if hasattr(X, "get_columns"):
        return _from_polars(X)
    return _from_array(X.toarray() if hasattr(X, "toarray") else X)


def frame_cells(frame: Frame, samples: np.ndarray, style: NumberStyle | None = None) -> Cells:
    """Numeric columns stay where they are, and are converted a block at a time."""
    textual = np.flatnonzero(~frame.is_numeric)
    rows = slice(None) if len(samples) == frame.n_samples else samples
    parsed, vocabulary = CellMatrix(len(textual), len(samples)), Vocabulary()
    for part in block_slices(len(textual), frame.n_samples):
        objects = frame.objects(textual[part])[rows].T
        parsed.put(part, slice(None), _parse(objects, style, vocabulary))

    def numbers(columns: np.ndarray) -> np.ndarray:
        cells = np.ascontiguousarray(frame.numbers(columns)[:, rows])
        finite = np.isfinite(cells)
        if not finite.all():
            _refuse_infinity(cells, columns, samples, frame.names)
            cells[~finite] = np.nan  # a NaN's spare bits could pass for a word
        return cells

    def block(columns: np.ndarray) -> np.ndarray:
        numeric = frame.is_numeric[columns]
        if numeric.all():
            return numbers(columns)
        cells = np.empty((len(columns), len(samples)))
        cells[~numeric] = parsed.block(np.searchsorted(textual, columns[~numeric]))
        if numeric.any():
            cells[numeric] = numbers(columns[numeric])
        return cells

    return Cells(block, vocabulary.words, len(samples))


def as_texts(objects: np.ndarray) -> list[str]:
    """As a CSV writer would spell them."""
    spelt = (
        cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
        for cell in (("" if cell is None else cell) for cell in objects.ravel().tolist())
    )
    return ["" if text == "NaT" else text for text in spelt]


def _parse(objects: np.ndarray, style: NumberStyle | None, vocabulary: Vocabulary) -> np.ndarray:
    if objects.dtype == object and set(map(type, objects.flat)) <= {int, float}:
        numbers = objects.astype(np.float64)
        if np.isfinite(numbers).all():
            return numbers

    import polars as pl

    from vimstab.datasets.reading.columns.numbers import NumberStyle, parse_cells

    texts = pl.Series(as_texts(objects), dtype=pl.String)
    return parse_cells(texts, style or NumberStyle(), vocabulary).reshape(objects.shape)


def _refuse_infinity(
    cells: np.ndarray, columns: np.ndarray, samples: np.ndarray, names: list[str] | None
) -> None:
    for at, sample in np.argwhere(np.isinf(cells))[:1]:
        column = repr(names[columns[at]]) if names else columns[at]
        raise InputError(
            f"X holds infinity at row {samples[sample]}, column {column}. "
            "Replace it with a number, or with NaN if it is missing."
        )


def _run(columns: np.ndarray) -> Any:
    """A slice where one will do, since it copies nothing."""
    unbroken = (np.diff(columns) == 1).all()
    return slice(int(columns[0]), int(columns[-1]) + 1) if unbroken else columns


def _from_array(X: Any) -> Frame:
    try:
        array = np.asanyarray(X)
    except ValueError:
        raise InputError("The rows of X differ in length.") from None
    if array.ndim != 2:
        raise InputError(f"X must have a row per sample and a column per feature: {array.shape=}.")
    if array.dtype.kind == "c":
        raise InputError("Complex data not supported: X must hold real numbers or text.")
    numeric = array.dtype.kind in "biuf"

    def take(columns: np.ndarray) -> np.ndarray:
        cells = array[:, _run(columns)]
        if numeric and np.ma.isMaskedArray(cells):
            return np.ma.filled(cells.astype(np.float64), np.nan)
        return cells

    def numbers(columns: np.ndarray) -> np.ndarray:
        return np.array(take(columns).T, np.float64, order="C")

    return Frame(None, len(array), np.full(array.shape[1], numeric), [], numbers, take)


def _from_pandas(X: Any) -> Frame:
    names = X.columns.tolist()
    # read_csv leaves each column in a block of its own, and pandas' public ways of joining those
    # take longer than a forest does: 40 ms for 22,000 columns, against 6.
    blocks = getattr(getattr(X, "_mgr", None), "blocks", ())
    own = [blocks[at].values for at in X._mgr.blknos.tolist()] if len(blocks) == len(names) else []
    dtypes = [column.dtype for column in own] or X.dtypes.tolist()
    distinct = _distinct(dtypes)
    is_numeric = _where(dtypes, distinct, lambda dtype: dtype.kind in "biuf")
    is_numpy = all(isinstance(dtype, np.dtype) for dtype in distinct if dtype.kind in "biuf")

    def numbers(columns: np.ndarray) -> np.ndarray:
        if own and is_numpy:
            picked = own if len(columns) == len(own) else [own[at] for at in columns.tolist()]
            return np.concatenate(picked).reshape(len(columns), -1).T
        return X.iloc[:, _run(columns)].to_numpy(np.float64, na_value=np.nan)

    return Frame(
        None if names[:1] == [0] and names == list(range(len(names))) else list(map(str, names)),
        len(X),
        is_numeric,
        np.flatnonzero(_where(dtypes, distinct, lambda dtype: dtype.name == "category")).tolist(),
        _converted_once(numbers, is_numeric, len(X)),
        lambda columns: X.iloc[:, _run(columns)].to_numpy(object),
    )


def _from_polars(X: Any) -> Frame:
    import polars as pl

    names = X.columns
    # A row tells which columns are numbers in a quarter of the time that `dtypes` takes.
    kinds = list(map(type, X.row(0) if X.height else [None] * X.width))
    is_numeric = _where(kinds, _distinct(kinds), lambda kind: kind in (int, float, bool))
    categorical = []
    for at in np.flatnonzero(~is_numeric).tolist():
        dtype = X.to_series(at).dtype
        is_numeric[at] = dtype.is_integer() or dtype.is_float() or dtype == pl.Boolean
        categorical += [at] * isinstance(dtype, pl.Categorical | pl.Enum)

    def numbers(columns: np.ndarray) -> np.ndarray:
        # Picking many columns costs more than dropping a few.
        if len(columns) < is_numeric.sum():
            return X[:, _run(columns)].to_numpy()
        others = [names[at] for at in np.flatnonzero(~is_numeric)]
        return (X.drop(others) if others else X).to_numpy()

    def objects(columns: np.ndarray) -> np.ndarray:
        series = X[:, _run(columns)].get_columns()
        return np.array([np.fromiter(column.to_list(), object) for column in series]).T

    at_once = _converted_once(numbers, is_numeric, X.height)
    return Frame(names, X.height, is_numeric, categorical, at_once, objects)


def _converted_once(
    numbers: Callable[[np.ndarray], np.ndarray], is_numeric: np.ndarray, n_samples: int
) -> Callable[[np.ndarray], np.ndarray]:
    """As `Frame.numbers`, from `numbers`, which takes rising positions and gives a sample a row.

    Picking a short column costs more than converting it, so all are converted if they fit.
    """
    numeric, is_small = np.flatnonzero(is_numeric), n_samples * len(is_numeric) <= _MOST_COPIED
    whole, places = cache(lambda: np.ascontiguousarray(numbers(numeric).T)), is_numeric.cumsum() - 1

    def picked(columns: np.ndarray) -> np.ndarray:
        if is_small:
            return whole().take(places[columns], axis=0).astype(np.float64, copy=False)
        return numbers(np.sort(columns)).T[columns.argsort().argsort()].astype(np.float64)

    return picked


def _distinct(types: list[Any]) -> set[Any]:
    """Counting is quicker than hashing, and most frames have one type."""
    return set(types[:1] if types and types.count(types[0]) == len(types) else types)


def _where(types: list[Any], distinct: set[Any], is_wanted: Callable[[Any], bool]) -> np.ndarray:
    wanted = set(filter(is_wanted, distinct))
    if len(wanted) in (0, len(distinct)):
        return np.full(len(types), bool(wanted))
    return np.fromiter(map(wanted.__contains__, types), bool)
