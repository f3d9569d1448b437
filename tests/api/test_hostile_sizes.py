"""Small requests that would cost far more than their size."""

import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import psutil
import pytest
import xlsxwriter

from tests.service.stack import ok, refused, serve

LONG = "x" * 32_000


def workbook():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["y", *"abcdefghij"])
        for row in range(1, 5000):
            sheet.write_row(row, 0, [row % 2, *[LONG] * 10])
    return content.getvalue()


def sparse_arff():
    attributes = "".join(f"@attribute a{n} {{{LONG},b}}\n" for n in range(10))
    rows = "{0 b,10 p}\n{1 b,10 q}\n" * 10_000
    return f"@relation r\n{attributes}@attribute y {{p,q}}\n@data\n{rows}".encode()


def parquet():
    texts = pl.Series([LONG, "b"], dtype=pl.Categorical).gather(np.arange(20_000) % 2)
    content = io.BytesIO()
    pl.DataFrame({"y": np.arange(20_000) % 2} | dict.fromkeys("abcdefghij", texts)).write_parquet(
        content
    )
    return content.getvalue()


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("capped"), max_upload_memory_bytes=500 << 20) as stack:
        yield stack


@pytest.mark.parametrize("make", [workbook, sparse_arff, parquet])
def test_a_text_repeated_by_reference_costs_the_api_nothing(capped, table, make):
    """A reader that needs no copies may read the file. Any other is stopped."""
    api, files = psutil.Process(capped.api.popen.pid), {"file": make()}
    before = most = api.memory_info().rss
    with ThreadPoolExecutor(1) as thread:
        upload = thread.submit(capped.client.post, "/v1/datasets", files=files, data={"label": "y"})
        while not upload.done():
            ok(capped.client.get("/healthz"))
            most = max(most, api.memory_info().rss)
    assert most < before + (100 << 20)
    assert upload.result().status_code == 201 or "long" in refused(upload.result(), 413)
    capped.upload(table, label="status")


def test_a_comparison_stops_at_its_first_bad_cell(capped):
    response = capped.client.post("/v1/comparisons", json={"scores": [["NA"] * 100_000] * 20})
    assert refused(response, 422).count("scores.") == 1


def test_a_comparisons_answer_is_bounded_and_the_rest_can_be_asked_for(capped):
    scores = np.random.default_rng(0).integers(9, size=(2, 30_000)).tolist()
    first = ok(capped.client.post("/v1/comparisons", json={"scores": scores}))
    shown = len(first["features"])
    [cut] = [one for one in first["warnings"] if one["code"] == "features_cut_short"]
    assert f'"offset": {shown}' in cut["message"]
    rest = ok(capped.client.post("/v1/comparisons", json={"scores": scores, "offset": shown}))
    assert len({row["feature"] for row in first["features"] + rest["features"]}) == 30_000
    assert rest["stability"] == first["stability"]
    wide = capped.client.post(
        "/v1/comparisons", json={"scores": scores, "select_k": [*range(1, 21)]}
    )
    assert len(wide.content) < 1.5 * len(json.dumps(first))


def test_a_forms_text_has_a_limit(capped, table):
    fields = {"label": "status", "ignore": ["g" * (1 << 20)] * 17}
    response = capped.client.post("/v1/datasets", files={"file": table.read_bytes()}, data=fields)
    assert "text fields" in refused(response, 413)
