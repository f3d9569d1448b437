import contextlib
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.datasets.reading.formats.test_containers import biom_json
from tests.datasets.reading.formats.test_delimited import SPELLINGS
from tests.datasets.reading.formats.test_formats import FORMATS, parquet
from tests.datasets.reading.formats.test_genotypes import SHEET, vcf, zipped
from tests.datasets.reading.layout.test_long import long
from tests.datasets.reading.tables import cells, rows, text, transposed, workbook
from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.errors import InputError

FILES = [
    *FORMATS.values(),
    (long(), None),
    (vcf(), SHEET),
    (zipped(), SHEET),
    (biom_json("sparse"), None),
    *((content, None) for content in SPELLINGS.values()),
]
AWKWARD = ["", "NA", "class", "1", "2.5", "1,5", "a", "b", "#", '"', "Total", "<LOD", "id", " "]


def read_or_refuse(read, *files):
    with contextlib.suppress(InputError):
        json.dumps(read(*files).reading, allow_nan=False)


@settings(max_examples=40)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=3, max_size=3))
def test_a_number_is_the_same_float64_in_every_format(read, numbers):
    numbers = [*numbers, 0.25, 0.5]
    table = transposed([["class", *"ababa"], ["x", *numbers]])
    commas = text(table, ";").replace(".", ",")
    for content in table, commas, parquet(table):
        assert cells(read(content).dataset) == {"x": numbers}
    assert cells(dataset_from_arrays([[repr(x)] for x in numbers], list("ababa"))) == {
        "x0": numbers
    }


@settings(max_examples=20)
@given(st.lists(st.floats(-1e300, 1e300), min_size=16, max_size=16))
def test_a_workbooks_numbers_keep_every_stored_digit(read, numbers):
    stored = [float(f"{number:.16G}") for number in numbers]  # as the writer rounds them
    assert cells(read(workbook(data=rows(x=numbers)), keep="x").dataset)["x"] == stored


@settings(max_examples=300)
@given(st.sampled_from(FILES), st.data())
def test_a_damaged_file_is_read_or_refused_and_never_crashes(read, files, data):
    content = text(files[0]) if isinstance(files[0], list) else files[0]
    content = content.encode() if isinstance(content, str) else content
    start = data.draw(st.integers(0, len(content)))
    stop = start + data.draw(st.sampled_from([0, 1, 5, 60, len(content)]))
    patch = data.draw(st.sampled_from([b"", b"\n", b",", b"\t", b'"', b"#", b"\xff", b"\0"]))
    read_or_refuse(read, content[:start] + patch + content[stop:], files[1])


GRIDS = st.lists(st.lists(st.sampled_from(AWKWARD), max_size=5), max_size=7)


@settings(max_examples=300)
@given(GRIDS, st.none() | GRIDS)
def test_any_jumble_of_cells_is_read_or_refused_and_never_crashes(read, table, samples):
    read_or_refuse(read, table, samples)
