import io

import polars as pl

import vimstab
from tests.service.conftest import write_table
from tests.service.stack import ok, refused


def test_a_simulation_is_a_dataset_that_knows_its_truth(lab):
    dataset = ok(lab.client.post("/v1/simulations", json={"model": "binary", "seed": 1}), 201)
    assert (dataset["n_samples"], dataset["n_features"]) == (2000, 45)
    assert "X1" in str(dataset["simulation"]["truth"])
    path = f"/v1/datasets/{dataset['id']}"
    cells = pl.read_csv(io.BytesIO(lab.client.get(f"{path}/file").content))
    linkage = lab.get(f"{path}/linkage", feature="X2", window=1)
    assert linkage["features"] == ["X1", "X2", "X3"]
    assert abs(linkage["r2"][0][1] - cells.select(pl.corr("X1", "X2")).item() ** 2) < 1e-6
    study = lab.run(
        dataset["id"], "replicates", replicates=2, seed=1, subsamples=3, forest={"ntree": 10}
    )
    assert lab.get(study["links"]["result"])["kind"] == "replicates"
    assert "model" in refused(lab.client.post("/v1/simulations", json={"model": "other"}), 422)
    refused(lab.client.post("/v1/simulations", json={"model": "binary", "nulls": 501}), 413)


def test_a_correlation_analysis_is_stored_like_any_result(lab, tmp_path):
    tables = [write_table(tmp_path / f"{n}.csv", 20 + n, 5 * n) for n in range(1, 6)]
    ids = [lab.run(lab.upload(table, label="status")["id"], runs=3)["id"] for table in tables]
    refused(lab.client.post("/v1/correlations", json={"study_ids": ids[:2]}), 422)
    response = lab.client.post("/v1/correlations", json={"study_ids": ids})
    analysis = ok(response, 201)
    assert {point["study_id"] for point in analysis["points"]} == set(ids)
    assert lab.get(response.headers["location"]) == analysis
    assert lab.get(analysis["links"]["result"])["tests"] == analysis["tests"] != []
    assert lab.get("/v1/studies", kind="correlations")["items"][0]["id"] == analysis["id"]
    for link in analysis["links"].values():
        assert lab.client.get(link).status_code == 200, link


def test_a_comparison_gives_the_librarys_indices(lab):
    scores = [[5, 4, 3, 2, 1], [4, 5, 3, 1, 2], [5, 3, 4, 2, 1]]
    rows = ok(lab.client.post("/v1/comparisons", json={"scores": scores}))["stability"]
    [kuncheva] = [row["mean"] for row in rows if row["index"] == "kuncheva"]
    assert kuncheva == vimstab.stability(scores).kuncheva.mean
    refused(lab.client.post("/v1/comparisons", json={"scores": [[1, 2], [1]]}), 422)
