import gzip
import json
import subprocess
import sys
import zipfile

import polars as pl
import pytest

from tests.datasets.reading.formats.test_formats import ARFF, edited_workbook, parquet
from tests.datasets.reading.tables import N, assert_is_the_table, rows, text, transposed, workbook
from vimstab.datasets.reading import raw_table
from vimstab.datasets.reading.options import ReadLimits
from vimstab.errors import TooLargeError

# Reads one small file to load everything, then allows itself 150 MB more for the others.
CAPPED_READER = """
import json, resource, sys
from pathlib import Path
from vimstab.datasets.reading.options import ReadLimits, ReadOptions
from vimstab.datasets.reading.read import read_dataset
from vimstab.errors import TooLargeError

small, *files = map(Path, sys.argv[1:])
options, limits = ReadOptions(label="class"), ReadLimits(max_decompressed_bytes=600_000_000)
read_dataset(small, options)
used = int(Path("/proc/self/status").read_text().split("VmData:")[1].split()[0]) * 1024
resource.setrlimit(resource.RLIMIT_DATA, (used + 150_000_000,) * 2)
for file in files:
    try:
        read_dataset(file, options, limits=limits)
    except TooLargeError as error:
        print(json.dumps([file.name, str(error)]))
"""


@pytest.mark.parametrize(
    "content",
    [text(rows()), text(transposed(rows())), workbook(data=rows()), parquet(rows()), ARFF],
)
@pytest.mark.parametrize(("limit", "enough"), [("max_features", 4), ("max_cells", 6 * (N + 1))])
def test_limits_hold_in_every_format(read, content, limit, enough):
    assert_is_the_table(read(content, limits=ReadLimits(**{limit: enough})))
    with pytest.raises(TooLargeError, match=limit.removeprefix("max_")):
        read(content, limits=ReadLimits(**{limit: enough * 3 // 4}))


def test_the_sample_sheet_is_limited_too(read):
    with pytest.raises(TooLargeError, match=r"In the sample sheet.*bytes"):
        read("a", rows(), limits=ReadLimits(max_file_bytes=100))


def test_a_table_of_endless_different_texts_is_refused(read, monkeypatch):
    monkeypatch.setattr(raw_table, "_MOST_WORDS", 10)
    remarks = {f"r{k}": [f"{k} and {n}" for n in range(N)] for k in range(9)}
    with pytest.raises(TooLargeError, match="different texts"):
        read(rows(**remarks))


def repeated_gzip(path, header, block, times):
    path.write_bytes(gzip.compress(header) + gzip.compress(block) * times)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on a process's data")
def test_oversized_files_are_refused_under_a_memory_cap(tmp_path):
    with (tmp_path / "bytes").open("wb") as sparse:
        sparse.truncate((1 << 30) + 1)
    header, row = b"class" + b",x" * 9_999 + b"\n", b"a" + b",1" * 9_999 + b"\n"
    repeated_gzip(tmp_path / "unpacked", header, row * 100, 400)
    repeated_gzip(tmp_path / "cells", header, (b"a" + b"," * 9_999 + b"\n") * 100, 251)
    repeated_gzip(tmp_path / "rows", b"class,x\n", b"a,1\n" * 1_000_000, 11)
    repeated_gzip(
        tmp_path / "features",
        b"class" + b",xy" * 3_000_000 + b"\n",
        b"a" + b",1" * 3_000_000 + b"\n",
        3,
    )
    repeated_gzip(tmp_path / "line", b"class", b",gene" * 1_000_000, 50)
    (tmp_path / "corner").write_bytes(
        edited_workbook(rows(), lambda sheet: sheet.write("ALL200000", 1))
    )
    (tmp_path / "workbook").write_bytes(workbook(data=rows()))
    with zipfile.ZipFile(tmp_path / "workbook", "a") as archive:
        archive.writestr("xl/worksheets/sheet2.xml", "")
        archive.getinfo("xl/worksheets/sheet2.xml").file_size = 700_000_000
    tall = pl.repeat(True, 1_000_000, eager=True)
    pl.DataFrame({f"x{k}": tall for k in range(260)}).write_parquet(tmp_path / "parquet")
    causes = {
        "bytes": "the limit is 1,073,741,824",
        "unpacked": "Decompressed",
        "cells": "250,000,000 cells",
        "rows": "more rows",
        "features": "more features",
        "line": "Line 1",
        "corner": "stray cells",
        "workbook": "Decompressed",
        "parquet": "250,000,000 cells",
    }
    (tmp_path / "small").write_bytes(parquet(rows()))
    command = [sys.executable, "-c", CAPPED_READER, "small", *causes]
    output = subprocess.check_output(command, cwd=tmp_path, text=True)
    refusals = dict(map(json.loads, output.splitlines()))
    assert all(causes[name] in refusals.get(name, "") for name in causes), refusals
