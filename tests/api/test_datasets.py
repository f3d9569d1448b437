import gzip
import hashlib
import socket

import pytest

from tests.service.conftest import write_table
from tests.service.processes import until
from tests.service.stack import ok, refused


def post(lab, content, name="data.csv", params=None, **fields):
    return lab.client.post(
        "/v1/datasets", files={"file": (name, content)}, data=fields, params=params
    )


def test_an_upload_is_described_and_comes_back_byte_for_byte(lab, table):
    content = gzip.compress(table.read_bytes())
    response = post(lab, content, "Tumeurs é.csv.gz", label="status", external_id="order 7")
    dataset = ok(response, 201)
    assert dataset["sha256"] == hashlib.sha256(content).hexdigest()
    assert (dataset["n_samples"], dataset["n_features"], dataset["n_missing"]) == (60, 12, 0)
    assert dataset["classes"] == {"ill": 30, "well": 30}
    assert lab.get(response.headers["location"]) == dataset
    assert lab.get("/v1/datasets", external_id="order 7")["items"] == [dataset]
    assert lab.get("/v1/datasets", external_id="order 8")["items"] == []
    download = lab.client.get(f"/v1/datasets/{dataset['id']}/file")
    assert download.content == content
    assert "Tumeurs%20%C3%A9.csv.gz" in download.headers["content-disposition"]


def test_features_are_paged_in_the_files_order(lab, table):
    dataset = lab.upload(table, label="status", ignore=["g1", "g2"])
    path = f"/v1/datasets/{dataset['id']}/features"
    first = lab.get(path, page_size=6)
    second = lab.get(path, page_size=6, page_token=first["next_page_token"])
    names = [feature["name"] for feature in first["items"] + second["items"]]
    assert names == [f"g{number}" for number in (0, *range(3, 12))]
    assert second["next_page_token"] is None


def test_a_sample_sheet_gives_the_labels_and_is_kept(lab):
    data = b"gene,s1,s2,s3,s4\nA,1.5,2.5,3.1,0.2\nB,0.3,0.1,0.9,0.4\n"
    sheet = b"sample,status\ns4,ill\ns3,well\ns2,ill\ns1,ill\n"
    files = {"file": ("data.csv", data), "samples": ("sheet.csv", sheet)}
    dataset = ok(lab.client.post("/v1/datasets", files=files, data={"label": "status"}), 201)
    assert dataset["classes"] == {"ill": 3, "well": 1}
    assert lab.client.get(f"/v1/datasets/{dataset['id']}/file?part=samples").content == sheet


def test_a_dry_run_reads_and_stores_nothing(lab, table):
    tried = ok(post(lab, table.read_bytes(), params={"dry_run": "true"}, label="status"))
    assert tried["id"] is None
    assert lab.get("/v1/datasets")["items"] == []
    assert tried["reading"] == lab.upload(table, label="status")["reading"]


@pytest.mark.parametrize(
    ("content", "fields", "named"),
    [
        (b"a,b,y\n1,2,p\n3,4,q\n", {"label": "outcome"}, "outcome"),
        (b"a,b,y\n1,2,p\n3,5,p\n2,2,p\n", {"label": "y"}, "class"),
        (b"", {"label": "y"}, "empty"),
        (b"a,b,y\n1,2,p\n3,4,q\n", {"lable": "y"}, "lable"),
        (b"a,b,y\n1,2,p\n3,4,q\n", {"label": "y", "task": "guess"}, "task"),
        (b"a,b,y\n1,2,p\n3,4,q\n", {"label": "y", "external_id": "a\0b"}, "external_id"),
    ],
)
def test_a_bad_upload_is_refused_by_name_and_stores_nothing(lab, content, fields, named):
    assert named in refused(post(lab, content, **fields), 422)
    assert lab.get("/v1/datasets")["items"] == []


def test_a_file_name_sent_in_place_of_the_file_is_explained(lab):
    response = lab.client.post("/v1/datasets", files={"file": (None, "data.csv")})
    assert "-F file=@" in refused(response, 422)


