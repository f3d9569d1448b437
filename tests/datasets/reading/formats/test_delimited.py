import bz2
import csv
import gzip
import io
import lzma
import zipfile

import pytest

from tests.datasets.reading.tables import (
    CLASSES,
    FEATURES,
    N,
    assert_is_the_table,
    cells,
    respelt,
    rows,
    text,
    transposed,
    warning,
    with_cell,
    without,
)
from vimstab.errors import InputError

PLAIN = text(rows())
HEADER, *BODY = rows()
COMMAS = respelt(rows(), lambda number: str(number).replace(".", ","))


def zipped(content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", content)
    return stream.getvalue()


def grouped(thousands, point):
    marks = str.maketrans({",": thousands, ".": point})
    return respelt(rows(), lambda number: f"{number:,}".translate(marks))


SPELLINGS = {
    "commas": PLAIN,
    "tabs": text(rows(), "\t"),
    "semicolons": text(rows(), ";"),
    "bars": text(rows(), "|"),
    "spaces": text(rows(), " "),
    "aligned": "\n".join("".join(f"{cell!s:>20}" for cell in row) for row in rows()),
    "space after each comma": PLAIN.replace(",", ", "),
    "all quoted": text(rows(), quoting=csv.QUOTE_ALL),
    "quoted and padded": text(respelt(rows(), "{:>20}".format), ";", quoting=csv.QUOTE_ALL),
    "decimal commas": text(COMMAS, ";"),
    "decimal commas and tabs": text(COMMAS, "\t"),
    "decimal commas and spaces": text(COMMAS, " "),
    "decimal commas in quotes": text(COMMAS),
    "thousands commas": text(grouped(",", ".")),
    "thousands points": text(grouped(".", ","), ";"),
    "thousands spaces": text(grouped("\u00a0", ","), ";"),
    "thousands apostrophes": text(grouped("'", "."), ";"),
    "exponents": text(respelt(rows(), "{:.17E}".format)),
    "typographic minus": PLAIN.replace("-", "−"),
    "CRLF": PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "UTF-8 with BOM": PLAIN.encode("utf-8-sig"),
    "UTF-16": text(rows(), "\t").encode("utf-16"),
    "UTF-16 without BOM": PLAIN.encode("utf-16-le"),
    "sep line": "sep=;\n" + text(rows(), ";"),
    "title": "Plasma panel, spring; run 2\n\n" + PLAIN,
    "padded title": "Plasma panel,,,,,\n,,,,,\n" + PLAIN,
    "export details": "Exported by,lab 3\nOutcome,class\n" + PLAIN,
    "long preamble": "# a, b, c, d, e, f, g, h\n" * 500 + PLAIN,
    "comment between rows": text([HEADER, *BODY[:3], ['# day 2, 5" plate'], *BODY[3:]]),
    "header after #": "# made by hand\n#" + PLAIN,
    "empty rows": PLAIN.replace("\n", "\n\n,,,,,\n  \n", 3),
    "trailing separators": PLAIN.replace("\n", ",,\n"),
    "trailing separators under the header": text([HEADER] + [[*row, ""] for row in BODY]),
    "empty columns": text([["", *row[:3], "", *row[3:]] for row in rows()]),
    "R's short header": text([HEADER[1:], *BODY], "\t"),
    "R's write.csv": text([["", *HEADER]] + [[n, *row] for n, row in enumerate(BODY, 1)]),
    "R's write.table": text([HEADER] + [[n, *row] for n, row in enumerate(BODY, 1)], " "),
    "pandas index twice": text(
        [["", "Unnamed: 0", *HEADER]] + [[n, n, *row] for n, row in enumerate(BODY)]
    ),
    "units": text([HEADER, ["", "type", "mM", "n", "g", "-"], *BODY]),
    "band over the header": text([["Sample", "", "Chemistry", "", "Body", ""], *rows()]),
    "header of two rows": text([["id", "class", "", "", "", ""], ["", "", *HEADER[2:]], *BODY]),
    "totals": text(without([*rows(), ["", "Total", 1, 2, 3, 4], ["", "SD", 1, 2, 3, 4]], "id")),
    "footnote": text(without(rows(), "id")) + "\nValues are fasting,,,,\nPrinted on:,Monday\n",
    "two files joined": text([HEADER, *BODY[:5], HEADER, *BODY[5:]]),
    "columns reversed": text([row[::-1] for row in rows()]),
    "features in rows": text(transposed(rows())),
    "features in rows, label last": text(transposed([[r[0], *r[2:], r[1]] for r in rows()])),
    "features in rows, label first": text(transposed([[r[1], r[0], *r[2:]] for r in rows()])),
    "features in rows, no sample names": text(transposed([[*r[2:], r[1]] for r in rows()])),
    "features in rows, names last": text(
        [row[::-1][:-1][::-1] + row[:1] for row in transposed(rows())]
    ),
    "features in rows, title": "Panel\n\n" + text(transposed(COMMAS), ";"),
    "features in rows, numbered samples": text(
        [["Compound", *range(900, 900 - 7 * N, -7)], *transposed(rows())[1:]]
    ),
    "features in rows, run details above the names": text(
        [
            ["", "", "Class", *CLASSES],
            ["", "", "Injection order", *range(N)],
            ["Name", "Adduct", "Spectrum", *transposed(BODY)[0]],
            *([name, "[M+H]+", "80:1", *values] for name, values in FEATURES.items()),
        ]
    ),
    "gzip": gzip.compress(PLAIN.encode()),
    "bzip2": bz2.compress(PLAIN.encode()),
    "xz": lzma.compress(PLAIN.encode()),
    "zip": zipped(PLAIN),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_a_table_reads_alike(read, spelling):
    assert_is_the_table(read(SPELLINGS[spelling]))


def test_the_reading_records_the_choices_made(read):
    content = ("Études\n" + text(COMMAS, ";")).encode("cp1252")
    expected = {
        "format": "delimited",
        "compression": "gzip",
        "encoding": "cp1252",
        "separator": ";",
        "decimal": "comma",
        "layout": "samples_in_rows",
        "header_row": 2,
        "skipped_rows": [{"row": 1, "reason": "above the header"}],
        "label": "class",
        "id_column": "id",
        "task": "classification",
    }
    assert read(gzip.compress(content), label="CLASS").reading.items() >= expected.items()


def test_a_clean_file_gives_no_warning_and_a_skipped_row_does(read):
    assert read(PLAIN).warnings == []
    assert "row 18, a summary (Total)" in warning(read(SPELLINGS["totals"]), "skipped_rows")


@pytest.mark.parametrize("flip", [list, transposed])
@pytest.mark.parametrize("separator", ",;\t")
def test_gene_names_are_returned_exactly(read, flip, separator):
    names = ["HLA-A", "HLA.A", "7SK", "NA", "A;B", "TNF-α", "2310009E13", "007", 'a "b", c', "ID1"]
    table = rows(**dict.fromkeys(names, FEATURES["glucose"]))
    assert set(read(text(flip(table), separator)).dataset.features) == {*names, *FEATURES}


@pytest.mark.parametrize("name", ["Größe (µm²)", "año", "5’ UTR – a"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_accents_survive(read, name, encoding):
    assert name in read(text(rows(**{name: FEATURES["mass"]})).encode(encoding)).dataset.features


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_into_the_file_survives(read, encoding):
    table = transposed(rows())
    table += [[f"gene{n}", *FEATURES["ratio"]] for n in range(1000)] + [["é", *FEATURES["mass"]]]
    assert "é" in read(text(table).encode(encoding)).dataset.features


def test_another_code_page_is_read_when_named(read):
    content = PLAIN.replace("class", "класс").encode("cp1251")
    with pytest.raises(InputError, match="`encoding`"):
        read(content, label="класс")
    assert_is_the_table(read(content, label="класс", encoding="cp1251"))


def test_a_quoted_cell_may_hold_line_breaks(read):
    table = rows(**{"two\nlines": ["a, b\nc", "d", "d", "d"] * (N // 4)})
    assert cells(read(table).dataset)["two\nlines"][:2] == ["a, b\nc", "d"]


def test_a_commented_out_sample_needs_a_decision(read):
    table = [*rows(), ["#S99", "case", 1, 2, 3, 4]]
    with pytest.raises(InputError, match=r"Row 18 .*`comment_rows`"):
        read(table)
    assert_is_the_table(read(table, comment_rows="skip"))
    assert read(table, comment_rows="keep").dataset.n_samples == N + 1


def test_a_first_sample_with_only_spoilt_cells_is_not_taken_for_units(read):
    with pytest.raises(InputError, match="'failed' at row 2"):
        read([HEADER, ["S0", "case", *["failed"] * 4], *BODY])


def test_numbers_both_ways_from_the_label_need_a_layout(read):
    table = [["class", 7.5, 1.25, 4.5], [101.1, 1, 5, 2], [99.2, 2, 3, 9], [305.3, 7, 1, 1]]
    with pytest.raises(InputError, match="`layout`"):
        read(table)
    assert read(table, layout="samples_in_rows").dataset.y.tolist() == [101.1, 99.2, 305.3]
    assert read(table, layout="features_in_rows").dataset.y.tolist() == [7.5, 1.25, 4.5]


def test_a_spectrum_is_named_by_its_wavelengths(read):
    table = [["class", 900, 902, 904], *[row[2:] for row in BODY]]
    assert read(table).dataset.features == ("900", "902", "904")


BAD_FILES = {
    "empty": (b"", "empty"),
    "blank": (" \n\n,,\n", "empty"),
    "header alone": (text([HEADER]), "no rows of data"),
    "one column": ("class\na\nb\n", "one column"),
    "no features": ([row[:2] for row in rows()], "no features"),
    "one class": ([HEADER, *BODY[::2]], "one class, 'case'"),
    "short row": ([*rows(), ["S99", "case", 1]], "Row 18 has 3 fields but the header has 6"),
    "long row": ([HEADER, [*BODY[0], 9], *BODY[1:]], "Row 2 has 7 fields but the header has 6"),
    "cut off": (text([r[::-1] for r in rows()])[:-20], "Row 17 has"),
    "shifted header": ([[*HEADER[1:], ""], *BODY], "beyond the last named column"),
    "open quote": (PLAIN.replace("case", '"case', 1), "line 2 is never closed"),
    "open quote at the end": (PLAIN + 'S99,case,1,2,3,"4', "line 18 is never closed"),
    "text among numbers": (with_cell(rows(), 2, "mass", "high"), "'high' at row 4, column 'mass'"),
    "constant": ([["class", "a"], *[[name, 1] for name in "abab"]], "No feature varies"),
    "cut gzip": (gzip.compress(PLAIN.encode())[:-30], "gzip file is damaged or cut short"),
    "picture": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9, "not in a known format"),
    "old workbook": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "Save it again as xlsx"),
}


@pytest.mark.parametrize("fault", BAD_FILES)
def test_a_bad_file_is_refused_with_its_cause(read, fault):
    content, cause = BAD_FILES[fault]
    with pytest.raises(InputError, match=cause):
        read(content)
