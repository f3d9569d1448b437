"""h5ad, BIOM, the other workbooks, and formats that are only named."""

import io
import json
import sys

import h5py
import numpy as np
import pytest
import xlwt
from odf import opendocument, table, text
from scipy.sparse import csc_array, csr_array

from tests.datasets.reading.tables import CLASSES, FEATURES, IDS, N, assert_is_the_table, rows
from vimstab.datasets.reading.options import ReadLimits
from vimstab.errors import InputError, TooLargeError

X = np.array(list(FEATURES.values())).T
LINEAGES = [["k__Bacteria", f"p__P{n}", "c__"] for n in range(4)]


def hdf5(arrays, attributes=()):
    stream = io.BytesIO()
    with h5py.File(stream, "w") as file:
        for name, array in arrays.items():
            file[name] = array
        for name, own in dict(attributes).items():
            file[name].attrs.update(own)
    return stream.getvalue()


def sparse(name, matrix):
    return {f"{name}/{part}": getattr(matrix, part) for part in ("data", "indices", "indptr")}


def h5ad(cells=X, **more):
    is_dense = isinstance(cells, np.ndarray)
    arrays = {
        "obs/_index": IDS,
        "obs/class/categories": CLASSES[:2],
        "obs/class/codes": np.arange(N) % 2,
        "var/_index": list(FEATURES),
        "var/gene_symbols": [f"P{n}" for n in range(4)],
    }
    attributes = {
        "obs": {"_index": "_index", "column-order": ["class"]},
        "var": {"_index": "_index", "column-order": ["gene_symbols"]},
        "X": {} if is_dense else {"shape": X.shape, "encoding-type": f"{cells.format}_matrix"},
    }
    return hdf5(arrays | ({"X": cells} if is_dense else sparse("X", cells)) | more, attributes)


def biom_json(kind):
    entries = [[row, column, X[column, row]] for column, row in np.ndindex(X.shape)]
    document = {
        "format": "Biological Observation Matrix 1.0.0",
        "matrix_type": kind,
        "data": entries if kind == "sparse" else X.T.tolist(),
        "rows": [
            {"id": id_, "metadata": {"taxonomy": own}}
            for id_, own in zip(FEATURES, LINEAGES, strict=True)
        ],
        "columns": [
            {"id": id_, "metadata": {"class": own}} for id_, own in zip(IDS, CLASSES, strict=True)
        ],
    }
    return json.dumps(document)


MATRICES = {
    "h5ad dense": h5ad(),
    "h5ad csr": h5ad(csr_array(X)),
    "h5ad csc": h5ad(csc_array(X)),
    "biom sparse": biom_json("sparse"),
    "biom dense": biom_json("dense"),
    "biom hdf5": hdf5(
        sparse("observation/matrix", csr_array(X.T))
        | {"observation/ids": list(FEATURES), "observation/metadata/taxonomy": LINEAGES}
        | {"sample/ids": IDS, "sample/metadata/class": CLASSES}
    ),
}


def xls():
    stream, book = io.BytesIO(), xlwt.Workbook()
    sheet = book.add_sheet("data")
    for (row, column), cell in np.ndenumerate(np.array(rows(), object)):
        sheet.write(row, column, cell)
    book.save(stream)
    return stream.getvalue()


def ods():
    stream, book, sheet = (
        io.BytesIO(),
        opendocument.OpenDocumentSpreadsheet(),
        table.Table(name="a"),
    )
    for values in rows():
        sheet.addElement(row := table.TableRow())
        for value in values:
            kind = (
                {"valuetype": "string"}
                if isinstance(value, str)
                else {"valuetype": "float", "value": value}
            )
            row.addElement(cell := table.TableCell(**kind))
            cell.addElement(text.P(text=str(value)))
    book.spreadsheet.addElement(sheet)
    book.write(stream)
    return stream.getvalue()


@pytest.mark.parametrize("form", MATRICES)
def test_a_matrix_gives_the_same_table_with_its_display_names_and_keeps_the_limits(read, form):
    result = read(MATRICES[form])
    assert_is_the_table(result)
    assert (result.reading["format"], result.dataset.display_names[0]) == (form[:4], "P1")
    for limit in {"max_cells": 50}, {"max_features": 3}:
        with pytest.raises(TooLargeError):
            read(MATRICES[form], limits=ReadLimits(**limit))


@pytest.mark.parametrize("write", [xls, ods])
def test_other_workbooks_give_the_same_table(read, write):
    result = read(write())
    assert_is_the_table(result)
    assert result.reading["format"] == write.__name__


def test_a_layer_can_be_named(read):
    assert_is_the_table(read(h5ad(X + 1, **{"layers/counts": X}), values="counts"))


def test_the_missing_extra_is_named(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(InputError, match=r"vimstab\[hdf5\]"):
        read(MATRICES["h5ad dense"])


REFUSALS = {
    "links to data elsewhere": h5ad(elsewhere=h5py.ExternalLink("other.h5", "/")),
    "HDF5 file is damaged": h5ad(csr_array(X), **{"X/indices": np.full(X.size, 99)}),
    "BIOM file is damaged": biom_json("sparse")[:-20],
    "neither h5ad nor BIOM": hdf5({"a": X}),
    "an R data file": b"X\n\0\0\0\3\0\4",
    "an SPSS file": b"$FL2@(#) IBM SPSS",
    "XML or a web page": "<?xml version='1.0'?>\n<mzML>",
    "a PLINK .pgen": b"\x6c\x1b\x10\0\0",
    "a PLINK .ped": "F1 S1 0 0 1 2 0 0" + " A G" * 6,
    "list of mutations": "#version 2.4\nHugo_Symbol\tVariant_Classification\nA\t1\tSilent",
    "Matrix Market": "%%MatrixMarket matrix coordinate\n2 2 1\n1 1 1",
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_what_cannot_be_read_is_named(read, cause):
    with pytest.raises(InputError, match=cause):
        read(REFUSALS[cause])