def test_the_readers_limits_are_settings(lab, tmp_path):
    wide = write_table(tmp_path / "wide.csv", 6, 501)
    assert "500" in refused(post(lab, wide.read_bytes(), label="status"), 413)


def test_a_body_of_unstated_length_is_cut_off_at_the_limit(lab):
    head = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    response = lab.client.post(
        "/v1/datasets", content=iter([head, b"1" * 3_000_000]), headers=headers
    )
    assert "VIMSTAB_MAX_FILE_BYTES" in refused(response, 413)


def begin_upload(service, key, length):
    connection = socket.create_connection(("127.0.0.1", service.port), timeout=30)
    connection.sendall(
        f"POST /v1/datasets HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {key}\r\n"
        f"Content-Type: multipart/form-data; boundary=b\r\nContent-Length: {length}\r\n"
        f"X-Request-ID: unfinished-{length}\r\n\r\n".encode()
    )
    return connection


def test_a_wrong_key_or_size_is_refused_before_the_body_is_sent(service, lab):
    with begin_upload(service, "wrong", 1000) as connection:
        assert connection.recv(12) == b"HTTP/1.1 401"
    with begin_upload(service, lab.key, 10**12) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_an_upload_that_breaks_off_leaves_nothing(service, lab, table):
    with begin_upload(service, lab.key, 123_456) as connection:
        connection.sendall(
            b'--b\r\nContent-Disposition: form-data; name="label"\r\n\r\nstatus\r\n--b\r\n'
            b'Content-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'
            + table.read_bytes()
        )
    until(lambda: "unfinished-123456" in service.log())
    assert lab.get("/v1/datasets")["items"] == []


def test_a_dataset_is_deleted_everywhere_but_not_from_under_a_study(service, lab, tmp_path):
    dataset = lab.upload(write_table(tmp_path / "own.csv", seed=99), label="status")
    study = lab.run(dataset["id"], runs=2)
    [(blob, digest)] = service.sql(
        "SELECT encoded_blob, encoded_sha256 FROM datasets WHERE id = :id", id=dataset["id"]
    )
    assert list(service.folder.rglob(digest))
    path = study["links"]["dataset"]
    assert "Studies use" in refused(lab.client.delete(path), 409)
    assert lab.client.delete(study["links"]["self"]).status_code == 204
    assert lab.client.delete(path).status_code == 204
    refused(lab.client.get(path), 404)
    until(lambda: not service.sql("SELECT 1 FROM chunks WHERE blob_id = :id", id=blob))
    until(lambda: not list(service.folder.rglob(digest)))


def test_a_list_may_come_as_over_a_thousand_fields(lab, table):
    markers = [f"unknown {n}" for n in range(3000)]
    dataset = lab.upload(table, label="status", missing_values=markers)
    assert dataset["reading"]["missing_values"][:1000] == markers[:1000]


def test_fields_that_a_browser_sends_untouched_count_as_not_given(lab, table):
    form = lab.get("/openapi.json")["components"]["schemas"]["Upload"]["properties"]
    untouched = dict.fromkeys(set(form) - {"file"}, "") | {"label": "status"}
    dataset = lab.upload(table, **untouched)
    assert dataset["name"] == table.name
    assert dataset["reading"] == lab.upload(table, label="status")["reading"]


@pytest.mark.parametrize(
    ("fields", "option"), [({"label": "outcome"}, "label"), ({"task": "guess"}, "task")]
)
def test_a_refusal_names_the_option_that_settles_it(lab, table, fields, option):
    assert ok(post(lab, table.read_bytes(), **fields), 422)["option"] == option


def test_a_files_warnings_are_in_its_studies_results_but_not_in_their_digests(lab, table):
    unlabelled = ok(post(lab, table.read_bytes() + b"1," * 12 + b"\n", label="status"), 201)
    clean = lab.upload(table, label="status")
    warned, plain = (lab.run(dataset["id"], runs=2, seed=1) for dataset in (unlabelled, clean))
    assert unlabelled["warnings"][0] in lab.get(warned["links"]["result"])["warnings"]
    assert warned["digest"] == plain["digest"]
