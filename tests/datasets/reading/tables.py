"""One small table, the ways to write it, and what reading it must give."""

import csv
import io

import numpy as np
import xlsxwriter

from vimstab.datasets.reading.options import COMPANION_FILES, ReadOptions
from vimstab.datasets.reading.read import read_dataset

N = 16
_RANDOM = np.random.default_rng(7)
IDS = [f"S{number}" for number in _RANDOM.permutation(N) + 1]
CLASSES = ["case", "control"] * (N // 2)
FEATURES = {
    "glucose": _RANDOM.normal(5, 2, N).round(2).tolist(),
    "count": _RANDOM.integers(-50, 9000, N).tolist(),
    "mass": _RANDOM.uniform(500, 90_000, N).round(1).tolist(),
    "ratio": _RANDOM.random(N).round(14).tolist(),
}


def rows(**extra):
    """A sample a row, under a header."""
    columns = {"id": IDS, "class": CLASSES, **FEATURES, **extra}
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def transposed(table):
    return [list(column) for column in zip(*table, strict=True)]


def without(table, name):
    at = table[0].index(name)
    return [row[:at] + row[at + 1 :] for row in table]


def with_cell(table, sample, name, value):
    table[sample + 1][table[0].index(name)] = value
    return table


def text(table, separator=",", **dialect):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator="\n", **dialect).writerows(table)
    return stream.getvalue()


def respelt(table, spell):
    return [[cell if isinstance(cell, str) else spell(cell) for cell in row] for row in table]


def workbook(top=0, left=0, **sheets):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(table):
                sheet.write_row(top + number, left, row)
    return stream.getvalue()


def reader(folder):
    def save(name, content):
        content = text(content) if isinstance(content, list) else content
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    def read(content, samples=None, limits=None, **options):
        files = {name: save(name, options.pop(name)) for name in COMPANION_FILES if name in options}
        return read_dataset(
            save("data", content),
            ReadOptions(**{"label": "class"} | options),
            samples=None if samples is None else save("samples", samples),
            **files,
            **({"limits": limits} if limits else {}),
        )

    return read


def cells(dataset):
    """Each feature's cells by name: numbers or levels, and None where missing."""
    decoded = dataset.columns.decode(np.arange(dataset.n_features)).tolist()
    return {
        name: [
            None
            if cell != cell
            else dataset.levels[at][int(cell)]
            if at in dataset.levels
            else cell
            for cell in decoded[at]
        ]
        for at, name in enumerate(dataset.features)
    }


def labels(dataset):
    return [dataset.classes[code] for code in dataset.y]


def warning(read, code):
    return " ".join(notice.message for notice in read.warnings if notice.code == code)


def assert_is_the_table(read):
    assert cells(read.dataset) == FEATURES
    assert labels(read.dataset) == CLASSES
