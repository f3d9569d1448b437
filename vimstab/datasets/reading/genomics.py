"""GCT with CLS, GEO series matrices and PLINK .raw, whose layouts are fixed."""

import re
from itertools import islice

import numpy as np

from vimstab.datasets.reading.body import Body
from vimstab.datasets.reading.grid import Grid
from vimstab.datasets.reading.head import extent
from vimstab.datasets.reading.names import find_names
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.table import SAMPLE_NAMES, Table
from vimstab.datasets.reading.text import TextFile
from vimstab.datasets.reading.words import MISSING
from vimstab.errors import InputError
from vimstab.wording import counted, listed

GCT_OPENING = re.compile(r'"?#1\.[23]"?[\s,;]*')
GEO_OPENING = re.compile(r'"?!(series|sample)_.*', re.IGNORECASE | re.DOTALL)
PLINK_OPENING = re.compile(r"\s*#?FID\s+IID\s+PAT\s+MAT\s+SEX\s+PHENOTYPE\s")
CLS_OPENING = re.compile(r"\s*(\d{1,9}\s+\d{1,9}\s+1|#numeric)\s*")
_PLINK_LEADING = 6


def gct_table(grid: Grid, options: ReadOptions) -> Table:
    sizes = [cell for cell in grid.row(1) if cell] if len(grid) > 3 else []
    if len(sizes) not in (2, 4) or not all(re.fullmatch(r"[0-9]{1,9}", size) for size in sizes):
        raise InputError("A GCT file needs its numbers of rows and samples on line 2, then data.")
    n_features, n_samples, n_described, n_annotations = [*map(int, sizes), 1, 0][:4]
    rows = Body(grid, 2, True, options).rows
    found = len(rows) - n_annotations, extent(grid.row(2)) - 1 - n_described
    if found != (n_features, n_samples) or 0 in found:
        raise InputError(
            f"Line 2 of the GCT file promises {n_features:,} features and {n_samples:,} samples, "
            f"but it holds {found[0]:,} and {found[1]:,}."
        )
    table = _features_in_rows(grid, 2, rows[n_annotations:], 1 + n_described, options)
    for row in rows[:n_annotations].tolist():
        cells = grid.row(row)
        table.annotations[cells[0]] = [
            "" if cells[at] == "na" else cells[at] for at in table.samples
        ]
    return table


def geo_table(grid: Grid, options: ReadOptions) -> Table:
    openings = [line[:40].lower() for line in grid.lines]
    begin, end = (
        next((row for row, text in enumerate(openings) if text.startswith(mark)), None)
        for mark in ("!series_matrix_table_begin", "!series_matrix_table_end")
    )
    if begin is None or end is None or end < begin + 2:
        raise InputError(
            "The series matrix is cut short: its table's begin or end line is missing."
        )
    rows = Body(grid, begin + 1, True, options).rows if end > begin + 2 else np.zeros(0, int)
    table = _features_in_rows(grid, begin + 1, rows[rows < end], 1, options)
    for row in range(begin):
        if openings[row].startswith("!sample_"):
            cells = grid.row(row)
            _annotate(table, cells[0][len("!Sample_") :], [cells[at] for at in table.samples])
    return table


def plink_table(grid: Grid, options: ReadOptions) -> Table:
    samples, names = Body(grid, 0, False, options).rows, grid.row(0)
    variables = np.arange(_PLINK_LEADING, extent(names))
    annotations = {names[at].lstrip("#"): grid.column(at, samples) for at in range(_PLINK_LEADING)}
    # PLINK writes an unknown phenotype as -9, and as 0 too where 1 and 2 are control and case.
    phenotypes = set(annotations["PHENOTYPE"]) - MISSING
    is_case_control = "2" in phenotypes and phenotypes <= {"-9", "0", "1", "2"}
    for name, unknown in ("PHENOTYPE", {"-9", "0"} if is_case_control else {"-9"}), ("SEX", {"0"}):
        annotations[name] = ["" if text in unknown else text for text in annotations[name]]
    return Table(
        grid,
        False,
        names[_PLINK_LEADING : extent(names)],
        variables,
        samples,
        annotations,
        id_name="IID",
        default_label="PHENOTYPE",
    )


def read_cls(text: TextFile) -> list[str]:
    lines = list(islice((line.strip() for _, line in text.lines() if line.strip()), 100_000))
    if len(lines) < 3 or not lines[1].startswith("#"):
        raise InputError("A CLS file needs a line of sizes, a # line of classes, then the labels.")
    labels = " ".join(lines[2:]).split()
    if lines[0] == "#numeric":
        return labels
    return _name_classes(labels, lines[1][1:].split(), int(lines[0].split()[0]))


def add_cls_labels(table: Table, labels: list[str], name: str) -> None:
    """CLS has no identifiers: by its definition it follows the order of the data's samples."""
    # GSEA's text format is GCT without the first two lines, so it keeps this column.
    if table.transposed and table.id_name:
        ids = table.annotations[table.id_name]
        table.keep_samples(np.array([id_.lower() != "description" for id_ in ids]))
    if len(labels) != len(table.samples):
        raise InputError(
            f"The CLS file has {counted(len(labels), 'label')}, but the data has "
            f"{counted(len(table.samples), 'sample')}."
        )
    table.annotations[name], table.default_label = labels, name
    table.facts["sample_sheet"] = {"format": "cls", "n_matched": len(labels)}


def _name_classes(labels: list[str], classes: list[str], promised: int) -> list[str]:
    seen = list(dict.fromkeys(labels))
    if len(labels) != promised:
        raise InputError(f"The CLS file promises {promised:,} labels but holds {len(labels):,}.")
    if set(seen) <= set(classes):
        return labels
    numbered = {str(number): name for number, name in enumerate(classes)}
    if set(seen) <= set(numbered):
        return [numbered[label] for label in labels]
    if len(seen) != len(classes):
        raise InputError(f"The CLS file names {listed(classes)} but uses {listed(seen)}.")
    in_order_seen = dict(zip(seen, classes, strict=True))
    return [in_order_seen[label] for label in labels]


def _features_in_rows(
    grid: Grid, header: int, rows: np.ndarray, first_sample: int, options: ReadOptions
) -> Table:
    headings = grid.row(header)
    wanted = options.feature_names
    column = find_names(wanted, headings[:first_sample], "feature_names")[0] if wanted else 0
    samples = np.arange(first_sample, extent(headings))
    table = Table(grid, True, grid.column(column, rows), rows, samples, id_name=SAMPLE_NAMES)
    table.annotations[SAMPLE_NAMES] = [headings[at] for at in samples]
    table.facts = {"header_row": int(grid.line_numbers[header]), "feature_names": headings[column]}
    return table


def _annotate(table: Table, name: str, cells: list[str]) -> None:
    """Characteristics are "key: value", and a key need not keep to one line for all samples."""
    if not name.startswith("characteristics") or not any(":" in cell for cell in cells):
        table.annotations.setdefault(name, cells)
        return
    channel = "" if name.endswith("ch1") else f":{name.rpartition('_')[2]}"
    for sample, cell in enumerate(cells):
        key, colon, value = cell.partition(":")
        if colon:
            texts = table.annotations.setdefault(key.strip() + channel, [""] * len(cells))
            texts[sample] = value.strip()
