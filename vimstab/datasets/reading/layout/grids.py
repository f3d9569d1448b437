"""Telling a long table by its shape alone: two columns that cross, of samples and analytes."""

from itertools import permutations

from vimstab.datasets.reading.layout.head import Head, extent, number_share
from vimstab.datasets.reading.layout.pivoting import LongTable
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.sample_sheet.sample_ids import Sheet, SheetIndex

FEWEST_ANALYTES = 3
_FEWEST_SAMPLES = 6
_MOST_COLUMNS = 12
_MOST_REPEATS = 3


def possible_grids(
    head: Head,
    label: list[int],
    values: list[int],
    occasions: list[int],
    sheet: Sheet | None,
    options: ReadOptions,
) -> list[tuple[int, int]]:
    """Columns of samples and of analytes, likeliest first. The first rows rule out most pairs."""
    if not label and not sheet:  # one of them must tell which column is the samples'
        return []
    header = head.likely_header
    columns = range(min(extent(head.raw.row(header)), _MOST_COLUMNS))
    opening = {at: head.below(header, at) for at in columns if at not in label + values}
    texts = [at for at, cells in opening.items() if number_share(cells) < 0.5]
    keys = [at for at, cells in opening.items() if at in texts or all(map(str.isdigit, cells))]
    sizes = {at: len(set(opening[at])) for at in keys}
    n_pairs = {}
    for sample, analyte in permutations(keys, 2):
        if analyte in texts and analyte not in occasions:
            count = len(set(zip(opening[sample], opening[analyte], strict=True)))
            is_full = 2 * count > sizes[sample] * sizes[analyte]
            if is_full and _MOST_REPEATS * count >= len(opening[sample]):
                n_pairs[sample, analyte] = count
    grids = sorted(n_pairs, key=lambda grid: -n_pairs[grid])
    if not sheet or not grids:
        return grids
    matches = SheetIndex(sheet, options).matches([opening[at] for at in keys])
    return [grid for grid in grids if matches[keys.index(grid[0])]]


def is_grid(long: LongTable, sample: int, analyte: int, label: list[int]) -> bool:
    """Whether most samples have most analytes, and each has one label."""
    if long.n_distinct(analyte) < FEWEST_ANALYTES or long.n_distinct(sample) < _FEWEST_SAMPLES:
        return False
    n_cells = long.n_distinct(sample) * long.n_distinct(analyte)
    is_filled_once = n_cells / 2 < len(long) <= _MOST_REPEATS * n_cells
    return is_filled_once and all(long.follows(at, sample) for at in label)
